// The JSON form that values have in state, in the journal and in events.
import { isJsonObject, isList, type Json, type JsonObject, mapValues } from "../json.js";
import {
  decodeSigned,
  encodeSigned,
  malformedValue,
  SIGNATURE_KEY,
  SIGNATURES,
  UNKNOWN_SENTINELS,
} from "./signatures.js";
import { checkValueDepth, isSpecialValue, type PropertyMap, type PropertyValue, Secret, Unknown } from "./value.js";

/** Secrets come out under `plaintext`. Pass the result through `encryptSecrets` or `maskSecrets` before it leaves. */
export function toStoredValue(value: PropertyValue): Json {
  if (typeof value === "number" && !Number.isFinite(value)) return encodeFloat(value);
  if (typeof value !== "object" || value === null) return value;
  if (isList(value)) return value.map(toStoredValue);
  if (!isSpecialValue(value)) return toStoredProperties(value);
  switch (value.kind) {
    case "secret":
      return { [SIGNATURE_KEY]: SIGNATURES.secret, plaintext: JSON.stringify(toStoredValue(value.value)) };
    case "unknown":
      return UNKNOWN_SENTINELS.string;
    case "output":
      return toStoredValue(value.lowered());
    default:
      return encodeSigned(value);
  }
}

export function toStoredProperties(properties: PropertyMap): JsonObject {
  return mapValues(properties, toStoredValue);
}

/** Secrets must have been through `decryptSecrets`. */
export function fromStoredValue(stored: Json): PropertyValue {
  return decode(stored, 0, false);
}

export function fromStoredProperties(stored: JsonObject): PropertyMap {
  return mapValues(stored, (value) => decode(value, 1, false));
}

export function isStoredSecret(value: unknown): value is JsonObject {
  return isJsonObject(value) && value[SIGNATURE_KEY] === SIGNATURES.secret;
}

function decode(stored: Json, depth: number, withinSecret: boolean): PropertyValue {
  checkValueDepth(depth);
  if (stored === UNKNOWN_SENTINELS.string) return new Unknown();
  if (typeof stored !== "object" || stored === null) return stored;
  if (isList(stored)) return stored.map((item) => decode(item, depth + 1, withinSecret));
  switch (stored[SIGNATURE_KEY]) {
    case undefined:
      return mapValues(stored, (item) => decode(item, depth + 1, withinSecret));
    case SIGNATURES.secret:
      // Pulumi leaves a secret inside another one unencrypted, yet still calls the field `ciphertext`.
      return new Secret(
        decode(parsePlaintext(stored.plaintext ?? (withinSecret ? stored.ciphertext : null)), depth + 1, true),
      );
    case SIGNATURES.float:
      return decodeFloat(stored.value);
    default:
      return decodeSigned(stored, depth);
  }
}

function parsePlaintext(plaintext: Json | undefined): Json {
  if (typeof plaintext !== "string") throw malformedValue("a secret has no plaintext");
  try {
    return JSON.parse(plaintext) as Json;
  } catch {
    // The parser's own message would quote the secret.
    throw malformedValue("the plaintext of a secret is not JSON");
  }
}

function encodeFloat(value: number): JsonObject {
  const bits = Buffer.alloc(8);
  bits.writeDoubleBE(value);
  return { [SIGNATURE_KEY]: SIGNATURES.float, value: bits.toString("hex") };
}

function decodeFloat(hex: Json | undefined): number {
  if (typeof hex !== "string" || !/^[0-9a-f]{16}$/i.test(hex)) throw malformedValue("a float is not 16 hex digits");
  return Buffer.from(hex, "hex").readDoubleBE();
}
