// The form of an encrypted object: a line of JSON, a line with its SHA-256, and the content under AES-256-GCM.
// The first line is the cipher's associated data. docs/state.md describes the format.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { isPurlinError, PurlinError } from "../error.js";
import type { ErrorCode } from "../error-codes.js";
import { isJsonObject, type JsonObject } from "../json.js";
import type { SecretsProvider } from "./deployment.js";

const FORMAT = 1;
const ALGORITHM = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const CHECKSUM_LENGTH = 64;
/** Far above any version of Pulumi's checkpoint, so that no reader of those takes the header for an empty stack. */
const CHECKPOINT_VERSION = 1000;
/** Either one marks an encrypted object, so that one flipped bit cannot make it look like plaintext. */
const START = '{"purlinEncrypted":';
const SECOND_MARK = `,"version":${CHECKPOINT_VERSION},`;

const UNREADABLE: readonly ErrorCode[] = ["STATE_UNREADABLE", "STATE_ALTERED", "STATE_CUT_OFF", "STATE_NOT_ENCRYPTED"];

export const DATA_KEY_BYTES = 32;

/** The data key of an encrypted stack, as it is stored. */
export interface StateKey {
  readonly provider: SecretsProvider;
  /** The key in base64, encrypted as a secret by `provider`. No two keys have the same. */
  readonly wrapped: string;
}

/** What an object is. It cannot be opened as anything else. */
export interface Binding {
  readonly stack: string;
  readonly kind: string;
  /** Tells it from the stack's other objects of that kind. */
  readonly place: string;
}

export interface EncryptedHeader extends Binding {
  readonly key: StateKey;
  /** What can be known without the key. */
  readonly outline?: JsonObject | undefined;
}

interface Parts {
  readonly header: EncryptedHeader & { readonly nonce: string; readonly bytes: number };
  readonly line: Buffer;
  readonly body: Buffer;
}

/** Whether the error says that stored state is damaged, and not that a key or the store is out of reach. */
export function isUnreadableState(error: unknown): error is PurlinError {
  return isPurlinError(error) && UNREADABLE.includes(error.code);
}

export function isEncrypted(data: Buffer): boolean {
  const start = data.toString("latin1", 0, START.length + 1 + SECOND_MARK.length);
  return start.startsWith(START) || start.slice(START.length + 1) === SECOND_MARK;
}

export function encryptObject(content: Buffer, dataKey: Uint8Array, header: EncryptedHeader): Buffer {
  const { stack, kind, place, key, outline } = header;
  const nonce = randomBytes(NONCE_BYTES);
  const fields = { stack, kind, place, key, outline, nonce: nonce.toString("base64"), bytes: content.length };
  const line = Buffer.from(JSON.stringify({ purlinEncrypted: FORMAT, version: CHECKPOINT_VERSION, ...fields }));
  const cipher = createCipheriv(ALGORITHM, dataKey, nonce).setAAD(line);
  const body = [cipher.update(content), cipher.final(), cipher.getAuthTag()];
  return Buffer.concat([line, Buffer.from(`\n${checksumOf(line)}\n`), ...body]);
}

/** Needs no key, so nothing in the header is authenticated yet. Undefined for plaintext, and for a damaged header. */
export function headerOf(data: Buffer): EncryptedHeader | undefined {
  try {
    return isEncrypted(data) ? split(data, "").header : undefined;
  } catch (error) {
    if (isUnreadableState(error)) return undefined;
    throw error;
  }
}

/** `name` says in errors which object this is. Without `expected`, it may be any object. */
export async function decryptObject(
  data: Buffer,
  name: string,
  expected: Binding | undefined,
  unwrap: (key: StateKey) => Promise<Uint8Array>,
): Promise<Buffer> {
  const { header, line, body } = split(data, name);
  if (body.length < header.bytes + TAG_BYTES) throw cutOff(name);
  if (expected && describe(expected) !== describe(header))
    throw new PurlinError("STATE_ALTERED", `${name} should be ${describe(expected)}, but is ${describe(header)}`);
  const dataKey = await unwrap(header.key);
  try {
    const nonce = Buffer.from(header.nonce, "base64");
    const decipher = createDecipheriv(ALGORITHM, dataKey, nonce, { authTagLength: TAG_BYTES });
    decipher.setAAD(line).setAuthTag(body.subarray(-TAG_BYTES));
    const content = decipher.update(body.subarray(0, -TAG_BYTES));
    decipher.final();
    return content;
  } catch {
    throw altered(name);
  }
}

function split(data: Buffer, name: string): Parts {
  if (!isEncrypted(data)) {
    if (data.length < START.length && START.startsWith(data.toString("latin1"))) throw cutOff(name);
    throw new PurlinError("STATE_NOT_ENCRYPTED", `${name} is in plaintext, but the stack is encrypted`);
  }
  const end = data.indexOf("\n");
  if (end < 0) throw cutOff(name);
  const line = data.subarray(0, end);
  const bodyStart = end + CHECKSUM_LENGTH + 2;
  const [checksum, expected] = [data.toString("latin1", end + 1, bodyStart), `${checksumOf(line)}\n`];
  if (checksum !== expected) throw expected.startsWith(checksum) ? cutOff(name) : altered(name);
  let header: unknown;
  try {
    header = JSON.parse(line.toString());
  } catch {
    throw altered(name);
  }
  if (isJsonObject(header) && typeof header.purlinEncrypted === "number" && header.purlinEncrypted > FORMAT)
    throw new PurlinError("STATE_TOO_NEW", `${name || "the state"} is encrypted in format ${header.purlinEncrypted}`);
  if (!isHeader(header)) throw altered(name);
  return { header, line, body: data.subarray(bodyStart) };
}

function isHeader(value: unknown): value is Parts["header"] {
  if (!isJsonObject(value) || !isJsonObject(value.key) || !isJsonObject(value.key.provider)) return false;
  const texts = [value.stack, value.kind, value.place, value.nonce, value.key.wrapped, value.key.provider.type];
  return texts.every((text) => typeof text === "string") && typeof value.bytes === "number";
}

function describe({ stack, kind, place }: Binding): string {
  return `the ${kind}${place && ` ${JSON.stringify(place)}`} of ${JSON.stringify(stack)}`;
}

function checksumOf(line: Buffer): string {
  return createHash("sha256").update(line).digest("hex");
}

function cutOff(name: string): PurlinError {
  return new PurlinError("STATE_CUT_OFF", `${name} is cut off`);
}

function altered(name: string): PurlinError {
  return new PurlinError("STATE_ALTERED", `${name} has been altered since it was encrypted`);
}
