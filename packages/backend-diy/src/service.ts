import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  type JsonObject,
  parseExactJson,
  parseSharedJson,
  PurlinError,
  type SecretsProvider,
  type StateKey,
  type StoredJournalEntry,
  verifyIntegrity,
} from "@purlin/model";
import { fromStateChunks, type Handlers, toMessageJson, toStateChunks } from "@purlin/protocol";
import {
  type BackendDefinition,
  type OpenRequest,
  type ReplaceStateRequest,
  UpdateResult,
} from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { Catalog } from "./catalog.js";
import { convertHistory } from "./conversion/history.js";
import { unwrap } from "./encryption/objects.js";
import {
  type HistoryLocation,
  listHistory,
  pruneHistory,
  readFinishedJournal,
  readUpdateRecord,
  readVersion,
} from "./history/versions.js";
import { sealOpenJournal } from "./journal/seal.js";
import { isBackupOf, ORGANIZATION } from "./layout.js";
import { listLocks } from "./lease/acquire.js";
import { currentUser, describeHolder } from "./lease/holder.js";
import { describeSupport } from "./lease/takeover.js";
import type { StackLocation, OpenBackend } from "./location.js";
import { createStack, describeStack, readTags, removeStack, renameStack, withUpdate, writeTags } from "./stacks.js";
import { beginUpdate } from "./state/begin.js";
import { readState } from "./state/inspect.js";
import { readStateKey } from "./state/outline.js";
import { commitTogether } from "./state/together.js";
import type { Update } from "./state/update.js";
import { deleteAll } from "./stores/bulk.js";
import { supportOf } from "./stores/store.js";

export interface BackendService {
  readonly handlers: Handlers<typeof BackendDefinition>;
  /** Frees the locks of updates that were never ended. */
  close(): Promise<void>;
}

export function createBackendService(openBackend: (request: OpenRequest) => Promise<OpenBackend>): BackendService {
  let opened: Catalog | undefined;
  const updates = new Map<string, Update>();
  const catalog = (): Catalog => {
    if (opened) return opened;
    throw new PurlinError("INVALID_REQUEST", "the backend has not been opened");
  };
  const location = (name: StackName | undefined): StackLocation => catalog().location(name);
  const updateOf = (id: string): Update => {
    const update = updates.get(id);
    if (update) return update;
    throw new PurlinError("INVALID_REQUEST", "that update has ended");
  };
  const historyOf = async (name: StackName | undefined): Promise<HistoryLocation> => ({
    ...location(name),
    stateKey: await readStateKey(location(name)),
  });
  const done = (): Record<string, never> => ({});

  const handlers: Handlers<typeof BackendDefinition> = {
    async open(request) {
      const backend = await openBackend(request);
      opened = await Catalog.open(backend).catch(async (error: unknown) => {
        await backend.store.close?.();
        throw error;
      });
      return { url: backend.url, user: currentUser(), defaultOrganization: ORGANIZATION, encryptsState: true };
    },
    describeStore: async () => ({ lines: describeSupport(await supportOf(catalog().backend.store)) }),
    listStacks: async ({ project }) => ({ stacks: await catalog().list(project) }),
    getStack: (name) => describeStack(location(name)),
    async createStack({ name, secretsProviderJson, stateKeyJson }) {
      const target = location(name);
      await catalog().prepareForStack();
      return createStack(
        target,
        secretsProviderJson ? { secrets_providers: JSON.parse(secretsProviderJson) as SecretsProvider } : {},
        parseKey(stateKeyJson),
      ).then(done);
    },
    async removeStack({ name, force, removeBackups }) {
      const { store, keys } = location(name);
      await removeStack(location(name), force);
      if (removeBackups)
        await deleteAll(store, [
          ...(await store.list(keys.backups)),
          ...(await store.list(`${keys.checkpoint}.`)).filter(isBackupOf(keys.checkpoint)),
        ]);
      return {};
    },
    renameStack: ({ name, newName }) => renameStack(location(name), location(newName), "rename").then(done),
    getTags: async (name) => ({ tags: await readTags(location(name)) }),
    setTags: ({ name, tags }) => writeTags(location(name), tags).then(done),
    upgrade: async () => ({ stacks: (await catalog().upgrade()).map((name) => ({ name })) }),

    async *readState({ name, version, allowInvalid, updateId }) {
      if (version > 0) yield* toStateChunks(await readVersion(await historyOf(name), version));
      else if (updateId) yield* toStateChunks(await updateOf(updateId).readState());
      else yield* toStateChunks(await readState(location(name), allowInvalid));
    },
    checkPreview: done,
    async beginUpdate({ name, configJson, waitForLockSeconds: waitSeconds, ...info }, { signal }) {
      const config = JSON.parse(configJson || "{}") as JsonObject;
      const { update, notices } = await beginUpdate(location(name), {
        ...info,
        config,
        exactConfig: isDeepStrictEqual(parseExactJson(configJson || "{}"), config) ? undefined : configJson,
        waitSeconds,
        signal,
        exists: true,
      });
      const updateId = randomUUID();
      updates.set(updateId, update);
      return { updateId, notices: [...notices], stateKeyJson: JSON.stringify(update.draft.key) };
    },
    appendJournal: ({ updateId, entriesJson }) =>
      updateOf(updateId)
        .append(entriesJson.map((json) => parseSharedJson(json) as StoredJournalEntry))
        .then(done),
    async replaceState(stream) {
      const requests: ReplaceStateRequest[] = [];
      for await (const request of stream) requests.push(request);
      const state = await fromStateChunks(requests.flatMap(({ chunk }) => chunk ?? []));
      if (!requests[0]?.allowInvalid) verifyIntegrity(state);
      updateOf(requests[0]?.updateId ?? "").stage(state);
      return {};
    },
    commitTogether: ({ updateIds }) => commitTogether(updateIds.map(updateOf)).then(done),
    endUpdate({ updateId, result, resourceChanges }) {
      const update = updateOf(updateId);
      updates.delete(updateId);
      const verdict = {
        result: result === UpdateResult.UPDATE_RESULT_SUCCEEDED ? "succeeded" : "failed",
        resourceChanges,
      } as const;
      return update.end(result === UpdateResult.UPDATE_RESULT_ABANDONED ? undefined : verdict).then(done);
    },

    getStateKey: async (name) => ({ json: JSON.stringify(await readStateKey(location(name))) }),
    async stageStateKey({ updateId, stateKeyJson }) {
      const [update, key] = [updateOf(updateId), parseKey(stateKeyJson)];
      // Nothing may be written under a key that cannot be unwrapped again.
      if (key) await unwrap(update.location, key);
      update.stageKey(key);
      return {};
    },
    convertHistory: ({ name, stateKeyJson, secretsProviderJson, waitForLockSeconds: waitSeconds }, { signal }) =>
      withUpdate(location(name), { exists: true, waitSeconds, signal }, (update) => {
        // Whoever has replaced the state since the caller checked it must not get the history under a key of theirs.
        const { key } = update.draft;
        const provider = update.draft.deployment().secrets_providers;
        if (
          isDeepStrictEqual(key, parseKey(stateKeyJson)) &&
          (!secretsProviderJson || isDeepStrictEqual(provider, JSON.parse(secretsProviderJson)))
        )
          return convertHistory(update, secretsProviderJson !== "");
        throw new PurlinError("STATE_KEY_MISMATCH", "the stack's key has been changed again, before its history was");
      }),

    listLocks: async (name) => ({
      locks: (await listLocks(location(name))).map(({ key, holder }) => ({ id: key, holder: describeHolder(holder) })),
    }),
    breakLocks: ({ name, ids }) => breakLocks(location(name), ids).then(done),

    async *listHistory({ name, skip, limit }) {
      const entries = (await listHistory(location(name))).reverse().slice(skip, limit > 0 ? skip + limit : undefined);
      const history = await historyOf(name);
      for (const entry of entries) yield await readUpdateRecord(history, entry);
    },
    async *readJournal({ name, version }) {
      for (const entry of await readFinishedJournal(await historyOf(name), version))
        yield { entriesJson: [toMessageJson(entry)] };
    },
    pruneHistory: ({ name, keep }) =>
      withUpdate(location(name), { exists: true }, async (update) => ({
        removed: await pruneHistory(update.location, keep),
      })),
    administer() {
      throw new PurlinError(
        "BACKEND_UNSUPPORTED",
        `${catalog().backend.url} has no users, webhooks, policy groups or runs: those need a server`,
      );
    },
  };

  async function close(): Promise<void> {
    await Promise.all([...updates.values()].map((update) => update.abort()));
    await opened?.backend.store.close?.();
  }
  return { handlers, close };
}

function parseKey(json: string): StateKey | undefined {
  return json ? (JSON.parse(json) as StateKey) : undefined;
}

/** Removes locks, and seals the journal so that a running holder stops at its next write and not its next renewal. */
async function breakLocks(location: StackLocation, ids: readonly string[]): Promise<void> {
  const locks = await listLocks(location);
  const chosen = locks.filter(({ key }) => ids.includes(key));
  if (chosen.length > 0 && chosen.length === locks.length) await sealOpenJournal(location);
  await deleteAll(location.store, chosen);
}
