import { EntryKind, headerOf, isEncrypted, jsonLinePieces, parseExactJson, stringifyExactJson } from "@purlin/model";
import { compress, gzipPieces, type Suffix } from "../checkpoint/compression.js";
import type { Checkpoint } from "../checkpoint/find.js";
import { formatCheckpoint } from "../checkpoint/format.js";
import { contentOf, encryptFor } from "../encryption/objects.js";
import { JOURNAL_VERSION, type UpdateInfo, type Verdict } from "../journal/records.js";
import { isSwitchedOn, type StackLocation } from "../location.js";
import { type Draft, writeEntry } from "../journal/draft.js";
import { deleteAll, mapLimited, putIfAbsent } from "../stores/bulk.js";
import type { ObjectInfo } from "../stores/store.js";
import { journalKey } from "./versions.js";

export interface FinishedUpdate {
  readonly update: UpdateInfo;
  readonly verdict: Verdict;
  readonly checkpoint: Checkpoint;
  readonly draft: Draft;
}

/** Every file is named after the update and written only if absent, so whoever finishes it may repeat this. */
export async function recordUpdate(
  location: StackLocation,
  { update, verdict, checkpoint, draft }: FinishedUpdate,
): Promise<void> {
  const { store, keys, env } = location;
  const { stamp, exactConfig, ...info } = update;
  const { stack } = keys.name;
  const suffix = checkpoint.key.slice(keys.checkpoint.length) as Suffix;
  const content = await contentOf(location, checkpoint, false);
  const write = async (key: string, data: Buffer): Promise<boolean> =>
    putIfAbsent(store, key, await encryptFor(location, draft.key, { key, data }));
  const lines = [{ purlinJournal: JOURNAL_VERSION }, writeEntry(draft.base ?? {}), ...draft.entries];
  const files: [string, Buffer][] = [
    [`${keys.history}${stack}-${stamp}.checkpoint.json${suffix}`, content],
    [journalKey(location, stamp), await gzipPieces(jsonLinePieces(lines))],
  ];
  if (!isSwitchedOn(env, "DISABLE_CHECKPOINT_BACKUPS"))
    files.push([`${keys.backups}${stack}.${stamp}.json${suffix}`, content]);
  if (isSwitchedOn(env, "RETAIN_CHECKPOINTS")) files.push([`${checkpoint.key}.${stamp}`, content]);
  // The state before an edit by hand is kept whatever the switches say.
  if (draft.base && draft.entries.some(({ kind }) => kind === EntryKind.write)) {
    files.push([
      `${keys.backups}${stack}.${BigInt(stamp) - 1n}.json`,
      formatCheckpoint(keys.name, draft.base, draft.envelope, false),
    ]);
  }
  await mapLimited(files, ([key, data]) => write(key, data));

  const record = {
    ...info,
    ...(exactConfig && { config: parseExactJson(exactConfig) }),
    ...verdict,
    version: 0,
    startTime: Number(stamp.slice(0, -9)),
    endTime: Math.floor(Date.now() / 1000),
  };
  await write(
    `${keys.history}${stack}-${stamp}.history.json${suffix}`,
    await compress(Buffer.from(stringifyExactJson(record)), suffix),
  );
}

/** Lists a stack's history and tags, and gives the function that deletes them. Backups stay, as they do with Pulumi. */
export async function removeHistory(location: StackLocation): Promise<() => Promise<void>> {
  const objects = await listHistoryObjects(location);
  const tags = await location.store.get(location.keys.tags);
  return async () => {
    await deleteAll(location.store, objects);
    if (tags) await location.store.delete(tags.key, tags.version);
  };
}

/** For a rename. It replaces whatever an earlier attempt has left under the new name. */
export async function copyHistory(from: StackLocation, to: StackLocation): Promise<void> {
  await (
    await removeHistory(to)
  )();
  const rename = (key: string): string => {
    if (key === from.keys.tags) return to.keys.tags;
    if (key.startsWith(from.keys.finishedJournals))
      return to.keys.finishedJournals + key.slice(from.keys.finishedJournals.length);
    return `${to.keys.history}${to.keys.name.stack}${key.slice(key.lastIndexOf("-"))}`;
  };
  await mapLimited([...(await listHistoryObjects(from)), { key: from.keys.tags }], async ({ key }) => {
    const object = await from.store.get(key);
    if (!object) return;
    const copy = { key: rename(key), data: object.data };
    // An encrypted object is bound to its name, so it is encrypted again, under the key that it has.
    if (isEncrypted(object.data))
      copy.data = await encryptFor(to, headerOf(object.data)?.key, {
        ...copy,
        data: await contentOf(from, object, true),
      });
    await putIfAbsent(to.store, copy.key, copy.data);
  });
}

async function listHistoryObjects({ store, keys }: StackLocation): Promise<ObjectInfo[]> {
  // In the legacy layout, the folder of a stack may also be that of a project with its name.
  const history = (await store.list(keys.history)).filter(({ key }) => !key.slice(keys.history.length).includes("/"));
  return [...history, ...(await store.list(keys.finishedJournals))];
}
