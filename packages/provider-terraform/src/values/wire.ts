// Encodes and decodes values in the protocol's MessagePack.
import { decode, encode, ExtData } from "@msgpack/msgpack";
import { checkValueDepth, getOwn, type Json, MAX_VALUE_DEPTH, PurlinError, Unknown } from "@purlin/model";
import type { DynamicValue } from "@purlin/protocol/terraform/messages";
import { parseType, type Type } from "../schema/types.js";
import { mapParts, numberFrom, openDynamic, recordOf, typeAt, UNKNOWN, type Value } from "./value.js";

const UNKNOWN_EXTENSION = new ExtData(0, Uint8Array.of(0));
/**
 * The decoder refuses the key `__proto__`, which a user may choose, so each key gets this prefix while it is decoded.
 */
const KEY_PREFIX = ".";
const keyDecoder = {
  canBeCached: (): boolean => true,
  decode: (bytes: Uint8Array, start: number, length: number): string =>
    KEY_PREFIX + Buffer.from(bytes.buffer, bytes.byteOffset + start, length).toString(),
};

export function encodeValue(type: Type, value: Value): DynamicValue {
  const bytes = encode(pack(type, value), { maxDepth: 2 * MAX_VALUE_DEPTH });
  return { msgpack: Buffer.from(bytes), json: Buffer.alloc(0) };
}

export function decodeValue(type: Type, wire: DynamicValue | undefined): Value {
  if (wire?.msgpack.length) return unpack(type, decode(wire.msgpack, { useBigInt64: true, keyDecoder }), KEY_PREFIX, 0);
  return wire?.json.length ? unpack(type, JSON.parse(Buffer.from(wire.json).toString()), "", 0) : null;
}

function pack(type: Type, value: Value): unknown {
  if (value instanceof Unknown) return UNKNOWN_EXTENSION;
  if (value === null) return null;
  // Send a fraction as text. Terraform parses 0.1 to 512 bits, which differs from the double 0.1.
  if (typeof value === "number") return Number.isSafeInteger(value) ? value : String(value);
  if (type.kind !== "dynamic") return mapParts(type, value, pack);
  const inner = openDynamic(value);
  return [Buffer.from(JSON.stringify(inner.notation)), pack(inner.type, inner.value)];
}

function unpack(type: Type, raw: unknown, prefix: string, depth: number): Value {
  checkValueDepth(depth);
  if (raw === null || raw === undefined) return null;
  // Every extension is an unknown value. Any type other than 0 adds refinements, which are ignored.
  if (raw instanceof ExtData) return UNKNOWN;
  const part = (partType: Type | undefined, item: unknown): Value =>
    partType ? unpack(partType, item, prefix, depth + 1) : mismatch(type);
  const record = typeof raw === "object" && !Array.isArray(raw) ? (raw as Record<string, unknown>) : undefined;
  switch (type.kind) {
    case "string":
      return typeof raw === "string" ? raw : mismatch(type);
    case "bool":
      return typeof raw === "boolean" ? raw : mismatch(type);
    case "number":
      if (typeof raw === "number") return raw;
      return typeof raw === "bigint" || typeof raw === "string" ? numberFrom(String(raw)) : mismatch(type);
    case "list":
    case "set":
    case "tuple":
      return Array.isArray(raw) ? raw.map((item, index) => part(typeAt(type, index), item)) : mismatch(type);
    case "map":
      return Object.fromEntries(
        Object.entries(record ?? mismatch(type)).map(([key, item]) => [
          key.slice(prefix.length),
          part(type.element, item),
        ]),
      );
    case "object":
      return recordOf(type.fields, (field) => part(field.type, getOwn(record ?? mismatch(type), prefix + field.name)));
    case "dynamic": {
      const pair = Array.isArray(raw) ? (raw as [Uint8Array, unknown]) : undefined;
      const notation = (pair ? JSON.parse(Buffer.from(pair[0]).toString()) : record?.type) as Json;
      const value = part(parseType(notation, true), pair ? pair[1] : record?.value);
      return value === null || value instanceof Unknown ? value : { type: notation, value };
    }
  }
}

function mismatch({ kind }: Type): never {
  throw new PurlinError("PROVIDER_BAD_REPLY", `the provider sent something else where its schema has a ${kind}`);
}
