import {
  assertRemovable,
  isJsonObject,
  PurlinError,
  renameStackIn,
  type StateKey,
  type StoredDeployment,
} from "@purlin/model";
import type { StackInfo } from "@purlin/protocol/purlin/v1/backend";

import { copyHistory } from "./history/record.js";
import type { Verdict } from "./journal/records.js";
import { listLocks } from "./lease/acquire.js";
import { isKnownDead } from "./lease/holder.js";
import type { StackLocation } from "./location.js";
import { beginUpdate, type BeginOptions } from "./state/begin.js";
import { readOutline, readStateKey } from "./state/outline.js";
import { commitTogether } from "./state/together.js";
import type { Update } from "./state/update.js";

const SUCCEEDED: Verdict = { result: "succeeded", resourceChanges: {} };

/** Runs `work` under the stack's lock, and publishes what it has staged. */
export async function withUpdate<T>(
  location: StackLocation,
  options: BeginOptions,
  work: (update: Update) => Promise<T> | T,
): Promise<T> {
  const { update } = await beginUpdate(location, options);
  let result: T;
  try {
    result = await work(update);
  } catch (error) {
    await update.end(undefined).catch(() => undefined);
    throw error;
  }
  await update.end(SUCCEEDED);
  return result;
}

export async function describeStack(location: StackLocation): Promise<StackInfo> {
  const [outline, locks, tags] = await Promise.all([readOutline(location), listLocks(location), readTags(location)]);
  const { resourceCount, time = "", provider: secrets } = outline;
  return {
    name: location.keys.name,
    lastUpdate: resourceCount > 0 ? time : "",
    resourceCount,
    updateInProgress: locks.some(({ holder }) => !holder || !isKnownDead(holder)),
    secretsProviderJson: secrets ? JSON.stringify(secrets) : "",
    tags,
  };
}

export function createStack(location: StackLocation, state: StoredDeployment, key?: StateKey): Promise<void> {
  return withUpdate(location, { exists: false, key }, (update) => update.stage(state));
}

export function removeStack(location: StackLocation, force: boolean): Promise<void> {
  return withUpdate(location, { exists: true, allowInvalid: force }, (update) => {
    if (!force) assertRemovable(location.keys.name.stack, update.draft.deployment());
    update.stage(undefined);
  });
}

export async function renameStack(from: StackLocation, to: StackLocation, kind: string): Promise<void> {
  const key = await readStateKey(from);
  return withUpdate(to, { exists: false, kind, key }, (target) =>
    withUpdate(from, { exists: true }, async (source) => {
      if (source.draft.key?.wrapped !== key?.wrapped)
        throw new PurlinError("STACK_LOCKED", "the stack's key has just been changed", {
          hint: "Run the command again.",
        });
      await copyHistory(from, to);
      const state = source.draft.deployment();
      target.stage(kind === "rename" ? renameStackIn(state, to.keys.name) : state);
      source.stage(undefined);
      await commitTogether([target, source]);
    }),
  );
}

export async function readTags({ store, keys, url }: StackLocation): Promise<Record<string, string>> {
  const object = await store.get(keys.tags);
  try {
    const file: unknown = object ? JSON.parse(object.data.toString()) : {};
    return (isJsonObject(file) && isJsonObject(file.tags) ? file.tags : {}) as Record<string, string>;
  } catch {
    throw new PurlinError("STATE_UNREADABLE", `the tags in ${keys.tags} of ${url} are not JSON`, {
      hint: "Correct that file, or delete it.",
    });
  }
}

export async function writeTags({ store, keys }: StackLocation, tags: Readonly<Record<string, string>>): Promise<void> {
  if (Object.keys(tags).length === 0) await store.delete(keys.tags);
  else await store.put(keys.tags, Buffer.from(JSON.stringify({ version: 1, tags })));
}
