// Each function takes any JSON that holds stored values: one value, a resource, a journal entry or a deployment.
import { getOwn, isJsonObject, isList, type Json, type JsonObject, mapValues } from "../json.js";
import { malformedValue, SIGNATURE_KEY, SIGNATURES } from "./signatures.js";
import { isStoredSecret } from "./stored.js";
import { checkValueDepth } from "./value.js";

/** Encrypts or decrypts many texts at once, and keeps their order. */
export type BatchCipher = (texts: readonly string[]) => Promise<readonly string[]>;

export const MASKED_SECRET = "[secret]";

const MASK: JsonObject = { [SIGNATURE_KEY]: SIGNATURES.secret, ciphertext: MASKED_SECRET };

/** A document puts a few levels of its own around the values. */
const DOCUMENT_DEPTH = 8;

/** Encrypts every secret that is in plain. `encrypt` is called once, or not at all when nothing needs it. */
export function encryptSecrets<T>(document: T, encrypt: BatchCipher): Promise<T> {
  return convertSecrets(document, "plaintext", "ciphertext", encrypt);
}

/** Decrypts every secret that is encrypted. `decrypt` is called once, or not at all when nothing needs it. */
export function decryptSecrets<T>(document: T, decrypt: BatchCipher): Promise<T> {
  return convertSecrets(document, "ciphertext", "plaintext", decrypt);
}

export function maskSecrets<T>(document: T): T {
  return replaceSecrets(document, () => MASK) as T;
}

/** Masks each part of `value` that is a secret in `other`, since it may be the same text, or the one before it. */
export function maskLike<T extends Json | undefined>(value: T, other: Json | undefined): T {
  if (value === undefined || typeof other !== "object" || other === null) return value;
  if (!isStoredSecret(other)) {
    if (isList(value) && isList(other))
      return (value as readonly Json[]).map((item, index) => maskLike(item, other[index])) as Json as T;
    if (isJsonObject(value) && isJsonObject(other))
      return mapValues(value, (item, key) => maskLike(item, getOwn(other, key))) as Json as T;
    if (findStoredSecrets(other).length === 0) return value;
  }
  return MASK as Json as T;
}

export function findStoredSecrets(document: unknown): JsonObject[] {
  const found: JsonObject[] = [];
  const visit = (node: unknown, depth: number): void => {
    if (typeof node !== "object" || node === null) return;
    checkValueDepth(depth);
    if (isStoredSecret(node)) found.push(node);
    else for (const child of Object.values(node)) visit(child, depth + 1);
  };
  visit(document, -DOCUMENT_DEPTH);
  return found;
}

async function convertSecrets<T>(document: T, from: string, to: string, cipher: BatchCipher): Promise<T> {
  const secrets = findStoredSecrets(document).filter(
    (secret) => secret[from] !== undefined || secret[to] === undefined,
  );
  if (secrets.length === 0) return document;
  const texts = await cipher(secrets.map((secret) => textOf(secret, from)));
  const converted = new Map(
    secrets.map((secret, index) => [secret, { [SIGNATURE_KEY]: SIGNATURES.secret, [to]: texts[index] }]),
  );
  return replaceSecrets(document, (secret) => converted.get(secret) ?? secret) as T;
}

function textOf(secret: JsonObject, field: string): string {
  const text = secret[field];
  if (typeof text !== "string") throw malformedValue("a secret has neither a ciphertext nor a plaintext");
  return text;
}

function replaceSecrets(node: unknown, replace: (secret: JsonObject) => unknown): unknown {
  if (isStoredSecret(node)) return replace(node);
  if (isList(node)) return (node as unknown[]).map((item) => replaceSecrets(item, replace));
  return isJsonObject(node) ? mapValues(node, (item) => replaceSecrets(item, replace)) : node;
}
