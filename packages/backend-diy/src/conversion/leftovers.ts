// Finds the copies of a stack's state that lie outside its history.
import { headerOf } from "@purlin/model";
import { decompress } from "../checkpoint/compression.js";
import { listBatches } from "../journal/files.js";
import { readRecord } from "../journal/read.js";
import { isBackupOf, isValidName, ORGANIZATION, stackKeys, type StackKeys } from "../layout.js";
import type { StackLocation } from "../location.js";
import { deleteAll, mapLimited } from "../stores/bulk.js";
import { SCRATCH } from "../stores/file.js";
import type { ObjectInfo } from "../stores/store.js";

/** No write takes this long, so a scratch file of this age is from a process that was killed. */
const ABANDONED_MS = 3_600_000;

export function stampOf(key: string): bigint | undefined {
  const digits = /[.-](\d{19})\D*$/.exec(key)?.[1];
  return digits === undefined ? undefined : BigInt(digits);
}

/** The objects right in a folder. In the legacy layout, a stack's folder may also be that of a project. */
export async function listFolder({ store }: StackLocation, folder: string): Promise<ObjectInfo[]> {
  return (await store.list(folder)).filter(({ key }) => !key.slice(folder.length).includes("/"));
}

export async function listBackups(location: StackLocation): Promise<ObjectInfo[]> {
  const { store, keys } = location;
  const beside = (await store.list(`${keys.checkpoint}.`)).filter(isBackupOf(keys.checkpoint));
  return [...(await listFolder(location, keys.backups)), ...beside];
}

/** Reads the `stack` field of a checkpoint, which has no project in the legacy layout. */
export function keysOfName(name: unknown): StackKeys | undefined {
  const [stack = "", project = ""] = typeof name === "string" ? name.split("/").reverse() : [];
  if (!isValidName(stack) || (project !== "" && !isValidName(project))) return undefined;
  return stackKeys({ organization: ORGANIZATION, project, stack }, project === "");
}

/** A rename leaves the backups under the old name. Those from `until` on are another stack's. */
export async function listFormerBackups(former: StackLocation, until: bigint): Promise<ObjectInfo[]> {
  const backups = await listBackups(former);
  const files = await former.store.list(former.keys.checkpoint);
  const isReused =
    backups.some(({ key }) => (stampOf(key) ?? 0n) > until) ||
    files.some(({ key }) => /^(\.gz|\.zst)?$/.test(key.slice(former.keys.checkpoint.length)));
  return backups.filter(({ key }) => {
    const stamp = stampOf(key);
    return stamp === undefined ? !isReused : stamp < until;
  });
}

/** Deletes what crashes have left of the journals before `epoch`, and of writes to files. All of it is spent. */
export async function removeLeftovers(location: StackLocation, epoch: number): Promise<void> {
  const { store, keys } = location;
  const earlier = (await listBatches(location)).filter((file) => file.epoch < epoch);
  const records = await mapLimited(earlier, ({ key }) => readRecord(location, key));
  const batches = earlier.filter((_, index) => !["seal", "close"].includes(records[index]?.kind ?? ""));
  const bases = (await store.list(keys.journal)).filter(
    ({ key }) => Number(/\/(\d+)-base$/.exec(key)?.[1] ?? Infinity) < epoch,
  );
  await deleteAll(store, [...batches, ...bases, ...(store.staging ? await listScratchFiles(location) : [])]);
}

/** All stacks share the folder, so a recent file goes only if its content is this stack's. */
async function listScratchFiles({ store, keys }: StackLocation): Promise<ObjectInfo[]> {
  const { project, stack } = keys.name;
  const found: ObjectInfo[] = [];
  for (const file of await store.list(`${SCRATCH}/`)) {
    const { data } = (await store.get(file.key)) ?? { data: Buffer.alloc(0) };
    const content = await decompress(data).catch(() => data);
    const isOurs = headerOf(data)?.stack === keys.id || content.includes(`"urn":"urn:pulumi:${stack}::${project}::`);
    if (isOurs || Date.now() - file.modified > ABANDONED_MS) found.push(file);
  }
  return found;
}
