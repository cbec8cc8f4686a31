// Two instances on one PostgreSQL, while the client, an instance or the database is killed.
import { setTimeout as sleep } from "node:timers/promises";
import { IS_LONG } from "../support/sample.js";
import { eventually, faults, removeSandboxes, urnOf } from "../support/sandbox.js";
import { type Front, front } from "./support/front.js";
import {
  ADMIN_TOKEN,
  type Instance,
  type Postgres,
  sandboxOn,
  serveOn,
  startPostgres,
  stopProcesses,
} from "./support/processes.js";

/** A sample, unless PURLIN_LONG=1. */
const KILLS = IS_LONG ? 60 : 3;
const WRITERS = 8;

let postgres: Postgres;
let database: string;
let instances: Instance[];
let balancer: Front;
beforeAll(async () => {
  postgres = await startPostgres();
  database = await postgres.createDatabase();
  instances = await Promise.all([serveOn(database), serveOn(database)]);
  balancer = await front(instances.map(({ port }) => port));
});
afterAll(() => balancer.close());
afterAll(stopProcesses);
afterAll(removeSandboxes);

async function killInstance(index: number): Promise<void> {
  await instances[index]!.stop("SIGKILL");
  instances[index] = await serveOn(database, "--port", String(instances[index]!.port));
}

/** Undefined unless it is acknowledged. */
async function call(method: string, path: string, body?: object, authorization = `token ${ADMIN_TOKEN}`) {
  const response = await fetch(balancer.url + path, { method, body: JSON.stringify(body), headers: { authorization } });
  const text = await response.text();
  expect([200, 204, 502, 503]).toContain(response.status);
  return response.ok ? JSON.parse(text || "{}") : undefined;
}

test(`${KILLS} kills under ${WRITERS} writers lose no entry that was acknowledged`, async () => {
  let isOver = false;
  const acknowledged = Array.from({ length: WRITERS }, () => [] as string[]);
  // It never sends an entry again, so a later try cannot cover up a loss.
  async function write(ids: string[], writer: number): Promise<void> {
    const stack = `/api/stacks/admin/p/w${writer}`;
    await call("POST", "/api/stacks/admin/p", { stackName: `w${writer}` });
    const path = `${stack}/update/${(await call("POST", `${stack}/update`)).updateID}`;
    const lease = `update-token ${(await call("POST", path, { journalVersion: 1 })).token}`;
    for (let number = 1; !isOver; number++) {
      const state = { urn: urnOf(`r${number}`), type: "test:index:Thing", custom: true, id: `r${number}` };
      const entries = [{ version: 1, kind: 1, sequenceID: number, operationID: number, state }];
      if (await call("PATCH", `${path}/journalentries`, { entries }, lease)) ids.push(state.id);
      else await sleep(50);
      if (number % 100 === 0) await call("POST", `${path}/renew_lease`, { duration: 300 }, lease);
    }
    await eventually(() => call("POST", `${path}/complete`, { status: "succeeded" }, lease), "the update is complete");
  }
  async function progress(): Promise<void> {
    const before = acknowledged.map(({ length }) => length);
    await eventually(
      () => acknowledged.every(({ length }, writer) => length > before[writer]! + 5),
      "all writers get on",
    );
  }
  async function disturb(): Promise<void> {
    for (let kill = 0; kill < KILLS; kill++) {
      await progress();
      await (kill % 3 === 1 ? postgres.crash() : killInstance(kill % 2));
    }
    await progress();
  }
  await Promise.all([...acknowledged.map(write), disturb().finally(() => (isOver = true))]);
  for (const [writer, ids] of acknowledged.entries()) {
    const { resources } = (await call("GET", `/api/stacks/admin/p/w${writer}/export`)).deployment;
    const stored = new Set(resources.map(({ id }: { id: string }) => id));
    expect([ids.filter((id) => !stored.has(id)), stored.size]).toEqual([[], resources.length]);
  }
  process.stderr.write(`Crashes: ${acknowledged.flat().length} entries were acknowledged across ${KILLS} kills.\n`);
}, 1_800_000);

test("an update goes on through the death of an instance and of the database", async () => {
  const box = sandboxOn(balancer.url, { TEST_DELAY_MS: "100" });
  await box.ok("stack init through");
  box.program(`const gate = (name) => new Promise(function wait(open) { require("fs").existsSync(name) ? open() : setTimeout(wait, 20, open); });
    for (let n = 0; n < 30; n++) new Thing("t" + n, { secret: pulumi.secret(n), after: n >= 10 && gate(n < 20 ? "one" : "two") });`);
  const { done } = box.start("up --yes --skip-preview --parallel 2");
  for (const [gate, count, kill] of [
    ["one", 12, () => killInstance(0)],
    ["two", 22, () => postgres.crash()],
  ] as const) {
    box.write(gate, "");
    await eventually(() => box.objects().length >= count, "the update is in the middle of its steps");
    await kill();
  }
  expect(await done).toMatchObject({ code: 0 });
  const { resources = [], pending_operations: pending } = await box.export();
  expect([resources.flatMap(({ id = "" }) => (/^t\d+-/.test(id) ? id : [])).sort(), pending]).toEqual([
    box.objects(),
    undefined,
  ]);
  expect(box.objects()).toHaveLength(30);
});

test("a client that is killed has lost nothing, and its lease runs out", async () => {
  const box = sandboxOn(balancer.url).program(`new Thing("b", {}, { dependsOn: new Thing("a") });`);
  await box.ok("stack init dev");
  const { env } = faults({ "Create b": "kill-engine" });
  expect((await box.run("up --yes --skip-preview", { env: { ...env, PURLIN_LEASE_SECONDS: "8" } })).code).toBeNull();
  const { stderr } = await box.ok([
    "refresh",
    "--yes",
    "--skip-preview",
    "--wait-for-lock",
    "2m",
    "--import-pending-creates",
    urnOf("b"),
    "b-1",
  ]);
  expect(stderr).toContain("update 1, by admin, did not finish");
  expect(await box.up()).toEqual([]);
});

test("a lease is renewed for as long as the update lasts, and a cancelled client names what it could not record", async () => {
  const box = sandboxOn(balancer.url, { PURLIN_LEASE_SECONDS: "8" }).program(
    `new Thing("b", {}, { dependsOn: new Thing("a") });`,
  );
  await box.ok("stack init paused");
  const { child, done } = box.start("up --yes --skip-preview", faults({ "Create a": "until-cancel" }));
  const renewals = () => balancer.calls.filter((each) => /paused.*renew_lease/.test(each)).length;
  await eventually(() => box.objects().length > 0 && renewals() >= 5, "it has outlasted its first lease");
  expect((await box.ok("cancel --yes")).stdout).toContain("admin, whose update began");
  // The provider answers only now.
  child.kill("SIGINT");
  expect((await done).all).toContain("(ID a-1)");
  expect([box.objects(), (await box.export()).pending_operations]).toMatchObject([["a-1"], [{ type: "creating" }]]);
});
