// Puts the secrets inside an object of the history under another secrets provider.
// Each function takes the object's uncompressed content, and returns undefined if that needs no change.
import { isDeepStrictEqual } from "node:util";
import {
  decryptSecrets,
  encryptSecrets,
  type ExactJson,
  isExactObject,
  isJsonObject,
  isList,
  isPurlinError,
  joinLines,
  type JsonObject,
  mapValues,
  parseExactJson,
  parseJsonBytes,
  type SecretsProvider,
  splitLines,
  type StoredDeployment,
  type StoredJournalEntry,
  stringifyExactJson,
  toJsonBytes,
} from "@purlin/model";
import type { KeyService } from "../encryption/key-service.js";

export interface Rekeying {
  readonly service: KeyService;
  readonly to: SecretsProvider;
}

export async function rekey<T>({ service, to }: Rekeying, from: SecretsProvider | undefined, document: T): Promise<T> {
  if (!from || isDeepStrictEqual(from, to)) return document;
  const plain = await decryptSecrets(document, (texts) => service.decrypt(from, texts));
  return encryptSecrets(plain, (texts) => service.encrypt(to, texts));
}

/** The fields of a checkpoint that say whose it is and which key its secrets are under. */
export function readCheckpointFile(content: Buffer): { file: JsonObject; stack?: unknown; latest?: StoredDeployment } {
  const parsed = parseJsonBytes(content);
  const file = isJsonObject(parsed) ? parsed : {};
  const { stack, latest } = isJsonObject(file.checkpoint) ? file.checkpoint : ({} as JsonObject);
  return { file, stack, ...(isJsonObject(latest) && { latest }) };
}

export async function rekeyCheckpoint(rekeying: Rekeying, content: Buffer): Promise<Buffer | undefined> {
  const { file, latest } = readCheckpointFile(content);
  const from = latest?.secrets_providers;
  if (!from || isDeepStrictEqual(from, rekeying.to)) return undefined;
  const rekeyed = { ...(await rekey(rekeying, from, latest)), secrets_providers: rekeying.to };
  return toJsonBytes({ ...file, checkpoint: { ...(file.checkpoint as JsonObject), latest: rekeyed } });
}

/**
 * An entry is under the key that it names, or else under the last one that an earlier entry named. So a journal may be
 * under two. `attempt` gives undefined for a key that is not at hand, and the entries under the other are still rekeyed.
 */
export async function rekeyJournal(
  rekeying: Rekeying,
  content: Buffer,
  attempt: <T>(work: () => Promise<T>) => Promise<T | undefined>,
): Promise<Buffer | undefined> {
  const { to } = rekeying;
  const runs: { from: SecretsProvider | undefined; entries: StoredJournalEntry[] }[] = [];
  for (const line of splitLines(content)) {
    const entry = parseJsonBytes(line) as unknown as StoredJournalEntry;
    const named = entry.secretsProvider ?? entry.newSnapshot?.secrets_providers;
    if (named ?? runs.length === 0) runs.push({ from: named, entries: [] });
    runs.at(-1)?.entries.push(entry);
  }
  let hasChanged = false;
  for (const run of runs.filter(({ from }) => from && !isDeepStrictEqual(from, to))) {
    const rekeyed = await attempt(() => rekey(rekeying, run.from, run.entries));
    if (!rekeyed) continue;
    hasChanged = true;
    run.entries = rekeyed.map((entry) => ({
      ...entry,
      ...(entry.secretsProvider && { secretsProvider: to }),
      ...(entry.newSnapshot?.secrets_providers && { newSnapshot: { ...entry.newSnapshot, secrets_providers: to } }),
    }));
  }
  return hasChanged ? joinLines(runs.flatMap(({ entries }) => entries.map((entry) => toJsonBytes(entry)))) : undefined;
}

/** The record of an update names no key, so each of `candidates` is tried on it. */
export async function rekeyRecord(
  { service, to }: Rekeying,
  content: Buffer,
  candidates: AsyncIterable<SecretsProvider>,
): Promise<Buffer | undefined> {
  const record = parseExactJson(content.toString());
  if (!isExactObject(record) || !isExactObject(record.config)) return undefined;
  const ciphertexts: string[] = [];
  mapSecure(record.config, (ciphertext) => (ciphertexts.push(ciphertext), ciphertext));
  let failure: unknown;
  try {
    await service.decrypt(to, ciphertexts);
    return undefined;
  } catch (error) {
    if (!isPurlinError(error, "DECRYPT_FAILED")) throw error;
    failure = error;
  }
  const tried = [to];
  for await (const from of candidates) {
    if (tried.some((other) => isDeepStrictEqual(other, from))) continue;
    tried.push(from);
    const plain = await service.decrypt(from, ciphertexts).catch((error: unknown) => {
      if (isPurlinError(error, "CANCELLED")) throw error;
      // The first is the key of its own checkpoint, whose failure says the most.
      if (tried.length === 2) failure = error;
    });
    if (!plain) continue;
    const rekeyed = await service.encrypt(to, plain);
    let next = 0;
    return Buffer.from(
      stringifyExactJson({ ...record, config: mapSecure(record.config, () => rekeyed[next++] ?? "") }),
    );
  }
  throw failure;
}

function mapSecure(value: ExactJson, convert: (ciphertext: string) => string): ExactJson {
  if (isList(value)) return value.map((item) => mapSecure(item, convert));
  if (!isExactObject(value)) return value;
  if (typeof value.secure === "string" && Object.keys(value).length === 1) return { secure: convert(value.secure) };
  return mapValues(value, (item) => mapSecure(item, convert));
}
