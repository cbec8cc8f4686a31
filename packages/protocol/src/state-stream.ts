import {
  type Json,
  messageOf,
  parseSharedJson,
  type PendingOperation,
  PurlinError,
  type StoredDeployment,
  type StoredResource,
} from "@purlin/model";
import type { StateChunk } from "./generated/purlin/v1/backend.js";
import { MAX_MESSAGE_BYTES } from "./rpc/channel.js";

const CHUNK_CHARACTERS = 1 << 20;

/** Splits a deployment so that no message grows with the size of the stack. */
export function* toStateChunks(deployment: StoredDeployment): Generator<StateChunk> {
  const { resources, pending_operations: pending, ...header } = deployment;
  let chunk: StateChunk = { headerJson: JSON.stringify(header), resourcesJson: [], pendingOperationsJson: [] };
  let size = 0;
  const lists = [
    ["resourcesJson", resources ?? []],
    ["pendingOperationsJson", pending ?? []],
  ] as const;
  for (const [field, items] of lists) {
    for (const item of items) {
      if (size >= CHUNK_CHARACTERS) {
        yield chunk;
        chunk = { headerJson: "", resourcesJson: [], pendingOperationsJson: [] };
        size = 0;
      }
      const json = toMessageJson(item);
      chunk[field].push(json);
      size += json.length;
    }
  }
  yield chunk;
}

export async function fromStateChunks(
  chunks: AsyncIterable<StateChunk> | Iterable<StateChunk>,
): Promise<StoredDeployment> {
  let header: StoredDeployment = {};
  const resources: StoredResource[] = [];
  const pending: PendingOperation<Json>[] = [];
  for await (const { headerJson, resourcesJson, pendingOperationsJson } of chunks) {
    if (headerJson !== "") header = JSON.parse(headerJson) as StoredDeployment;
    for (const json of resourcesJson) resources.push(parseSharedJson(json) as StoredResource);
    for (const json of pendingOperationsJson) pending.push(parseSharedJson(json) as PendingOperation<Json>);
  }
  return { ...header, resources, ...(pending.length > 0 && { pending_operations: pending }) };
}

/** The JSON of one resource or one journal entry, which has to fit into one message. */
export function toMessageJson(value: object, replacer?: (key: string, value: unknown) => unknown): string {
  let json: string | undefined;
  try {
    json = JSON.stringify(value, replacer);
  } catch (error) {
    if (!messageOf(error).includes("Invalid string length")) throw error;
  }
  if (json !== undefined && json.length < MAX_MESSAGE_BYTES - 2 * CHUNK_CHARACTERS) return json;
  const limit = `${MAX_MESSAGE_BYTES / 1024 ** 2} MiB`;
  throw new PurlinError("STATE_TOO_LARGE", `one resource or journal entry has more than the limit of ${limit}`);
}
