// What an encrypted stack does with objects that are damaged, swapped or in plaintext, and with the wrong key.
import { utimesSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { listHistory, readFinishedJournal, readUpdateRecord, readVersion } from "../src/history/versions.js";
import { batchKey, listBatches } from "../src/journal/files.js";
import { encodeRecord } from "../src/journal/records.js";
import { sealOpenJournal } from "../src/journal/seal.js";
import type { StackLocation } from "../src/location.js";
import { createStack, describeStack, renameStack, withUpdate } from "../src/stacks.js";
import { beginUpdate } from "../src/state/begin.js";
import { readState } from "../src/state/inspect.js";
import { readStateKey } from "../src/state/outline.js";
import { FileStore, SCRATCH } from "../src/stores/file.js";
import type { Store } from "../src/stores/store.js";
import { createThings, expireLocks, namesIn, stackOn, SUCCEEDED, thing } from "./support/harness.js";
import {
  decrypt,
  encrypt,
  keyNamed,
  keysAtHand,
  objectsWith,
  providerNamed,
  rotate,
  secretUnder,
} from "./support/keys.js";
import { memoryStore } from "./support/memory-store.js";

const TYPE = "test:index:Thing";
const PLAINTEXT = Buffer.from(
  JSON.stringify({ version: 3, checkpoint: { stack: "a", latest: { resources: [thing("planted")] } } }),
);

async function stackWithHistory(isEncrypted = true, store: Store = memoryStore(), env = {}) {
  const stack = stackOn(store, "p", "a", env);
  const resources = [{ ...thing("old"), outputs: { password: secretUnder("old") } }];
  await createStack(
    stack,
    { secrets_providers: providerNamed("old"), resources },
    isEncrypted ? keyNamed("old") : undefined,
  );
  await createThings(stack, ["x"]);
  await createThings(stack, ["y"]);
  return stack;
}

const outcome = (id: string, operationID = 0) =>
  ({ version: 1, sequenceID: 0, operationID, kind: 1, state: thing(id) }) as const;
const intent = (id: string, operationID = 0) =>
  ({
    version: 1,
    sequenceID: 0,
    operationID,
    kind: 0,
    operation: { type: "creating", resource: { ...thing(id), id: undefined } },
  }) as const;

/** Leaves an update open that has created z. */
async function crash(stack: StackLocation) {
  const { update } = await beginUpdate(stack, { exists: true, kind: "update" });
  await update.append([intent("z")]);
  await update.append([outcome("z")]);
  await expireLocks(stack);
  return update;
}

const read = async ({ store }: StackLocation, key: string) => (await store.get(key))!.data;
const snapshot = async ({ store }: StackLocation) =>
  Promise.all((await store.list("")).map(({ key }) => store.get(key)));
const flip = (data: Buffer) =>
  Buffer.concat([data.subarray(0, -20), Buffer.from([data.at(-20)! ^ 1]), data.subarray(-19)]);

const FAULTS: [string, string, (stack: StackLocation, data: Buffer) => Promise<Buffer> | Buffer][] = [
  ["a flipped bit", "STATE_ALTERED", (_, data) => flip(data)],
  ["half of it", "STATE_CUT_OFF", (_, data) => data.subarray(0, data.length >> 1)],
  ["nothing", "STATE_CUT_OFF", () => Buffer.alloc(0)],
  ["plaintext", "STATE_NOT_ENCRYPTED", () => PLAINTEXT],
  ["an earlier checkpoint", "STATE_ALTERED", (stack) => read(stack, `${stack.keys.checkpoint}.bak`)],
  ["a backup", "STATE_ALTERED", async (stack) => read(stack, (await stack.store.list(stack.keys.backups)).at(-1)!.key)],
  [
    "another stack's under the same key",
    "STATE_ALTERED",
    async (stack) => {
      const other = stackOn(stack.store, "p", "b");
      await createStack(other, {}, await readStateKey(stack));
      return read(other, other.keys.checkpoint);
    },
  ],
];

describe.each(FAULTS)("%s in the place of the checkpoint", (_, code, spoil) => {
  const plant = async (stack: StackLocation) =>
    stack.store.put(stack.keys.checkpoint, await spoil(stack, await read(stack, stack.keys.checkpoint)));

  test(`is ${code}, and only a forced import replaces it, under the same key`, async () => {
    const stack = await stackWithHistory();
    const key = await readStateKey(stack);
    await plant(stack);
    const before = await snapshot(stack);
    await expect(readState(stack, true)).rejects.toMatchObject({ code });
    await expect(createThings(stack, ["z"])).rejects.toMatchObject({ code });
    await expect(decrypt(stack)).rejects.toMatchObject({ code });
    await expect(createStack(stack, {})).rejects.toMatchObject({ code: "STACK_EXISTS" });
    expect(await snapshot(stack)).toEqual(before);

    // A repair that is given up, or killed, accepts nothing.
    await (await beginUpdate(stack, { exists: true, allowInvalid: true })).update.end(undefined);
    await beginUpdate(stack, { exists: true, allowInvalid: true });
    await expireLocks(stack);
    await expect(readState(stack, true)).rejects.toMatchObject({ code });

    await withUpdate(stack, { exists: true, allowInvalid: true, kind: "import" }, (update) =>
      update.stage({ resources: [thing("new")] }),
    );
    expect([await namesIn(stack), await readStateKey(stack), await objectsWith(stack, TYPE)]).toEqual([
      ["new"],
      key,
      [],
    ]);
  });

  test("loses nothing that an open journal has", async () => {
    const stack = await stackWithHistory();
    await crash(stack);
    // The .bak file is now the journal's own base, which is no fault.
    if (_ === "an earlier checkpoint")
      await stack.store.put(`${stack.keys.checkpoint}.bak`, flip(await read(stack, stack.keys.checkpoint)));
    await plant(stack);
    const before = await snapshot(stack);
    await expect(createThings(stack, ["more"])).rejects.toMatchObject({ code });
    expect(await snapshot(stack)).toEqual(before);
    await withUpdate(stack, { exists: true, allowInvalid: true }, () => undefined);
    expect([await namesIn(stack), await objectsWith(stack, TYPE)]).toEqual([["old", "x", "y", "z"], []]);
  });
});

test.each([
  ["has a flipped bit", /has been altered/, (data: Buffer) => flip(data)],
  ["is cut off", /is cut off/, (data: Buffer) => data.subarray(0, -1)],
  ["is in plaintext", /is in plaintext/, () => encodeRecord({ kind: "change", entries: [outcome("planted")] }, "")],
  [
    "is another batch",
    /should be the journal "0+4-0+3".* but is the journal "0+4-0+1"/,
    (_: Buffer, other: Buffer) => other,
  ],
])("a batch that %s is never replayed", async (_, message, spoil) => {
  const stack = await stackWithHistory();
  await crash(stack);
  const { key, epoch } = (await listBatches(stack)).at(-1)!;
  await stack.store.put(key, spoil(await read(stack, key), await read(stack, batchKey(stack, epoch, 1))));
  await expect(createThings(stack, ["more"])).rejects.toMatchObject({
    code: "JOURNAL_DAMAGED",
    message: expect.stringMatching(message),
  });
  await withUpdate(stack, { exists: true, allowInvalid: true }, () => undefined);
  expect([await namesIn(stack), await objectsWith(stack, TYPE)]).toEqual([["old", "x", "y", "z?"], []]);
});

test("a whole journal in plaintext is not replayed over an encrypted checkpoint", async () => {
  const stack = await stackWithHistory();
  const { encryption } = JSON.parse(
    (await read(stack, (await listBatches(stack)).at(-1)!.key)).toString().split("\n")[1]!,
  );
  const update = { kind: "update", stamp: "1".repeat(19), message: "", environment: {}, config: {} };
  const opening = {
    kind: "open",
    update,
    base: { hash: encryption.hash, version: "" },
    entries: [outcome("planted")],
  } as const;
  await stack.store.put(batchKey(stack, 9, 0), encodeRecord(opening, ""));
  await expect(readState(stack, false)).rejects.toMatchObject({ code: "JOURNAL_DAMAGED" });
  expect((await readState(stack, true)).resources).toHaveLength(3);
});

test("history refuses plaintext, and a version in the place of another", async () => {
  const stack = { ...(await stackWithHistory()), stateKey: keyNamed("old") };
  const [first, second] = (await listHistory(stack)).map(({ key }) => key.replace(".history.", ".checkpoint."));
  await stack.store.put(second!, await read(stack, first!));
  await stack.store.put(first!, PLAINTEXT);
  await expect(readVersion(stack, 1)).rejects.toMatchObject({ code: "STATE_NOT_ENCRYPTED" });
  await expect(readVersion(stack, 2)).rejects.toMatchObject({ code: "STATE_ALTERED" });
});

test("without the key a stack is listed and can be cancelled, and nothing else writes", async () => {
  const stack = await stackWithHistory();
  await crash(stack);
  const stranger = { ...stack, keyService: keysAtHand("other") };
  const before = await snapshot(stack);
  await expect(readState(stranger, true)).rejects.toMatchObject({ code: "PASSPHRASE_WRONG" });
  for (const options of [{ exists: true, allowInvalid: true }, { exists: false }])
    await expect(beginUpdate(stranger, options)).rejects.toMatchObject({ code: "PASSPHRASE_WRONG" });
  expect(await snapshot(stack)).toEqual(before);
  expect(await describeStack(stranger)).toMatchObject({ resourceCount: 3, lastUpdate: expect.stringMatching(/^20/) });
  expect(await sealOpenJournal(stranger)).toBeDefined();
  await createThings(stack, []);
  expect(await namesIn(stack)).toEqual(["old", "x", "y", "z"]);
});

test.each([
  ["encrypted", false, encrypt, "encrypt"],
  ["rotated", true, rotate, "encrypt"],
  ["decrypted", true, decrypt, "decrypt"],
])(
  "a create that ends after its stack has been %s is kept until the command runs again",
  async (_, isEncrypted, convert, command) => {
    const stack = await stackWithHistory(isEncrypted);
    const { update } = await beginUpdate(stack, { exists: true, kind: "update" });
    await update.append([intent("late")]);
    await expireLocks(stack);
    await convert(stack);
    await expect(update.append([outcome("late")])).rejects.toMatchObject({ code: "LEASE_LOST" });
    const next = await beginUpdate(stack, { exists: true });
    await next.update.end(SUCCEEDED);
    expect(next.notices).toEqual([expect.stringContaining(`run \`purlin stack ${command}\``)]);
    await (command === "encrypt" ? encrypt : decrypt)(stack);
    expect((await readState(stack, false)).pending_operations).toMatchObject([{ resource: { id: "late" } }]);
  },
);

test.each(["GZIP", "ZSTD"])(
  "with %s and retained checkpoints, each conversion keeps every version",
  async (compression) => {
    const env = { [`PULUMI_DIY_BACKEND_${compression}`]: "true", PULUMI_DIY_BACKEND_RETAIN_CHECKPOINTS: "true" };
    const stack = await stackWithHistory(false, memoryStore(), env);
    const config = { "p:token": { nested: [{ secure: "key-old:t" }] }, "p:size": 3 };
    await withUpdate(stack, { exists: true, kind: "update", config }, () => undefined);
    await encrypt(stack);
    expect(await objectsWith(stack, TYPE)).toEqual([]);
    expect((await rotate(stack)).unconverted).toEqual([]);
    const newOnly = { ...stack, keyService: keysAtHand("new") };
    expect((await decrypt(newOnly)).unconverted).toEqual([]);
    expect([await objectsWith(stack, "key-old"), await objectsWith(stack, "purlinEncrypted")]).toEqual([[], []]);
    expect((await readVersion(newOnly, 1)).resources!.at(-1)!.outputs).toEqual({ password: secretUnder("new") });
    expect((await readFinishedJournal(newOnly, 2))[0]!.newSnapshot!.secrets_providers).toEqual(providerNamed("new"));
    const { configJson } = await readUpdateRecord(newOnly, (await listHistory(stack))[2]!);
    expect(JSON.parse(configJson!)).toEqual({ "p:token": { nested: [{ secure: "key-new:t" }] }, "p:size": 3 });
    if (compression === "GZIP")
      expect(gunzipSync(await read(stack, `${stack.keys.checkpoint}.gz`)).toString()).toContain(TYPE);
  },
);

test("history that is damaged, or under a key that is not at hand, is named and left as it is", async () => {
  const stack = await stackWithHistory(false);
  const [backup] = await stack.store.list(stack.keys.backups);
  const foreign = Buffer.from((await read(stack, backup!.key)).toString().replace("key-old:", "key-lost:"));
  await stack.store.put(backup!.key, foreign);
  const damaged = `${stack.keys.backups}a.${"1".repeat(19)}.json`;
  await stack.store.put(damaged, Buffer.from('{"hush'));
  expect((await rotate(stack)).unconverted.sort((a, b) => a.key.localeCompare(b.key))).toEqual([
    { key: damaged, reason: "its content is damaged" },
    { key: backup!.key, reason: "it is under another key" },
  ]);
  expect(await read(stack, backup!.key)).toEqual(foreign);
  await encrypt(stack);
  expect([await objectsWith(stack, TYPE), await objectsWith(stack, "hush")]).toEqual([[], []]);
});

test("a rename keeps history readable, and a conversion reaches the backups under the former name", async () => {
  const first = await stackWithHistory(false);
  const [second, third] = [stackOn(first.store, "p", "b"), stackOn(first.store, "p", "c")];
  await renameStack(first, second, "rename");
  await encrypt(second);
  expect(await objectsWith(first, TYPE)).toEqual([]);
  await renameStack(second, third, "rename");
  expect((await readVersion({ ...third, stateKey: keyNamed("old") }, 1)).resources).toHaveLength(2);

  // Another stack takes a former name, and its own backups are none of this one's business.
  await createStack(second, { secrets_providers: providerNamed("theirs") });
  await createThings(second, ["theirs"]);
  const theirs = await objectsWith(second, "key-theirs");
  await rotate(third);
  for (const stack of [first, second, third]) expect(await objectsWith(stack, "key-old", true)).toEqual([]);
  expect([await objectsWith(second, "key-theirs"), await namesIn(second)]).toEqual([theirs, ["theirs"]]);
});

test("on files, what killed writes have left goes too, but not another stack's write", async () => {
  const root = mkdtempSync(join(tmpdir(), "purlin-scratch-"));
  try {
    const stack = await stackWithHistory(false, new FileStore(root));
    const files = {
      ours: await read(stack, stack.keys.checkpoint),
      abandoned: Buffer.from("x"),
      theirs: Buffer.from("y"),
    };
    for (const [name, data] of Object.entries(files)) await stack.store.put(`${SCRATCH}/${name}`, data);
    utimesSync(join(root, SCRATCH, "abandoned"), 0, 0);
    await encrypt(stack);
    expect((await stack.store.list(`${SCRATCH}/`)).map(({ key }) => key)).toEqual([`${SCRATCH}/theirs`]);
  } finally {
    rmSync(root, { recursive: true });
  }
});
