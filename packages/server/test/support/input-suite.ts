// Requests that are malformed, too large, repeated or at odds with each other.
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { adding, Harness, type NewDatabase, ROOT, S, stateOf, thing } from "./harness.js";

const MIB = 1024 ** 2;
const GZIP = { "content-encoding": "gzip" };

export function describeInput(newDatabase: NewDatabase): void {
  let harness: Harness;
  let update: Awaited<ReturnType<Harness["begin"]>>;
  let idle: string;
  beforeAll(async () => {
    harness = await Harness.create(newDatabase);
    update = await harness.begin(await harness.newStack("dev"));
    await harness.ok(`PATCH ${update.path}/journalentries`, { entries: [adding(1, "a")] }, update.lease);
    idle = await harness.newStack("idle");
  });
  afterAll(() => harness.close());
  afterEach(() => expect(harness.logged).toEqual([]));

  const orphan = stateOf(thing("a", { parent: thing("gone").urn }));
  const bomb = Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(MIB, " "))));
  const CHECKPOINT = "PATCH @/checkpoint";
  const JOURNAL = "PATCH @/journalentries";
  test.each<[string, string, unknown, number, Record<string, string>?]>([
    ["JSON that is cut off", CHECKPOINT, '{"secret": "hush', 400],
    ["text that is not UTF-8", CHECKPOINT, Buffer.from([0x22, 0xff, 0x22]), 400],
    ["a list", "POST ~/import", [], 400],
    ["null", "POST ~/update", "null", 400],
    ["endless nesting", JOURNAL, "[".repeat(MIB), 400],
    ["a missing parent", CHECKPOINT, orphan, 400],
    ["a missing parent", "POST ~/import", orphan, 400],
    ["a missing parent", "POST /api/stacks/acme/p", { stackName: "new", state: orphan }, 400],
    ["a URN twice", "POST ~/import", stateOf(thing("a"), thing("a")), 400],
    ["a number for a type", "POST ~/import?force=true", stateOf(thing("a", { type: 1 })), 400],
    ["a newer version", "POST ~/import", { ...stateOf(), version: 5 }, 400],
    ["no deployment", CHECKPOINT, { version: 3 }, 400],
    [
      "an entry about no resource, after a good one",
      JOURNAL,
      { entries: [adding(2, "b"), adding(3, "c", { removeOld: 7 })] },
      400,
    ],
    ["an entry of an unknown kind", JOURNAL, { entries: [adding(2, "b", { kind: 99 })] }, 400],
    [
      "an entry with a malformed resource",
      JOURNAL,
      { entries: [adding(2, "b", { state: thing("b", { dependencies: 1 }) })] },
      400,
    ],
    ["another entry under a number that is taken", JOURNAL, { entries: [adding(1, "b")] }, 409],
    ["an unknown status", "POST @/complete", { status: "fine" }, 400],
    ["an event with no number", "POST @/events/batch", { events: [{}] }, 400],
    ["a number for a tag", "PATCH ~/tags", { a: 1 }, 400],
    ["a name with a quote", "POST /api/stacks/acme/p", { stackName: "x'; drop table stacks; --" }, 400],
    ["a name with NUL", "GET /api/stacks/acme/p/%00", undefined, 404],
    ["a name with NUL", "PUT ~/roles/%00", { role: "read" }, 404],
    ["a path that is not UTF-8", "GET /api/stacks/acme/p/%ff", undefined, 400],
    ["a version out of range", "GET ~/export/99999999999", undefined, 404],
    ["a negative page", "GET ~/updates?page=-1", undefined, 400],
    ["a token of its own making", "GET /api/user/stacks?continuationToken=%00", undefined, 400],
    ["a plaintext that is not base64", "POST ~/encrypt", { plaintext: "hush!" }, 400],
    ["a body past 1 MiB", "PATCH ~/tags", `{"a": "b"${" ".repeat(MIB)}}`, 413],
    ["a small body that unpacks to 1 GiB", CHECKPOINT, bomb, 413, GZIP],
    ["gzip that is cut off", CHECKPOINT, gzipSync(JSON.stringify(stateOf())).subarray(0, 20), 400, GZIP],
    ["another compression", CHECKPOINT, "{}", 415, { "content-encoding": "br" }],
  ])("%s in %s is refused, and changes nothing", async (...[, call, body, expected, headers]) => {
    const before = await harness.dump();
    const filled = call.replace("@", update.path).replace("~", idle);
    const { status, text } = await harness.send(filled, body, call.includes("@") ? update.lease : ROOT, headers);
    expect([status, text.includes("hush")]).toEqual([expected, false]);
    expect(await harness.dump()).toEqual(before);
    expect(await harness.ids(S)).toEqual(["a"]);
  });

  test.each([true, false])(
    "a body past 128 MiB is refused before it has all been sent (length stated: %s)",
    async (isStated) => {
      const headers = { authorization: update.lease, ...(isStated && { "content-length": 1024 * MIB }) };
      const sending = request(`${harness.server.url}${update.path}/checkpoint`, {
        method: "PATCH",
        headers,
        agent: false,
      });
      const answered = new Promise((resolve, reject) =>
        sending.on("response", ({ statusCode }) => resolve(statusCode)).on("error", reject),
      );
      const chunk = Buffer.alloc(MIB, " ");
      for (let sent = 0; sent < (isStated ? 1 : 129); sent++) sending.write(chunk);
      expect(await answered.finally(() => sending.destroy())).toBe(413);
    },
  );

  test("each request of an update is applied once, even if its copy comes at the same time or late", async () => {
    const stack = await harness.newStack("repeated");
    const twice = async (call: string, body: unknown, as?: string) => {
      const answers = await Promise.all([harness.ok(call, body, as), harness.ok(call, body, as)]);
      expect(answers[0]).toEqual(answers[1]);
      return answers[0];
    };
    const path = `${stack}/update/${(await harness.ok(`POST ${stack}/update`, {})).updateID}`;
    const lease = `update-token ${(await twice(`POST ${path}`, {})).token}`;
    const checkpoint = (id: string, time: string) => ({
      version: 3,
      deployment: { manifest: { time }, resources: [thing(id)] },
    });
    for (const sent of [checkpoint("early", "1"), checkpoint("base", "2"), checkpoint("early", "1")])
      await twice(`PATCH ${path}/checkpoint`, sent, lease);
    for (const entries of [[adding(1, "a")], [adding(2, "b", { removeNew: 1 })], [adding(1, "a"), adding(3, "c")]])
      await twice(`PATCH ${path}/journalentries`, { entries }, lease);
    await twice(`POST ${path}/events/batch`, { events: [{ sequence: 0 }] }, lease);
    await twice(`POST ${path}/complete`, { status: "succeeded" }, lease);
    expect(await harness.ids(stack)).toEqual(["b", "c", "base"]);
    expect((await harness.ok(`GET ${path}/events`)).events).toHaveLength(1);
    await twice(`POST ${stack}/import`, stateOf(thing("z")));
    expect((await harness.ok(`GET ${stack}/updates`)).updates).toMatchObject([
      { kind: "import" },
      { result: "succeeded" },
    ]);
  });

  test("of many that start or create at once, one wins", async () => {
    const race = async (send: () => Promise<number>) => (await Promise.all(Array.from({ length: 8 }, send))).sort();
    const outcome = [200, ...Array(7).fill(409)];
    expect(await race(() => harness.status("POST /api/stacks/acme/p", { stackName: "raced" }))).toEqual(outcome);
    const stack = "/api/stacks/acme/p/raced";
    expect(
      await race(async () =>
        harness.status(`POST ${stack}/update/${(await harness.ok(`POST ${stack}/update`)).updateID}`),
      ),
    ).toEqual(outcome);
    for (const [call, body] of [
      ["POST @/import", stateOf()],
      ["POST @/rename", { newName: "x" }],
      ["DELETE @?force=true"],
    ] as const)
      expect(await harness.status(call.replace("@", stack), body)).toBe(409);
  });

  test("checkpoints for two stacks change neither if one is refused", async () => {
    const checkpoints = [];
    for (const name of ["left", "right"]) {
      const { id, token } = await harness.begin(await harness.newStack(name));
      checkpoints.push({
        stack: { organization: "acme", project: "p", name },
        updateID: id,
        lease: token,
        state: stateOf(thing("a")),
      });
    }
    await harness.expire(checkpoints[1]!.updateID);
    const before = await harness.dump();
    expect(await harness.status("POST /api/checkpoints", { checkpoints })).toBe(403);
    expect(await harness.dump()).toEqual(before);
  });

  test("a journal outlives its lease, even one that leads to invalid state", async () => {
    const stack = await harness.newStack("outlived");
    const { id, path, lease } = await harness.begin(stack);
    await harness.ok(
      `PATCH ${path}/journalentries`,
      { entries: [adding(1, "a", { state: orphan.deployment.resources[0] })] },
      lease,
    );
    await harness.expire(id);
    expect(await harness.ok(`GET ${stack}`)).not.toHaveProperty("currentOperation");
    const next = await harness.ok(`POST ${stack}/update/${(await harness.ok(`POST ${stack}/update`)).updateID}`, {
      journalVersion: 1,
    });
    expect(next).toMatchObject({
      version: 2,
      journalVersion: 0,
      purlin: { isStateValid: false, expired: { version: 1 } },
    });
    expect(await harness.ids(stack)).toEqual(["a"]);
  });

  test("a long list comes in pages that neither skip nor repeat", async () => {
    const names = Array.from({ length: 101 }, (_, index) => `${["a", "B", "_", "-"][index % 4]}${index}`);
    for (const stackName of names) await harness.ok("POST /api/stacks/acme/many", { stackName });
    const first = await harness.ok("GET /api/user/stacks?project=many");
    const second = await harness.ok(`GET /api/user/stacks?project=many&continuationToken=${first.continuationToken}`);
    expect([...first.stacks, ...second.stacks].map(({ stackName }) => stackName).sort()).toEqual(names.sort());
    expect([second.stacks.length, second.continuationToken]).toEqual([1, undefined]);
  });
}
