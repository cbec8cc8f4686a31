import {
  headerOf,
  isJsonObject,
  isPurlinError,
  isUnreadableState,
  type JsonObject,
  parseExactJson,
  parseJsonBytes,
  PurlinError,
  splitLines,
  type StateKey,
  type StoredDeployment,
  type StoredJournalEntry,
  stringifyExactJson,
} from "@purlin/model";
import type { UpdateRecord } from "@purlin/protocol/purlin/v1/backend";
import { decompress } from "../checkpoint/compression.js";
import { parseCheckpoint } from "../checkpoint/format.js";
import { contentOf } from "../encryption/objects.js";
import type { StackLocation } from "../location.js";
import { withoutMarker } from "../checkpoint/marker.js";
import { deleteAll, putIfAbsent } from "../stores/bulk.js";

export interface HistoryEntry {
  readonly key: string;
  readonly stamp: string;
  readonly version: number;
}

/** Where a stack's history is. If the stack has a key, plaintext there is refused. */
export interface HistoryLocation extends StackLocation {
  readonly stateKey?: StateKey | undefined;
}

const RECORD_NAME = /-(\d+)\.history\.json(\.gz|\.zst)?$/;
const PRUNED_NAME = /\/pruned-(\d+)-(\d+)$/;

export function journalKey({ keys }: StackLocation, stamp: string): string {
  return `${keys.finishedJournals}${stamp}.journal.gz`;
}

/**
 * Oldest first. Pulumi numbers nothing here, so a version is a position. Pruning leaves a note of how many it has
 * removed and up to when, which keeps the later numbers as they were.
 */
export async function listHistory({ store, keys }: StackLocation): Promise<HistoryEntry[]> {
  const [objects, notes] = await Promise.all([store.list(keys.history), store.list(`${keys.finishedJournals}pruned-`)]);
  const [, removed = "0", until = "0"] =
    notes
      .map(({ key }) => PRUNED_NAME.exec(key) ?? [])
      .sort((a, b) => Number(a[1]) - Number(b[1]))
      .at(-1) ?? [];
  return objects
    .flatMap(({ key }) => {
      const stamp = RECORD_NAME.exec(key)?.[1];
      return stamp && BigInt(stamp) > BigInt(until) ? [{ key, stamp }] : [];
    })
    .sort((a, b) => Number(BigInt(a.stamp) - BigInt(b.stamp)))
    .map((entry, index) => ({ ...entry, version: Number(removed) + index + 1 }));
}

export async function readUpdateRecord(
  location: HistoryLocation,
  { key, stamp, version }: HistoryEntry,
): Promise<Partial<UpdateRecord>> {
  const record = await readJson(location, key).catch(async (error: unknown) => {
    if (!(await isUnderRetiredKey(location, key, error))) throw error;
    const time = Number(stamp.slice(0, -9));
    return { kind: "unknown", result: "unknown", message: "Under an earlier key", startTime: time, endTime: time };
  });
  const { config, environment, resourceChanges, ...fields } = isJsonObject(record) ? record : ({} as JsonObject);
  const maps = { environment: environment ?? {}, resourceChanges: resourceChanges ?? {} } as Partial<UpdateRecord>;
  return { ...fields, ...maps, version, configJson: stringifyExactJson(config ?? {}) };
}

export async function readVersion(location: HistoryLocation, version: number): Promise<StoredDeployment> {
  const key = (await findVersion(location, version)).key.replace(".history.json", ".checkpoint.json");
  const content = await readContent(location, key);
  if (!content) throw notFound(`the state of version ${version} is no longer kept`);
  return withoutMarker((await parseCheckpoint(content, key)).deployment);
}

export async function readFinishedJournal(location: HistoryLocation, version: number): Promise<StoredJournalEntry[]> {
  const content = await readContent(location, journalKey(location, (await findVersion(location, version)).stamp));
  if (!content) throw notFound(`version ${version} has no journal, because Pulumi made it`);
  const [, ...lines] = splitLines(await decompress(content));
  return lines.map((line) => parseJsonBytes(line) as unknown as StoredJournalEntry);
}

export async function pruneHistory(location: StackLocation, keep: number): Promise<number> {
  const { store, keys } = location;
  const history = await listHistory(location);
  const old = history.slice(0, Math.max(history.length - keep, 0));
  const last = old.at(-1);
  if (!last) return 0;
  const objects = (
    await Promise.all([keys.history, keys.backups, keys.finishedJournals].map((folder) => store.list(folder)))
  ).flat();
  await putIfAbsent(store, `${keys.finishedJournals}pruned-${last.version}-${last.stamp}`, "{}");
  const isOld = ({ key }: { key: string }): boolean =>
    BigInt(/(\d{19})\D*$/.exec(key)?.[1] ?? `${last.stamp}0`) <= BigInt(last.stamp);
  await deleteAll(store, objects.filter(isOld));
  return old.length;
}

async function findVersion(location: StackLocation, version: number): Promise<HistoryEntry> {
  const history = await listHistory(location);
  const entry = history.find((candidate) => candidate.version === version);
  if (entry) return entry;
  throw notFound(
    `the stack has no version ${version} (it has ${history.length > 0 ? `${history[0]?.version} to ${history.at(-1)?.version}` : "none"})`,
  );
}

/** One record whose key is gone must not hide the others. */
async function isUnderRetiredKey({ store, stateKey }: HistoryLocation, key: string, error: unknown): Promise<boolean> {
  if (!isPurlinError(error) || /^(CANCELLED|STORE_)/.test(error.code) || isUnreadableState(error)) return false;
  const object = await store.get(key);
  const own = object && headerOf(object.data)?.key;
  return own !== undefined && own.wrapped !== stateKey?.wrapped;
}

async function readContent(location: HistoryLocation, key: string): Promise<Buffer | undefined> {
  const object = await location.store.get(key);
  return object && contentOf(location, object, location.stateKey !== undefined);
}

async function readJson(location: HistoryLocation, key: string): Promise<unknown> {
  const content = await readContent(location, key);
  try {
    return content && parseExactJson((await decompress(content)).toString());
  } catch {
    throw new PurlinError("STATE_UNREADABLE", `the history record ${key} of ${location.url} cannot be read`, {
      hint: "Delete that file.",
    });
  }
}

function notFound(message: string): PurlinError {
  return new PurlinError("VERSION_NOT_FOUND", message, { hint: "`purlin stack history` lists the versions." });
}
