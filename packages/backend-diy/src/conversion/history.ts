// Brings a stack's history and backups under its present key, or into plaintext. Each object names its own key and is
// replaced in one write, so any of them opens after a crash, and a second run does what is left.
import { isDeepStrictEqual } from "node:util";
import { headerOf, isPurlinError, type SecretsProvider, type StateKey } from "@purlin/model";
import type { ConvertHistoryResponse, UnconvertedObject } from "@purlin/protocol/purlin/v1/backend";
import { compress, compressionOf, decompress } from "../checkpoint/compression.js";
import { contentOf, encryptFor, KeyNeeded } from "../encryption/objects.js";
import { decodeRecord, encodeRecord, outlineOf } from "../journal/records.js";
import type { StackLocation } from "../location.js";
import type { Update } from "../state/update.js";
import { mapLimited } from "../stores/bulk.js";
import { Conflict, type ObjectInfo } from "../stores/store.js";
import { keysOfName, listBackups, listFolder, listFormerBackups, removeLeftovers, stampOf } from "./leftovers.js";
import { readCheckpointFile, rekey, rekeyCheckpoint, type Rekeying, rekeyJournal, rekeyRecord } from "./secrets.js";

/** Gives new content for an object's uncompressed content, if it needs any. `key` is the one that it was under. */
type Rewrite = (content: Buffer, key: StateKey | undefined) => Promise<Buffer | undefined> | undefined;

/** Each may be as large as the state. */
const OBJECTS_AT_ONCE = 4;
const RECORD = /\.history(\.json(\.gz|\.zst)?)$/;

/** With `withSecrets`, the secrets inside the objects also come under the state's secrets provider. */
export async function convertHistory(update: Update, withSecrets: boolean): Promise<ConvertHistoryResponse> {
  const { location, draft } = update;
  const { keys, keyService: service } = location;
  if (!service) throw new KeyNeeded(location);
  const to = draft.deployment().secrets_providers;
  const current = to && { service, to };
  const rekeying = withSecrets ? current : undefined;
  const converter = new Converter(update);
  const history = await listFolder(location, keys.history);
  const records = history.filter(({ key }) => RECORD.test(key));

  const versions = history.filter(({ key }) => !RECORD.test(key));
  const providers = new Map<string, Promise<SecretsProvider | undefined>>();
  /** A run that was cut off may have put a record under the key of a later checkpoint, and not yet its own checkpoint. */
  async function* keysFor(record: string): AsyncIterable<SecretsProvider> {
    for (const key of [checkpointOf(record), ...versions.map((version) => version.key).reverse()]) {
      if (!providers.has(key))
        providers.set(
          key,
          converter.unlessStuck(key, () => providerOf(location, key)),
        );
      const provider = await providers.get(key);
      if (provider) yield provider;
    }
  }

  // The records go first, since only the checkpoints say which key the secrets of a record are under.
  await converter.convertAll(location, records, (key) => (content) => {
    return rekeying && rekeyRecord(rekeying, content, keysFor(key));
  });
  const stillNeeded = new Set(converter.unconverted.map(({ key }) => checkpointOf(key)));
  const names = new Map<string, unknown>();
  await converter.convertAll(location, versions, (key) => (content) => {
    names.set(key, nameIn(content));
    return rekeying && !stillNeeded.has(key) ? rekeyCheckpoint(rekeying, content) : undefined;
  });
  const journals = (await listFolder(location, keys.finishedJournals)).filter(({ key }) => key.endsWith(".journal.gz"));
  await converter.convertAll(location, journals, (key) => (content) => {
    return rekeying && rekeyJournal(rekeying, content, (work) => converter.unlessStuck(key, work));
  });
  const backups = (): Rewrite => (content) => rekeying && rekeyCheckpoint(rekeying, content);
  await converter.convertAll(location, await listBackups(location), backups);
  for (const [former, until] of formerNames(location, names))
    await converter.convertAll(former, await listFormerBackups(former, until), backups);
  // A late outcome becomes part of the state, so its secrets always have to be under the state's key.
  await converter.convertAll(location, await listFolder(location, keys.late), (key) => (content, under) => {
    return current && rekeyLateOutcome(current, under?.provider, key, content);
  });
  await update.verifyLease();
  await removeLeftovers(location, update.epoch);
  return { converted: converter.converted, unconverted: converter.unconverted };
}

class Converter {
  converted = 0;
  readonly unconverted: UnconvertedObject[] = [];

  constructor(readonly update: Update) {}

  async convertAll(location: StackLocation, objects: ObjectInfo[], rewriteOf: (key: string) => Rewrite): Promise<void> {
    const errors: unknown[] = [];
    // No write may be under way once the lock is freed, so a failure waits for the others.
    const convert = async ({ key }: ObjectInfo): Promise<void> => {
      if (errors.length === 0)
        await this.#convert(location, key, rewriteOf(key)).catch((error: unknown) => errors.push(error));
    };
    await mapLimited(objects, convert, OBJECTS_AT_ONCE);
    if (errors.length > 0) throw errors[0];
  }

  async #convert(location: StackLocation, key: string, rewrite: Rewrite): Promise<void> {
    const object = await location.store.get(key);
    const content = object && (await this.unlessStuck(key, () => contentOf(location, object, false)));
    if (!object || !content) return;
    const [under, target] = [headerOf(object.data)?.key, this.update.draft.key];
    // Content that cannot be rewritten is still encrypted or decrypted as a whole.
    const rewritten = await this.unlessStuck(key, async () => {
      const text = await rewrite(await decompress(content), under);
      return text && compress(text, compressionOf(content));
    });
    if (!rewritten && isDeepStrictEqual(under, target)) return;
    const record = key.startsWith(location.keys.late) ? decodeRecord(content, key) : undefined;
    const data = await encryptFor(location, target, { key, data: rewritten ?? content }, record && outlineOf(record));
    await this.update.verifyLease();
    try {
      await location.store.put(key, data, object.version);
      this.converted++;
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      this.unconverted.push({ key, reason: "someone else changed it meanwhile" });
    }
  }

  /** An object that is damaged, or under a key that is not at hand, must not keep the others from being converted. */
  async unlessStuck<T>(key: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (isPurlinError(error) && ["CANCELLED", "STORE_FAILED", "STORE_DENIED"].includes(error.code)) throw error;
      // A parser's message quotes the content.
      if (!this.unconverted.some((object) => object.key === key))
        this.unconverted.push({ key, reason: isPurlinError(error) ? error.message : "its content is damaged" });
      return undefined;
    }
  }
}

function checkpointOf(record: string): string {
  return record.replace(RECORD, ".checkpoint$1");
}

async function providerOf(location: StackLocation, key: string): Promise<SecretsProvider | undefined> {
  const object = await location.store.get(key);
  if (!object) return undefined;
  return readCheckpointFile(await decompress(await contentOf(location, object, false))).latest?.secrets_providers;
}

function nameIn(content: Buffer): unknown {
  try {
    return readCheckpointFile(content).stack;
  } catch {
    return undefined;
  }
}

/** The names that the stack had in its history, each with the time of the update that followed its last under that name. */
function formerNames(location: StackLocation, names: ReadonlyMap<string, unknown>): [StackLocation, bigint][] {
  const versions = [...names]
    .map(([key, name]) => ({ stamp: stampOf(key) ?? 0n, keys: keysOfName(name) }))
    .sort((a, b) => Number(a.stamp - b.stamp));
  const found = new Map<string, [StackLocation, bigint]>();
  for (const [index, { keys }] of versions.entries()) {
    const next = versions[index + 1];
    if (keys && next && keys.id !== location.keys.id) found.set(keys.id, [{ ...location, keys }, next.stamp]);
  }
  return [...found.values()];
}

async function rekeyLateOutcome(
  rekeying: Rekeying,
  from: SecretsProvider | undefined,
  key: string,
  content: Buffer,
): Promise<Buffer | undefined> {
  const record = decodeRecord(content, key);
  const rekeyed = record && (await rekey(rekeying, from, record));
  return rekeyed && rekeyed !== record ? encodeRecord(rekeyed, "") : undefined;
}
