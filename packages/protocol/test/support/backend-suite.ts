// What every backend has to do, seen only through `purlin.v1.Backend`.
import { createUrn, EntryKind, replay, type StoredDeployment, type StoredResource } from "@purlin/model";
import { type Client, fromStateChunks, toStateChunks } from "@purlin/protocol";
import {
  type BackendDefinition,
  type BackendInfo,
  type BeginUpdateRequest,
  UpdateResult,
} from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";

const {
  UPDATE_RESULT_SUCCEEDED: SUCCEEDED,
  UPDATE_RESULT_FAILED: FAILED,
  UPDATE_RESULT_ABANDONED: ABANDONED,
} = UpdateResult;

export interface Backend {
  readonly client: Client<typeof BackendDefinition>;
  readonly info: BackendInfo;
}

export const KEY = { type: "passphrase", state: { salt: "v1:salt" } };

export function thing(id: string, { project, stack }: StackName, fields: object = {}): StoredResource {
  const type = "test:index:Thing";
  return { urn: createUrn({ stack, project, type, name: id }), type, custom: true, id, ...fields };
}

async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const list: T[] = [];
  for await (const item of items) list.push(item);
  return list;
}

/**
 * `open` gives another instance of the backend each time. `isPlainApi` is for a server that has only Pulumi's routes,
 * which keep no journals, cannot prune, and list even an update that was abandoned.
 */
export function describeBackend(open: () => Promise<Backend>, isPlainApi = false): void {
  let client: Backend["client"];
  let organization: string;
  let projects = 0;
  let sequenceID = 0;

  beforeAll(async () => {
    const backend = await open();
    client = backend.client;
    organization = backend.info.defaultOrganization;
  });

  async function newStack(stack = "dev", project = `p${++projects}`): Promise<StackName> {
    const name = { organization, project, stack };
    await client.createStack({ name, secretsProviderJson: JSON.stringify(KEY) });
    return name;
  }
  const read = (name: StackName, options = {}) => fromStateChunks(client.readState({ name, ...options }));
  const idsIn = async (name: StackName, options = {}) => (await read(name, options)).resources?.map(({ id }) => id);
  const begin = async (name: StackName, request: Partial<BeginUpdateRequest> = {}) =>
    (await client.beginUpdate({ name, kind: "update", ...request })).updateId;
  const append = (updateId: string, entry: object) =>
    client.appendJournal({
      updateId,
      entriesJson: [JSON.stringify({ version: 1, sequenceID: ++sequenceID, ...entry })],
    });
  const intend = (updateId: string, resource: StoredResource, operationID = 1) =>
    append(updateId, {
      kind: EntryKind.begin,
      operationID,
      operation: { type: "creating", resource: { ...resource, id: undefined } },
    });
  const stage = (updateId: string, state: StoredDeployment, allowInvalid = false) =>
    client.replaceState([...toStateChunks(state)].map((chunk) => ({ updateId, chunk, allowInvalid })));
  async function create(name: StackName, id: string, request: Partial<BeginUpdateRequest> = {}): Promise<void> {
    const updateId = await begin(name, request);
    await intend(updateId, thing(id, name));
    await append(updateId, { kind: EntryKind.success, operationID: 1, state: thing(id, name) });
    await client.endUpdate({ updateId, result: SUCCEEDED, resourceChanges: { create: 1 } });
  }
  const fails = (call: Promise<unknown>, code: string) => expect(call).rejects.toMatchObject({ code });

  test("the holder of the lock reads the same state as anyone else", async () => {
    const name = await newStack();
    await create(name, "a");
    const updateId = await begin(name);
    expect(await idsIn(name, { updateId })).toEqual(["a"]);
    const [held, stored] = [await read(name, { updateId }), await read(name)];
    expect(held).toEqual(stored);
    await client.endUpdate({ updateId, result: ABANDONED });
  });

  test("stacks are created once, listed by project, tagged and removed", async () => {
    const name = await newStack();
    await newStack("other", name.project);
    await newStack();
    await fails(client.createStack({ name }), "STACK_EXISTS");
    const tags = { team: "blue", "a b": "<é>\0" };
    await client.setTags({ name, tags });
    expect(await client.getTags(name)).toEqual({ tags });
    expect(await client.getStack(name)).toMatchObject({
      tags,
      resourceCount: 0,
      lastUpdate: "",
      secretsProviderJson: JSON.stringify(KEY),
    });
    const { stacks } = await client.listStacks({ project: name.project });
    expect(stacks.map((stack) => stack.name?.stack).sort()).toEqual(["dev", "other"]);
    const tagged = (await client.listStacks({ tag: "team=blue" })).stacks.filter((stack) => stack.tags.team === "blue");
    expect(tagged.map((stack) => stack.name)).toEqual([name]);

    await create(name, "a");
    expect(await client.getStack(name)).toMatchObject({
      tags,
      resourceCount: 1,
      lastUpdate: expect.stringMatching(/^2/),
    });
    await fails(client.removeStack({ name }), "STACK_NOT_EMPTY");
    await client.removeStack({ name, force: true });
    for (const call of [
      () => client.getStack(name),
      () => read(name),
      () => begin(name),
      () => client.removeStack({ name }),
    ])
      await fails(call(), "STACK_NOT_FOUND");
    await newStack("dev", name.project);
    expect([await idsIn(name), await all(client.listHistory({ name })), (await client.getStack(name)).tags]).toEqual([
      [],
      [],
      {},
    ]);
  });

  test("a stack with a create in doubt is not removed, and the error gives the commands that settle it", async () => {
    const name = await newStack();
    const updateId = await begin(name);
    await intend(updateId, thing("a", name));
    await client.endUpdate({ updateId, result: FAILED });
    const error = await client.removeStack({ name }).catch((failure) => failure);
    expect(error).toMatchObject({ code: "STACK_NOT_EMPTY", message: expect.stringContaining(thing("a", name).urn) });
    expect(error.hint).toContain(`purlin refresh --import-pending-creates '${thing("a", name).urn}' ID`);
    expect(error.hint).toContain("purlin refresh --clear-pending-creates");
  });

  test.each(["..", "a/b", "a?b", "", "x".repeat(101)])("%j cannot be a name", async (stack) => {
    await fails(client.createStack({ name: { organization, project: "p", stack } }), "INVALID_STACK_NAME");
  });

  test("readers see each entry at once, and a second writer is kept out until the first has ended", async () => {
    const name = await newStack();
    const updateId = await begin(name);
    await intend(updateId, thing("a", name));
    expect((await read(name)).pending_operations).toMatchObject([{ type: "creating" }]);
    const { client: rival } = await open();
    await fails(rival.beginUpdate({ name, kind: "update" }), "STACK_LOCKED");
    expect((await rival.getStack(name)).updateInProgress).toBe(true);
    const waiting = rival.beginUpdate({ name, kind: "update", waitForLockSeconds: 120 });
    const state = thing("a", name, { outputs: JSON.parse('{"__proto__": 1, "text": "\\u0000é"}'), fromTheFuture: [1] });
    await append(updateId, { kind: EntryKind.success, operationID: 1, state });
    await client.endUpdate({ updateId, result: FAILED });
    await rival.endUpdate({ ...(await waiting), result: ABANDONED });
    expect(JSON.stringify((await read(name)).resources)).toBe(JSON.stringify([state]));
    const history = await all(client.listHistory({ name }));
    expect(history.map(({ result }) => result)).toEqual(isPlainApi ? ["failed", "failed"] : ["failed"]);
    expect((await client.listLocks(name)).locks).toEqual([]);
  });

  test("a holder whose lock is broken can write nothing more, and what it had recorded stays", async () => {
    const name = await newStack();
    const updateId = await begin(name);
    await intend(updateId, thing("a", name));
    const { client: rival } = await open();
    await rival.breakLocks({ name, ids: ["another"] });
    const { locks } = await rival.listLocks(name);
    expect(locks).toHaveLength(1);
    await rival.breakLocks({ name, ids: locks.map(({ id }) => id) });
    await fails(intend(updateId, thing("b", name), 2), "LEASE_LOST");
    await fails(client.endUpdate({ updateId, result: SUCCEEDED }), "LEASE_LOST");
    await create(name, "c");
    const { resources, pending_operations: pending } = await read(name);
    expect([resources, pending?.map(({ resource }) => resource.urn)]).toEqual([
      [thing("c", name)],
      [thing("a", name).urn],
    ]);
  });

  test("a staged state counts only at the end, and an invalid one is refused", async () => {
    const name = await newStack();
    await create(name, "a");
    const next = {
      resources: [thing("b", name)],
      pending_operations: [{ type: "deleting", resource: thing("b", name) }],
    } as const;
    for (const result of [ABANDONED, SUCCEEDED]) {
      const updateId = await begin(name, { kind: "import" });
      await fails(
        stage(updateId, { resources: [thing("c", name, { parent: thing("gone", name).urn })] }),
        "SNAPSHOT_INTEGRITY",
      );
      await stage(updateId, next);
      expect(await idsIn(name)).toEqual(["a"]);
      await client.endUpdate({ updateId, result });
    }
    expect(await read(name)).toMatchObject(next);
  });

  test("staged states of two stacks are committed together", async () => {
    const [from, to] = [await newStack(), await newStack()];
    await create(from, "a");
    const updateIds = [await begin(from, { kind: "import" }), await begin(to, { kind: "import" })] as const;
    await stage(updateIds[0], {});
    await stage(updateIds[1], { resources: [thing("a", to)] });
    await client.commitTogether({ updateIds: [...updateIds] });
    expect([await idsIn(from), await idsIn(to)]).toEqual([[], ["a"]]);
    for (const updateId of updateIds) await client.endUpdate({ updateId, result: SUCCEEDED });
    expect([await idsIn(from), await idsIn(to)]).toEqual([[], ["a"]]);
  });

  test("history has each update's record and state, in pages, and follows a rename", async () => {
    const name = await newStack();
    const config = { "p:plain": "1", "p:secret": { secure: "v1:x:y" }, "p:deep": { list: [{ secure: "v1:a:b" }, 2] } };
    const request = { message: "<b>\0\n", environment: { "git.head": "abc" }, configJson: JSON.stringify(config) };
    for (const id of ["a", "b", "c"]) await create(name, id, request);
    const [record, ...rest] = await all(client.listHistory({ name, skip: 1, limit: 2 }));
    expect(record).toMatchObject({ ...request, version: 2, kind: "update", result: "succeeded" });
    expect(record?.resourceChanges).toEqual(isPlainApi ? {} : { create: 1 });
    expect(rest.map(({ version }) => version)).toEqual([1]);
    expect(await idsIn(name, { version: 1 })).toEqual(["a"]);
    await fails(read(name, { version: 9 }), "VERSION_NOT_FOUND");

    const newName = { organization, project: `p${++projects}`, stack: "renamed" };
    await fails(client.renameStack({ name, newName: await newStack() }), "STACK_EXISTS");
    await client.renameStack({ name, newName });
    await fails(client.getStack(name), "STACK_NOT_FOUND");
    expect((await read(newName)).resources).toEqual(["c", "b", "a"].map((id) => thing(id, newName)));
    expect((await all(client.listHistory({ name: newName }))).map(({ kind }) => kind)).toEqual([
      "rename",
      "update",
      "update",
      "update",
    ]);
  });

  test(
    isPlainApi ? "journals and pruning are refused" : "a journal replays to its version, also after pruning",
    async () => {
      const name = await newStack();
      for (const id of ["a", "b", "c"]) await create(name, id);
      if (isPlainApi) {
        await fails(client.pruneHistory({ name, keep: 1 }), "BACKEND_UNSUPPORTED");
        return fails(all(client.readJournal({ name, version: 3 })), "BACKEND_UNSUPPORTED");
      }
      expect(await client.pruneHistory({ name, keep: 1 })).toEqual({ removed: 2 });
      await fails(read(name, { version: 2 }), "VERSION_NOT_FOUND");
      const entries = (await all(client.readJournal({ name, version: 3 }))).flatMap(({ entriesJson }) => entriesJson);
      expect(
        replay(
          {},
          entries.map((json) => JSON.parse(json)),
        ).resources,
      ).toEqual((await read(name, { version: 3 })).resources);
      await create(name, "d");
      expect((await all(client.listHistory({ name }))).map(({ version }) => version)).toEqual([4, 3]);
    },
  );

  if (isPlainApi) return;
  test("invalid state that was forced in stops updates until it is replaced", async () => {
    const name = await newStack();
    async function write(resource: StoredResource, force: boolean): Promise<void> {
      const updateId = await begin(name, { kind: "import", allowInvalid: true });
      await stage(updateId, { resources: [resource] }, force);
      await client.endUpdate({ updateId, result: SUCCEEDED });
    }
    await write(thing("a", name, { parent: thing("gone", name).urn }), true);
    await fails(read(name), "SNAPSHOT_INTEGRITY");
    await fails(begin(name), "SNAPSHOT_INTEGRITY");
    expect(await idsIn(name, { allowInvalid: true })).toEqual(["a"]);
    await write(thing("b", name), false);
    expect(await idsIn(name)).toEqual(["b"]);
  });
}
