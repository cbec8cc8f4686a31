// Encrypts and decrypts a stack's objects. Each is bound to where it is kept, so it cannot stand in for another.
import { isDeepStrictEqual } from "node:util";
import {
  type Binding,
  decryptObject,
  encryptObject,
  isEncrypted,
  isPurlinError,
  type JsonObject,
  PurlinError,
  type StateKey,
} from "@purlin/model";
import type { StackKeys } from "../layout.js";
import type { StackLocation } from "../location.js";

/** The key of an encrypted stack, and the hash of the checkpoint that its last update left. */
export interface Encryption {
  readonly key: StateKey;
  readonly hash: string | null;
}

interface Content {
  readonly key: string;
  readonly data: Buffer;
}

/** The location has no key service, and the object is encrypted. */
export class KeyNeeded extends PurlinError {
  constructor({ keys }: StackLocation) {
    super("INVALID_REQUEST", `the state of ${keys.id} is encrypted, and the backend was opened without keys`);
  }
}

/** Without a key, the data stays as it is. */
export async function encryptFor(
  location: StackLocation,
  key: StateKey | undefined,
  object: Content,
  outline?: JsonObject,
): Promise<Buffer> {
  if (!key) return object.data;
  const header = { ...bindingOf(location.keys, object.key), key, outline };
  return encryptObject(object.data, await unwrap(location, key), header);
}

/** Opens an object under whichever key it names. Plaintext is refused only if `mustBeEncrypted`. */
export async function contentOf(location: StackLocation, object: Content, mustBeEncrypted: boolean): Promise<Buffer> {
  if (!mustBeEncrypted && !isEncrypted(object.data)) return object.data;
  return decrypt(location, object, (key) => unwrap(location, key));
}

/** Opens an object that has to be under this very key. */
export function contentUnder(location: StackLocation, expected: StateKey, object: Content): Promise<Buffer> {
  return decrypt(location, object, (key) => {
    if (isDeepStrictEqual(key, expected)) return unwrap(location, key);
    throw new PurlinError("STATE_ALTERED", `${object.key} of ${location.url} is under another key than the stack`);
  });
}

function decrypt(
  { keys, url }: StackLocation,
  { key, data }: Content,
  unwrapKey: (key: StateKey) => Promise<Uint8Array>,
): Promise<Buffer> {
  return decryptObject(data, `${key} of ${url}`, bindingOf(keys, key), unwrapKey);
}

export async function unwrap(location: StackLocation, key: StateKey): Promise<Uint8Array> {
  if (!location.keyService) throw new KeyNeeded(location);
  return location.keyService.unwrap(key).catch((error: unknown) => {
    if (!isPurlinError(error) || error.code === "CANCELLED") throw error;
    const message = `the encrypted state of ${location.keys.id} cannot be opened: ${error.message}`;
    throw new PurlinError(error.code, message, { hint: error.hint, cause: error });
  });
}

/** The `.bak` file and a journal's base are copies of the checkpoint. Its place is held by its hash, in the journal. */
function bindingOf(keys: StackKeys, key: string): Binding {
  const folders = {
    history: keys.history,
    "finished journal": keys.finishedJournals,
    backup: keys.backups,
    journal: keys.journal,
    "late outcome": keys.late,
  };
  const [kind, folder] = Object.entries(folders).find(([, folder]) => key.startsWith(folder)) ?? [];
  if (kind && folder && !(kind === "journal" && key.endsWith("-base")))
    return { stack: keys.id, kind, place: key.slice(folder.length) };
  const stamp = /\.(\d{19})$/.exec(key)?.[1];
  return { stack: keys.id, kind: stamp ? "backup" : "checkpoint", place: stamp ?? "" };
}
