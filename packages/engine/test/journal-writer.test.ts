// The writer with the real local file, and the merge that the next run does.
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  createUrn,
  decodeOutcomes,
  EntryKind,
  mergeOutcomes,
  PurlinError,
  replay,
  Secret,
  type StoredDeployment,
  type StoredJournalEntry,
} from "@purlin/model";
import { JournalWriter } from "../src/ledger/journal-writer.js";
import { BackendJournal } from "../src/service/backend-journal.js";

const root = mkdtempSync(join(tmpdir(), "purlin-journal-"));
afterAll(() => rmSync(root, { recursive: true }));

const type = "test:index:Thing";
const thing = (name: string, fields: object = {}) => ({
  urn: createUrn({ stack: "dev", project: "p", type, name }),
  type,
  custom: true,
  ...fields,
});
const DOWN = new PurlinError("STORE_FAILED", "the store is down");
const reversed = (text: string) => [...text].reverse().join("");
const summary = ({ resources = [], pending_operations: pending = [] }: StoredDeployment) =>
  [
    ...resources.map(
      ({ id, delete: replaced, taint }) => `${id}${replaced ? " replaced" : ""}${taint ? " tainted" : ""}`,
    ),
    ...pending.map(({ type, resource: { id, urn } }) => `${type} ${id ?? urn.split("::").at(-1)}`),
  ].sort();

function update(base: StoredDeployment = {}, { environment = {}, file = "", slowWriteMs = 1e6 } = {}) {
  const outcomesFile = file || join(mkdtempSync(join(root, "home-")), "stack", "file");
  const batches: StoredJournalEntry[][] = [];
  const warnings: string[] = [];
  const faults: { append?: () => Promise<void>; afterAppend?: Error; encrypt?: Error } = {};
  const journal = new BackendJournal(
    { environment, outcomesFile, secretsProviderJson: '{"type":"service"}' },
    {
      encrypt: async (texts) => (faults.encrypt ? Promise.reject(faults.encrypt) : texts.map(reversed)),
      async append(entries) {
        await faults.append?.();
        batches.push([...entries]);
        if (faults.afterAppend) throw faults.afterAppend;
      },
    },
  );
  journal.startFrom(base);
  const writer = new JournalWriter(journal, (text) => warnings.push(text), { batchBytes: 2000, slowWriteMs });
  let sequenceID = 0;
  const add = (kind: EntryKind, operationID: number, fields: object) =>
    writer.add({ version: 1, kind, sequenceID: ++sequenceID, operationID, ...fields });
  return {
    ...{ outcomesFile, batches, warnings, faults, writer, add },
    begin: (id: number, type: string, resource: object) => (
      add(EntryKind.begin, id, { operation: { type, resource } }),
      writer.flush()
    ),
    end: (id: number, fields: object) => (add(EntryKind.success, id, fields), writer.flush()),
    stored: () => replay(base, batches.flat()),
    saved: async () => (await decodeOutcomes(readFileSync(outcomesFile), async (_, key) => reversed(key))).outcomes,
  };
}

const down = () => Promise.reject(DOWN);

test("after a failure each outcome is named once and saved, and the next run has them all", async () => {
  const run = update();
  await Promise.all(["a", "b"].map((name, id) => run.begin(id, "creating", thing(name))));
  run.faults.append = down;
  const first = await run.end(0, { state: thing("a", { id: "a-1" }) }).catch((error) => error);
  await expect(run.begin(2, "creating", thing("never"))).rejects.toBe(first);
  const second = await run.end(1, { state: thing("b", { id: "b-1" }) }).catch((error) => error);
  expect([first, second].map(({ code, message }) => [code, message.match(/ID [\w-]+/g)])).toEqual([
    ["STORE_FAILED", ["ID a-1"]],
    ["STORE_FAILED", ["ID b-1"]],
  ]);
  expect(second.hint).toContain(run.outcomesFile);
  const { state, recorded } = mergeOutcomes(run.stored(), await run.saved());
  expect([summary(state), recorded.length]).toEqual([["a-1", "b-1"], 2]);
  expect(mergeOutcomes(state, await run.saved()).state).toBe(state);
});

test("with the key out of reach the file is still written, for its owner only and with nothing in plain", async () => {
  const run = update();
  await run.begin(0, "creating", thing("a"));
  run.faults.encrypt = DOWN;
  const state = thing("a", { id: "a-1", outputs: { password: new Secret("hunter2") } });
  await expect(run.end(0, { state })).rejects.toThrow("(ID a-1)");
  expect(readFileSync(run.outcomesFile, "latin1")).not.toMatch(/hunter2|a-1/);
  expect(statSync(run.outcomesFile).mode & 0o777).toBe(0o600);
  expect((await run.saved())[0]?.resources[0]?.outputs).toMatchObject({ password: { plaintext: '"hunter2"' } });
});

test("a replacement, an update, a delete and what was written with them are saved too", async () => {
  const resources = ["a", "b", "c", "d"].map((name) => thing(name, { id: `${name}-1` }));
  const run = update({ resources });
  await run.begin(0, "creating", thing("a"));
  await run.begin(1, "updating", resources[1]);
  await run.begin(2, "deleting", resources[2]);
  run.faults.append = down;
  run.add(EntryKind.outputs, 3, { state: { ...resources[3], taint: true }, removeOld: 3 });
  await Promise.allSettled([
    run.end(0, { state: thing("a", { id: "a-2" }), deleteOld: 0 }),
    run.end(1, { state: { ...resources[1], outputs: { size: 2 } }, removeOld: 1 }),
    run.end(2, { removeOld: 2 }),
  ]);
  const { state } = mergeOutcomes(run.stored(), await run.saved());
  expect(summary(state)).toEqual(["a-1 replaced", "a-2", "b-1", "d-1 tainted"]);
  expect(state.resources?.find(({ id }) => id === "b-1")?.outputs).toEqual({ size: 2 });
});

test("a write that arrived although it failed is not applied again", async () => {
  const run = update();
  await run.begin(0, "creating", thing("a"));
  run.faults.afterAppend = DOWN;
  await expect(run.end(0, { state: thing("a", { id: "a-1", outputs: { s: new Secret("x") } }) })).rejects.toThrow();
  const stored = run.stored();
  expect(mergeOutcomes(stored, await run.saved()).state).toBe(stored);
});

test.each([
  ["made another object", { resources: [thing("a", { id: "a-2" })] }, ["a-2", "b-1", "creating a-1"]],
  ["dismissed the doubt", {}, ["b-1", "creating a-1"]],
  ["noted the ID", { pending_operations: [{ type: "creating", resource: thing("a", { id: "a-1" }) }] }, ["a-1", "b-1"]],
] as const)(
  "when someone has %s meanwhile, no object is lost or marked for deletion",
  async (_, theirs: StoredDeployment, expected) => {
    const run = update();
    await Promise.all(["a", "b"].map((name, id) => run.begin(id, "creating", thing(name))));
    run.faults.append = down;
    await Promise.allSettled(["a", "b"].map((name, id) => run.end(id, { state: thing(name, { id: `${name}-1` }) })));
    const pending_operations = [...(theirs.pending_operations ?? []), { type: "creating", resource: thing("b") }];
    expect(summary(mergeOutcomes({ ...theirs, pending_operations }, await run.saved()).state)).toEqual(expected);
  },
);

test("a slow write has its outcomes saved while it waits, and the file goes once it succeeds", async () => {
  const run = update({}, { slowWriteMs: 0 });
  await Promise.all(["a", "b"].map((name, id) => run.begin(id, "creating", thing(name))));
  let recover = () => {};
  const outage = new Promise<void>((resolve) => (recover = resolve));
  run.faults.append = () => outage;
  const flushes = [];
  for (const [id, name] of ["a", "b"].entries()) {
    flushes.push(run.end(id, { state: thing(name, { id: `${name}-1` }) }));
    while (!existsSync(run.outcomesFile) || (await run.saved()).length <= id) await sleep(5);
  }
  recover();
  await Promise.all(flushes);
  expect([summary(run.stored()), existsSync(run.outcomesFile), run.warnings]).toEqual([["a-1", "b-1"], false, []]);
});

test("when the local disk fails too, the IDs are given while the write waits, and when it fails", async () => {
  writeFileSync(join(root, "not-a-folder"), "");
  const run = update({}, { file: join(root, "not-a-folder", "stack", "file"), slowWriteMs: 0 });
  await run.begin(0, "creating", thing("a"));
  run.faults.append = async () => {
    while (run.warnings.length === 0) await sleep(5);
    throw DOWN;
  };
  await expect(run.end(0, { state: thing("a", { id: "a-1" }) })).rejects.toMatchObject({
    message: expect.stringContaining("(ID a-1)"),
    hint: expect.stringMatching(/not saved on the local disk \(.*ENOTDIR.*--import-pending-creates/),
  });
  expect(run.warnings).toEqual([expect.stringContaining("(ID a-1)")]);
});

test("writes are split by size, but never between two flushes", async () => {
  const run = update();
  const state = (id: number) => thing(`t${id}`, { id: `${id}`, outputs: { blob: "x".repeat(1500) } });
  run.add(EntryKind.success, 0, { state: state(0) });
  await Promise.all([1, 2, 3].map((id) => run.end(id, { state: state(id) })));
  expect(run.batches.map((batch) => batch.map(({ operationID }) => operationID))).toEqual([[0, 1], [2], [3]]);
});

describe("with a limit of 10 KiB on the state", () => {
  const environment = { PURLIN_MAX_STATE_MIB: String(10 / 1024) };
  const big = (name: string, bytes = 6000) => thing(name, { id: `${name}-1`, outputs: { blob: "x".repeat(bytes) } });
  const tooLarge = { code: "STATE_TOO_LARGE" };

  test("creates in flight are recorded past it, and the next one does not start", async () => {
    const run = update({}, { environment });
    await Promise.all(["a", "b", "c"].map((name, id) => run.begin(id, "creating", thing(name))));
    await Promise.all(["a", "b"].map((name, id) => run.end(id, { state: big(name) })));
    await expect(run.begin(3, "creating", thing("d"))).rejects.toMatchObject(tooLarge);
    await run.end(2, { state: big("c") });
    expect(summary(run.stored())).toEqual(["a-1", "b-1", "c-1"]);
  });

  test("a stack that is over it can be updated, replaced and deleted, but cannot go on growing", async () => {
    const resources = [big("a"), big("b"), big("c")];
    const run = update({ resources }, { environment });
    await run.end(0, { state: resources[0], removeOld: 0 });
    await run.begin(1, "updating", resources[1]);
    await run.end(1, { state: big("b", 9000), removeOld: 1 });
    await expect(run.begin(2, "updating", resources[2])).rejects.toMatchObject(tooLarge);
    await run.begin(3, "creating", thing("c"));
    for (const [id, pointer] of [
      [4, { removeNew: 1 }],
      [5, { removeOld: 2 }],
    ] as const) {
      await run.begin(id, "deleting", resources[1]);
      await run.end(id, pointer);
    }
    await run.begin(6, "creating", thing("d"));
    expect(summary(run.stored())).toEqual(["a-1", "creating c", "creating d"]);
  });
});

test("saving ends once the saved outcomes are written, though others arrive during every write", async () => {
  const run = update({}, { slowWriteMs: 300 });
  const ids = [0, 1, 2, 3];
  await Promise.all(ids.map((id) => run.begin(id, "creating", thing(`r${id}`))));
  const hadFile: boolean[] = [];
  const ends: Promise<void>[] = [];
  const endNext = () => ends.push(run.end(ends.length, { state: thing(`r${ends.length}`, { id: `${ends.length}` }) }));
  run.faults.append = async () => {
    if (ends.length < ids.length) endNext();
    while (hadFile.length === 0 && !existsSync(run.outcomesFile)) await sleep(10);
    hadFile.push(existsSync(run.outcomesFile));
  };
  endNext();
  for (const ended of ends) await ended;
  expect([hadFile, summary(run.stored())]).toEqual([
    [true, true, false, false],
    ["0", "1", "2", "3"],
  ]);
});
