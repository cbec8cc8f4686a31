import { randomBytes } from "node:crypto";
import { EntryKind } from "@purlin/model";
import { fromStateChunks, toStateChunks } from "@purlin/protocol";
import { UpdateResult } from "@purlin/protocol/purlin/v1/backend";
import { describeBackend, thing } from "../../protocol/test/support/backend-suite.js";
import { openBackend } from "../../protocol/test/support/open-backend.js";
import { component } from "../src/component.js";
import { TestServer } from "./support/server.js";

const result = UpdateResult.UPDATE_RESULT_SUCCEEDED;
let stacks = 0;

async function startUpdate(server: TestServer, env: Record<string, string> = {}) {
  const { client, notices } = await server.open(env);
  const name = { organization: "admin", project: "own", stack: `s${++stacks}` };
  await client.createStack({ name });
  const { updateId } = await client.beginUpdate({ name, kind: "update" });
  let sequenceID = 0;
  const entry = (state: object) =>
    JSON.stringify({ version: 1, kind: EntryKind.success, sequenceID: ++sequenceID, operationID: sequenceID, state });
  return {
    ...{ client, notices, name, updateId },
    add: (...states: object[]) => client.appendJournal({ updateId, entriesJson: states.map(entry) }),
    read: async (stack = name) => (await fromStateChunks(client.readState({ name: stack }))).resources,
  };
}

function testProgram(server: TestServer) {
  test("an update names its runtime, and adds its automatic tags to the stack's own", async () => {
    const { client } = await server.open();
    const name = { organization: "admin", project: "own", stack: "tagged" };
    await client.createStack({ name, program: { tags: { "pulumi:runtime": "go", team: "a" } } });
    const program = { runtime: "nodejs", main: "src", description: "d", tags: { "pulumi:runtime": "nodejs" } };
    await client.beginUpdate({ name, kind: "update", program });
    const sent = server.bodies[server.calls.indexOf("POST /api/stacks/admin/own/tagged/update")]!;
    expect(JSON.parse(sent)).toMatchObject({ name: "own", runtime: "nodejs", main: "src", description: "d" });
    expect((await client.getStack(name)).tags).toEqual({ "pulumi:runtime": "nodejs", team: "a" });
  });
}

describe("our server", () => {
  const server = new TestServer();
  describeBackend(() => server.open());
  testProgram(server);

  describe("outages", () => {
    test.each([503, 404, 429, "reset", "lose-reply"] as const)(
      "an outcome outlasts %s, and counts once",
      async (how) => {
        const { add, read, name } = await startUpdate(server);
        server.fail(/journalentries/, 1, how);
        await add(thing("a", name));
        expect(await read()).toEqual([thing("a", name)]);
      },
    );

    test("the key is waited for as a write is, but only during an update", async () => {
      const { client, name, updateId } = await startUpdate(server);
      server.fail(/crypt/, 1, 404);
      const { texts } = await client.encrypt({ name, texts: ["é", ""] });
      server.fail(/crypt/, 1, 404);
      expect(await client.decrypt({ name, texts })).toEqual({ texts: ["é", ""] });
      await client.endUpdate({ updateId, result });
      server.fail(/crypt/, 1, 404);
      await expect(client.encrypt({ name, texts: ["x"] })).rejects.toMatchObject({ code: "STORE_FAILED" });
    });

    test("a write and the key are given up once a lease's time has passed", async () => {
      const { client, add, name } = await startUpdate(server, { PURLIN_LEASE_SECONDS: "0.2" });
      server.fail(/journalentries|crypt/, Infinity, 503);
      for (const call of [add(thing("a", name)), client.encrypt({ name, texts: ["x"] })].map((c) => c.catch((e) => e)))
        expect(await call).toMatchObject({ code: "STORE_FAILED", message: expect.stringContaining("[503]") });
    });

    test("a call that is not safe to repeat is sent once, and the error says that it may have arrived", async () => {
      const { client } = await server.open();
      server.fail(/^POST \/api\/stacks/, 1, "lose-reply");
      await expect(
        client.createStack({ name: { organization: "admin", project: "own", stack: "once" } }),
      ).rejects.toMatchObject({ code: "STORE_FAILED", hint: expect.stringContaining("may have taken effect") });
    });
  });

  describe("with a limit of 10 KiB on requests", () => {
    const env = { PURLIN_MAX_REQUEST_MIB: String(10 / 1024) };
    const text = (bytes: number) => randomBytes(bytes * 0.75).toString("base64");
    beforeEach(() => void (server.maxBodyBytes = 10 * 1024));

    test("larger entries, checkpoints and moves arrive whole, also when a request comes twice", async () => {
      const [from, { name }] = [await startUpdate(server, env), await startUpdate(server, env)];
      const big = ["a", "b"].map((id) => thing(id, from.name, { outputs: { blob: text(12_000) } }));
      server.fail(/journalentries/, 1, "lose-reply");
      await from.add(...big);
      expect(await from.read()).toEqual(big);

      const { client, updateId } = from;
      const stage = (id: string, resources: typeof big) =>
        client.replaceState([...toStateChunks({ resources })].map((chunk) => ({ updateId: id, chunk })));
      const other = { ...name, stack: "destination" };
      await client.createStack({ name: other });
      const { updateId: otherId } = await client.beginUpdate({ name: other, kind: "import" });
      await stage(updateId, big.slice(0, 1));
      await stage(otherId, big.slice(1));
      await client.commitTogether({ updateIds: [updateId, otherId] });
      expect([await from.read(), await from.read(other)]).toEqual([big.slice(0, 1), big.slice(1)]);
      await stage(updateId, big.toReversed());
      await client.endUpdate({ updateId, result });
      expect(await from.read()).toEqual(big.toReversed());
    });

    test("secrets are split between requests", async () => {
      const { client, name } = await startUpdate(server, env);
      const texts = [1, 2, 3, 4, 5].map(() => text(4000));
      expect(await client.decrypt({ name, ...(await client.encrypt({ name, texts })) })).toEqual({ texts });
    });

    test("events are split, and one that is too large by itself loses only its values", async () => {
      const { client, updateId, name } = await startUpdate(server, env);
      const step = (sequence: number, bytes: number) => ({
        sequence,
        resOutputsEvent: { metadata: { op: "create", urn: `u${sequence}`, new: { outputs: { blob: text(bytes) } } } },
      });
      const events = [step(0, 6000), step(1, 6000), step(2, 20_000)];
      await client.recordEvents({ updateId, eventsJson: events.map((event) => JSON.stringify(event)) });
      const { locks } = await client.listLocks(name);
      const path = ["stacks", "admin", "own", name.stack, "update", locks[0]!.id, "events"];
      expect(JSON.parse((await client.administer({ method: "GET", path })).json).events).toMatchObject([
        ...events.slice(0, 2),
        { resOutputsEvent: { metadata: { urn: "u2", new: expect.objectContaining({ outputs: {} }) } } },
      ]);
    });

    test("a proxy's 413 is an error that names the setting", async () => {
      const { add, name } = await startUpdate(server);
      await expect(add(thing("a", name, { outputs: { blob: text(12_000) } }))).rejects.toMatchObject({
        code: "STATE_TOO_LARGE",
        hint: expect.stringContaining("PURLIN_MAX_REQUEST_MIB"),
      });
    });
  });

  test("a wrong token, a missing one and a URL with a password are refused", async () => {
    for (const token of ["wrong", "", "two words"])
      await expect(server.open({}, token)).rejects.toMatchObject({ code: "LOGIN_REQUIRED" });
    await expect(openBackend(component, { url: "http://me:pw@127.0.0.1:1", accessToken: "t" })).rejects.toMatchObject({
      code: "BACKEND_URL_INVALID",
    });
  });
});

describe("a server with only Pulumi's routes", () => {
  const server = new TestServer(true);
  describeBackend(() => server.open(), true);
  testProgram(server);

  test("it gets checkpoints, and no journal or upload", async () => {
    const { add, name } = await startUpdate(server, { PURLIN_MAX_REQUEST_MIB: "0.0001" });
    await add(thing("a", name));
    const written = server.calls.filter((call) => /^(PATCH|PUT) .*\/update\//.test(call));
    expect([...new Set(written.map((call) => call.split("/").at(-1)))]).toEqual(["checkpoint"]);
  });

  test("its key is called for one secret at a time", async () => {
    const { client, name } = await startUpdate(server);
    const texts = ["a", "b"];
    expect(await client.decrypt({ name, ...(await client.encrypt({ name, texts })) })).toEqual({ texts });
    expect(server.calls.slice(-4).map((call) => call.split("/").at(-1))).toEqual([
      "encrypt",
      "encrypt",
      "decrypt",
      "decrypt",
    ]);
  });
});
