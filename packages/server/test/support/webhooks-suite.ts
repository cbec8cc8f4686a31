import { createHmac } from "node:crypto";
import { join } from "node:path";
import type { Instance } from "../../src/instance.js";
import { backUp, restore, rotateKey } from "../../src/maintenance.js";
import { openInstance } from "../../src/settings.js";
import { queueEvent } from "../../src/webhooks/queue.js";
import { sendDue } from "../../src/webhooks/sender.js";
import { dropOrphans } from "../../src/webhooks/store.js";
import { folder, Harness, keyOf, type NewDatabase, S } from "./harness.js";
import { LOOPBACK, type Receiver, startReceiver, until } from "./receiver.js";

const ORG = "/api/orgs/acme/hooks";

export function describeWebhooks(newDatabase: NewDatabase): void {
  let harness: Harness;
  /** A second instance on the same database, which sends only when a test tells it to. */
  let other: Instance;
  let receiver: Receiver;
  beforeAll(async () => {
    harness = await Harness.create(newDatabase, { ...LOOPBACK, publicUrl: "https://purlin.example.test/" });
    other = await openInstance(harness.settings, { mayCreate: false });
    await harness.newStack("dev");
  });
  afterAll(() => Promise.all([harness.close(), other.database.close()]));
  beforeEach(async () => void (receiver = await startReceiver()));
  afterEach(async () => {
    await harness.database.db.deleteFrom("webhooks").execute();
    receiver.close();
  });

  const create = (name: string, fields = {}, base = ORG, on = harness) =>
    on.ok(`POST ${base}`, { name, payloadUrl: `${receiver.url}/${name}`, ...fields });
  const rows = () => harness.database.db.selectFrom("webhook_deliveries").selectAll().orderBy("id").execute();
  const send = (signal = new AbortController().signal) =>
    sendDue(other, { signal, log: (line) => harness.logged.push(line) });
  const drain = () => until(async () => (await send(), (await rows()).every(({ due }) => due === null)));
  const makeDue = () =>
    harness.database.db.updateTable("webhook_deliveries").set({ due: 1 }).where("due", "is not", null).execute();
  const stack = () =>
    harness.database.db.selectFrom("stacks").selectAll().where("name", "=", "dev").executeTakeFirstOrThrow();
  const queue = async (count = 1) => {
    const events = Array.from({ length: count }, (_, version) => ({
      name: "deployment_queued" as const,
      user: "ada",
      fields: { version },
    }));
    await queueEvent(harness.database, await stack(), ...events);
  };
  async function finish(kind: string, status: string, path = S) {
    const update = await harness.begin(path, { kind });
    const complete = () =>
      harness.ok(`POST ${update.path}/complete`, { status, resourceChanges: { create: 2, same: 1 } }, update.lease);
    await complete();
    return { ...update, complete };
  }

  test("the end of an update is sent once, signed, by the server's own loop", async () => {
    await create("all", { secret: "hush" }, `${S}/hooks`);
    await (await finish("update", "succeeded")).complete();
    await until(async () => (await rows()).every(({ due }) => due === null));
    expect(receiver.requests).toHaveLength(1);
    const [{ headers, body }] = receiver.requests;
    expect(JSON.parse(body)).toEqual({
      user: { name: "admin", githubLogin: "admin", avatarUrl: "" },
      organization: { name: "acme", githubLogin: "acme", avatarUrl: "" },
      projectName: "p",
      stackName: "dev",
      updateUrl: "https://purlin.example.test/acme/p/dev/updates/1",
      kind: "update",
      result: "succeeded",
      resourceChanges: { create: 2, same: 1 },
      isPreview: false,
    });
    expect(headers["pulumi-webhook-kind"]).toBe("stack_update");
    expect(headers["pulumi-webhook-signature"]).toBe(createHmac("sha256", "hush").update(body).digest("hex"));
    expect(await harness.ok(`GET ${S}/hooks/all/deliveries`)).toMatchObject([
      { id: headers["pulumi-webhook-id"], payload: body, responseCode: 200, responseBody: "thanks" },
    ]);
  });

  test("each webhook gets the events of its scope, its filters and its groups", async () => {
    await harness.ok("POST /api/admin/organizations", { name: "rival" });
    await create("rival", {}, "/api/orgs/rival/hooks");
    await create("all");
    await create("off", { active: false });
    await create("some", { filters: ["update_failed"], groups: ["policies"] });
    await create("dev", {}, `${S}/hooks`);
    const path = await harness.newStack("brief");
    await finish("preview", "succeeded", path);
    await finish("refresh", "failed", path);
    await finish("update", "abandoned", path);
    const cancelled = await harness.begin(path);
    const events = [
      { sequence: 0, policyEvent: { policyName: "size", enforcementLevel: "mandatory", message: "private" } },
    ];
    for (let sent = 0; sent < 2; sent++)
      await harness.ok(`POST ${cancelled.path}/events/batch`, { events }, cancelled.lease);
    await harness.ok(`POST ${cancelled.path}/cancel`);
    await harness.expire((await harness.begin(path, { kind: "destroy" })).id);
    await harness.ok(`DELETE ${path}`);
    await drain();
    const sent = async (name: string) =>
      (await harness.ok(`GET ${ORG}/${name}/deliveries`))
        .map((each: { purlin: { event: string } }) => each.purlin.event)
        .reverse();
    expect(await sent("all")).toEqual([
      "stack_created",
      "preview_succeeded",
      "refresh_failed",
      "policy_violation_mandatory",
      "update_failed",
      "destroy_failed",
      "stack_deleted",
    ]);
    expect(await sent("some")).toEqual(["policy_violation_mandatory", "update_failed"]);
    expect(receiver.requests).toHaveLength(9);
    expect(JSON.stringify(receiver.requests)).not.toContain("private");
  });

  test("a preview that is reported afterwards is announced, and so is the failed preview of an update", async () => {
    await create("all");
    const events = [
      { sequence: 1, policyEvent: { enforcementLevel: "advisory" } },
      { sequence: 2, policyEvent: { enforcementLevel: "mandatory", exceptions: [{ id: "agreed" }] } },
      { sequence: 3, summaryEvent: { resourceChanges: { delete: 1 } } },
    ];
    await harness.ok(`POST ${S}/previews`, { status: "succeeded", events });
    const { path, lease } = await harness.begin(S);
    await harness.ok(`POST ${path}/events/batch`, { events: events.slice(2) }, lease);
    await harness.ok(`POST ${path}/complete`, { status: "abandoned" }, lease);
    expect((await rows()).map(({ event }) => JSON.parse(event))).toMatchObject([
      { name: "policy_violation_advisory" },
      { name: "preview_succeeded", fields: { resourceChanges: { delete: 1 } } },
      { name: "preview_failed" },
    ]);
  });

  test("a stack's webhook gets its last events although the stack is removed, and then goes too", async () => {
    const path = await harness.newStack("gone");
    await create("last", {}, `${path}/hooks`);
    await create("stays", { active: false });
    receiver.answer = (response) => response.writeHead(503).end();
    await finish("destroy", "succeeded", path);
    await harness.ok(`DELETE ${path}`);
    await dropOrphans(other);
    expect(await harness.ok(`GET ${await harness.newStack("gone")}/hooks`)).toEqual([]);
    receiver.answer = (response) => response.end();
    await makeDue();
    await drain();
    expect(await rows()).toMatchObject([{ event: expect.stringContaining("destroy_succeeded") }]);
    await dropOrphans(other);
    expect(await harness.database.db.selectFrom("webhooks").select("name").execute()).toEqual([{ name: "stays" }]);
  });

  test("an event with two names is sent once, and one of a change that is rolled back not at all", async () => {
    await create("all");
    await create("ran", { filters: ["drift_detection_succeeded"] });
    const [dev, event] = [
      await stack(),
      { name: ["drift_detected", "drift_detection_succeeded"] as const, user: "ada", fields: {} },
    ];
    const failing = harness.database.write((queries) =>
      queueEvent(queries, dev, event).then(() => Promise.reject(new Error("no"))),
    );
    await expect(failing).rejects.toThrow("no");
    await queueEvent(harness.database, dev, event);
    expect((await rows()).map((row) => JSON.parse(row.event).name).sort()).toEqual(event.name);
  });

  test("a failed delivery is tried eight times under one ID, with growing pauses, and can then be redelivered", async () => {
    await create("down");
    receiver.answer = (response) => response.writeHead(503).end();
    await queue();
    const pauses = [];
    for (let attempts = 1; attempts <= 8; attempts++) {
      await harness.database.db
        .updateTable("webhook_deliveries")
        .set({ exchange: null })
        .where("attempts", "<", attempts)
        .execute();
      if (attempts > 1) await makeDue();
      await until(async () => (await send(), (await rows())[0].exchange));
      const [{ timestamp, purlin }] = await harness.ok(`GET ${ORG}/down/deliveries`);
      expect(purlin.attempts).toBe(attempts);
      pauses.push(purlin.nextAttempt && Math.floor((purlin.nextAttempt - timestamp) / 60));
    }
    expect(pauses).toEqual([0, 1, 5, 30, 120, 360, 720, undefined]);
    receiver.answer = (response) => response.writeHead(204).end();
    const [{ id }] = await rows();
    expect(await harness.ok(`POST ${ORG}/down/deliveries/${id}/redeliver`)).toMatchObject({ id, responseCode: 204 });
    expect(receiver.requests.map(({ headers }) => headers["pulumi-webhook-id"])).toEqual(Array(9).fill(id));
    await create("else");
    expect(await harness.status(`POST ${ORG}/else/deliveries/${id}/redeliver`)).toBe(404);
  });

  test("making a webhook inactive ends the attempts", async () => {
    await create("down");
    receiver.answer = (response) => response.writeHead(500).end();
    await queue();
    await harness.ok(`PATCH ${ORG}/down`, { active: false });
    await send();
    expect(await rows()).toMatchObject([{ due: null }]);
  });

  test("instances share the deliveries, send each once, and keep the latest hundred", async () => {
    await create("busy");
    await queue(105);
    await Promise.all([send(), send(), send()]);
    await drain();
    const versions = receiver.payloads("/busy").map(({ version }) => version);
    expect(versions.sort((a, b) => a - b)).toEqual([...Array(105).keys()]);
    await harness.ok(`POST ${ORG}/busy/ping`);
    expect(await rows()).toHaveLength(100);
  });

  test("a receiver that hangs holds up no other, and an instance that closes hands its delivery back", async () => {
    await create("hangs");
    await create("quick");
    receiver.answer = (response, path) => path === "/quick" && response.end();
    await queue(3);
    await until(
      async () =>
        receiver.payloads("/hangs").length > 0 && (await rows()).filter(({ due }) => due === null).length === 3,
    );
    expect(receiver.payloads("/hangs")).toHaveLength(1);
    await harness.close();
    receiver.answer = (response) => response.end();
    await send();
    await harness.start();
    expect(await rows()).toMatchObject(Array(6).fill({ attempts: 1, due: null }));
  });

  test("a redirect is not followed, and an endless answer is cut off", async () => {
    await create("moved");
    receiver.answer = (response) =>
      response.writeHead(307, { location: `${receiver.url}/new` }).write("x".repeat(100_000));
    expect(await harness.ok(`POST ${ORG}/moved/ping`)).toMatchObject({
      kind: "ping",
      responseCode: 307,
      responseBody: "x".repeat(4096),
    });
    expect(receiver.requests.map(({ path }) => path)).toEqual(["/moved"]);
  });

  test("without the operator's leave, loopback is refused by address and by name, also for a stored webhook", async () => {
    await create("stored");
    await create("named", { payloadUrl: `http://localhost:${receiver.port}/named` });
    const strict = await new Harness({ ...harness.settings, webhookNetworks: [] }).start();
    for (const host of ["127.0.0.1", "0x7f.1", "2130706433", "[::1]", "[::ffff:127.0.0.1]"]) {
      const { status, text } = await strict.send(`POST ${ORG}`, {
        payloadUrl: `http://${host}:${receiver.port}`,
        active: false,
      });
      expect([status, text]).toEqual([400, expect.stringContaining("--allow-webhook-network")]);
    }
    for (const name of ["stored", "named"]) {
      const refused = { responseCode: 0, responseBody: expect.stringContaining("only private addresses") };
      expect(await strict.ok(`POST ${ORG}/${name}/ping`)).toMatchObject(refused);
    }
    await strict.close();
    expect(receiver.requests).toEqual([]);
    await harness.ok(`POST ${ORG}/named/ping`);
    expect(receiver.requests).toMatchObject([{ headers: { host: `localhost:${receiver.port}` } }]);
  });

  test("an edit keeps what it does not name, and can remove the secret", async () => {
    await create("hook", { secret: "hush", format: "slack", displayName: "A \0 name" });
    const kept = { hasSecret: true, format: "slack", displayName: "A \0 name", groups: ["stacks"] };
    expect(await harness.ok(`PATCH ${ORG}/hook`, { secret: "", groups: ["stacks"] })).toMatchObject(kept);
    expect(await harness.ok(`PATCH ${ORG}/hook`, { secret: "__remove-secret" })).toMatchObject({ hasSecret: false });
    await harness.ok(`POST ${ORG}/hook/ping`);
    expect(receiver.requests[0].headers).not.toHaveProperty("pulumi-webhook-signature");
    expect(receiver.payloads("/hook")[0].text).toBe("Ping: acme, by admin");
    expect(await harness.status(`POST ${ORG}`, { name: "hook", payloadUrl: receiver.url })).toBe(409);
  });

  test("a URL of another scheme, or with a password, is refused", async () => {
    const host = `127.0.0.1:${receiver.port}`;
    await expect(create("bad", { payloadUrl: `ftp://${host}/` })).rejects.toThrow("http:// or https://");
    await expect(create("bad", { payloadUrl: `http://ada:hush@${host}/` })).rejects.toThrow("password");
  });

  test.each([
    [{ payloadUrl: undefined }, "http:// or https://"],
    [{ name: "a/b" }, "name needs"],
    [{ format: "pulumi_deployments" }, "ms_teams"],
    [{ filters: ["update_sucseeded"] }, "update_succeeded"],
    [{ filters: ["stack_deleted"] }, "only an organization's"],
    [{ groups: ["environments"] }, "deployments"],
  ])("%j is refused", (fields, message) => expect(create("bad", fields, `${S}/hooks`)).rejects.toThrow(message));

  test("the secret and the URL are encrypted, and survive a rotation and a backup", async () => {
    const first = await Harness.create(newDatabase, LOOPBACK);
    await create("hook", { payloadUrl: `${receiver.url}/private-path`, secret: "private-key" }, ORG, first);
    await first.ok(`POST ${ORG}/hook/ping`);
    expect((await first.dump()).join()).not.toContain("private-");
    expect((await first.send(`GET ${ORG}`)).text).not.toContain("private-key");
    await first.close();
    await rotateKey(Harness.settingsFor(first.settings, `${keyOf(2)},${keyOf(1)}`));
    const [file, settings] = [join(folder, "webhooks.gz"), Harness.settingsFor(await newDatabase(), keyOf(2))];
    await backUp(first.settings, file);
    await restore(settings, file);
    const second = await new Harness({ ...settings, ...LOOPBACK }).start();
    await second.ok(`POST ${ORG}/hook/ping`);
    expect(await second.ok(`GET ${ORG}/hook/deliveries`)).toHaveLength(2);
    await second.close();
    const { headers, body } = receiver.requests[1];
    expect(headers["pulumi-webhook-signature"]).toBe(createHmac("sha256", "private-key").update(body).digest("hex"));
  });
}
