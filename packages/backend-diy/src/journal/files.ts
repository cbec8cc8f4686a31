import type { StackLocation } from "../location.js";

export interface BatchFile {
  readonly key: string;
  /** Counts a stack's updates, and goes on counting after its removal. */
  readonly epoch: number;
  readonly batch: number;
}

const FILE_NAME = /^(\d+)-(\d+)$/;

export function batchKey({ keys }: StackLocation, epoch: number, batch: number): string {
  return `${keys.journal}${String(epoch).padStart(8, "0")}-${String(batch).padStart(8, "0")}`;
}

/** A copy of the base, for when the update has overwritten that checkpoint. */
export function baseKey({ keys }: StackLocation, epoch: number): string {
  return `${keys.journal}${String(epoch).padStart(8, "0")}-base`;
}

/** Lists the batches of all epochs, oldest first. */
export async function listBatches({ store, keys }: StackLocation): Promise<BatchFile[]> {
  const files = (await store.list(keys.journal)).flatMap(({ key }) => {
    const [, epoch, batch] = FILE_NAME.exec(key.slice(keys.journal.length)) ?? [];
    return epoch ? [{ key, epoch: Number(epoch), batch: Number(batch) }] : [];
  });
  return files.sort((a, b) => a.epoch - b.epoch || a.batch - b.batch);
}
