// What the next command finds when a journal cannot simply be replayed.
import { batchKey, listBatches } from "../src/journal/files.js";
import type { StackLocation } from "../src/location.js";
import { createStack, withUpdate } from "../src/stacks.js";
import { beginUpdate } from "../src/state/begin.js";
import { readState } from "../src/state/inspect.js";
import { expireLocks, stackOn, thing } from "./support/harness.js";
import { memoryStore } from "./support/memory-store.js";

const named = (name: string, id: string) => ({ ...thing(name), id });

/** Creates the objects, and dies with its journal open. One without an ID is still in flight. */
async function crashAfterCreating(objects: ReturnType<typeof thing>[], existing = [named("old", "none")]) {
  const stack = stackOn(memoryStore(), "p", "a");
  await createStack(stack, { resources: existing });
  const { update } = await beginUpdate(stack, { exists: true, kind: "update" });
  for (const [operationID, state] of objects.entries()) {
    const common = { version: 1, sequenceID: 0, operationID } as const;
    await update.append([
      { ...common, kind: 0, operation: { type: "creating", resource: { ...state, id: undefined } } },
    ]);
    if (state.id) await update.append([{ ...common, kind: 1, state }]);
  }
  await expireLocks(stack);
  return stack;
}

async function summary(stack: StackLocation, allowInvalid = false) {
  const { resources = [], pending_operations: pending = [] } = await readState(stack, allowInvalid);
  const describe = ({ urn, id }: { urn: string; id?: string }) => `${urn.split("::").at(-1)}=${id ?? "?"}`;
  return [resources.map(describe).sort(), pending.map(({ resource }) => describe(resource)).sort()];
}

test("after another tool has written the state, an object with the same ID as another is still reported", async () => {
  const stack = await crashAfterCreating([named("x", "none"), named("y", "y-1"), { ...thing("z"), id: undefined }]);
  const latest = { resources: [named("old", "none"), named("y", "y-1")] };
  await stack.store.put(stack.keys.checkpoint, Buffer.from(JSON.stringify({ version: 3, checkpoint: { latest } })));
  const { update, notices } = await beginUpdate(stack, { exists: true });
  await update.end(undefined);
  expect(notices).toEqual([expect.stringMatching(/another tool has written.*::x \(ID none\)\n.*::z$/s)]);
  expect(await summary(stack)).toEqual([
    ["old=none", "y=y-1"],
    ["x=none", "z=?"],
  ]);
});

test("a damaged batch stops updates, and repairing keeps the objects of the batches after it", async () => {
  const stack = await crashAfterCreating([named("x", "x-1"), named("y", "y-1"), { ...thing("z"), id: undefined }]);
  const { epoch, batch: last } = (await listBatches(stack)).at(-1)!;
  // The intent of y, which its outcome and the intent of z follow.
  await stack.store.put(batchKey(stack, epoch, last - 2), Buffer.from("garbage"));
  await expect(beginUpdate(stack, { exists: true })).rejects.toMatchObject({ code: "JOURNAL_DAMAGED" });
  const expected = [
    ["old=none", "x=x-1"],
    ["y=y-1", "z=?"],
  ];
  expect(await summary(stack, true)).toEqual(expected);
  await withUpdate(stack, { exists: true, allowInvalid: true }, () => undefined);
  expect(await summary(stack)).toEqual(expected);
});
