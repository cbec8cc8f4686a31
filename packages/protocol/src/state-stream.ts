import type { StoredDeployment, StoredResource } from "@purlin/model";
import type { StateChunk } from "./generated/purlin/v1/backend.js";

const CHUNK_CHARACTERS = 1 << 20;

/** Splits a deployment so that no message grows with the size of the stack. */
export function* toStateChunks(deployment: StoredDeployment): Generator<StateChunk> {
  const { resources, ...header } = deployment;
  let chunk: StateChunk = { headerJson: JSON.stringify(header), resourcesJson: [] };
  let size = 0;
  for (const resource of resources ?? []) {
    if (size >= CHUNK_CHARACTERS) {
      yield chunk;
      chunk = { headerJson: "", resourcesJson: [] };
      size = 0;
    }
    const json = JSON.stringify(resource);
    chunk.resourcesJson.push(json);
    size += json.length;
  }
  yield chunk;
}

export async function fromStateChunks(
  chunks: AsyncIterable<StateChunk> | Iterable<StateChunk>,
): Promise<StoredDeployment> {
  let header: StoredDeployment = {};
  const resources: StoredResource[] = [];
  for await (const { headerJson, resourcesJson } of chunks) {
    if (headerJson !== "") header = JSON.parse(headerJson) as StoredDeployment;
    for (const json of resourcesJson) resources.push(JSON.parse(json) as StoredResource);
  }
  return { ...header, resources };
}
