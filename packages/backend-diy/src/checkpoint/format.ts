import {
  createManifest,
  isJsonObject,
  type JsonObject,
  messageOf,
  parseJsonBytes,
  PurlinError,
  readVersioned,
  type StoredDeployment,
  toJsonBytes,
  versionOf,
} from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { decompress } from "./compression.js";

export interface ParsedCheckpoint {
  readonly deployment: StoredDeployment;
  /** The rest of the file, kept for fields that we do not know. */
  readonly envelope: JsonObject;
}

export async function parseCheckpoint(data: Buffer, location: string): Promise<ParsedCheckpoint> {
  let file: unknown;
  try {
    file = parseJsonBytes(await decompress(data));
  } catch (error) {
    // The parser's message quotes the state.
    throw unreadable(location, error instanceof SyntaxError ? "it is cut off, or is not JSON" : messageOf(error));
  }
  if (!isJsonObject(file)) throw unreadable(location, "it is not a checkpoint");
  // Version 1 had no envelope.
  const envelope = file.version === undefined ? { version: 1, checkpoint: file } : file;
  const { checkpoint } = envelope;
  if (!isJsonObject(checkpoint) || (checkpoint.stack === undefined && checkpoint.latest === undefined)) {
    throw unreadable(location, "it is not a checkpoint");
  }
  const { latest, ...rest } = checkpoint;
  return { deployment: readVersioned(envelope, latest ?? {}, location), envelope: { ...envelope, checkpoint: rest } };
}

export function formatCheckpoint(
  name: StackName,
  deployment: StoredDeployment,
  envelope: JsonObject,
  hasByteStrings: boolean,
): Buffer {
  const { version, features, checkpoint, ...unknown } = envelope;
  const latest = { ...deployment, manifest: { ...deployment.manifest, ...createManifest(new Date()) } };
  const stack = name.project ? `${name.organization}/${name.project}/${name.stack}` : name.stack;
  const hadByteStrings = Array.isArray(features) && features.includes("byteString");
  const file = {
    ...versionOf(deployment, hasByteStrings || hadByteStrings),
    ...unknown,
    checkpoint: { ...(isJsonObject(checkpoint) && checkpoint), stack, latest },
  };
  return toJsonBytes(file, 0, "\n");
}

function unreadable(location: string, problem: string): PurlinError {
  return new PurlinError("STATE_UNREADABLE", `the state in ${location} cannot be read: ${problem}`, {
    hint: "Earlier versions are in the .bak file beside it, and in `purlin stack export --version N`. Bring one back with `purlin stack import --force`.",
  });
}
