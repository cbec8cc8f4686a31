// Stands in for ts-proto's google.protobuf.Struct and Value, in the shape that the generated stubs call. It goes
// straight between bytes and plain objects, keeps the key `__proto__`, and nests as deep as property values may.
import type { BinaryReader, BinaryWriter } from "@bufbuild/protobuf/wire";
import { checkValueDepth, isList, type Json, type JsonObject, setOwn, shareText } from "@purlin/model";

const FIELD_TAG = 10;
const KEY_TAG = 10;
const VALUE_TAG = 18;
const ITEM_TAG = 10;
const KIND = { null: 8, number: 17, string: 26, bool: 32, struct: 42, list: 50 } as const;

interface Codec<T> {
  encode(value: T, writer: BinaryWriter): BinaryWriter;
  decode(reader: BinaryReader, length: number): T;
  wrap(value: T): T;
  unwrap(value: T): T;
}

const same = <T>(value: T): T => value;

export const Struct: Codec<JsonObject> = {
  encode: (object, writer) => writeStruct(object, writer, 0),
  decode: (reader, length) => readStruct(reader, reader.pos + length, 0),
  wrap: same,
  unwrap: same,
};

export const Value: Codec<Json> = {
  encode: (value, writer) => writeValue(value, writer, 0),
  decode: (reader, length) => readValue(reader, reader.pos + length, 0),
  wrap: same,
  unwrap: same,
};

function writeStruct(object: JsonObject, writer: BinaryWriter, depth: number): BinaryWriter {
  for (const key of Object.keys(object)) {
    const value = object[key];
    if (value === undefined) continue;
    writer.uint32(FIELD_TAG).fork().uint32(KEY_TAG).string(key).uint32(VALUE_TAG).fork();
    writeValue(value, writer, depth + 1)
      .join()
      .join();
  }
  return writer;
}

function writeValue(value: Json | undefined, writer: BinaryWriter, depth: number): BinaryWriter {
  checkValueDepth(depth);
  if (value === null || value === undefined) return writer.uint32(KIND.null).int32(0);
  if (typeof value === "string") return writer.uint32(KIND.string).string(value);
  if (typeof value === "number") return writer.uint32(KIND.number).double(value);
  if (typeof value === "boolean") return writer.uint32(KIND.bool).bool(value);
  if (!isList(value)) return writeStruct(value, writer.uint32(KIND.struct).fork(), depth).join();
  writer.uint32(KIND.list).fork();
  for (const item of value) writeValue(item, writer.uint32(ITEM_TAG).fork(), depth + 1).join();
  return writer.join();
}

function readStruct(reader: BinaryReader, end: number, depth: number): JsonObject {
  const object: Record<string, Json> = {};
  while (reader.pos < end) {
    const tag = reader.uint32();
    if (tag === FIELD_TAG) readField(reader, endOfNext(reader), depth, object);
    else reader.skip(tag & 7);
  }
  return object;
}

function readField(reader: BinaryReader, end: number, depth: number, into: Record<string, Json>): void {
  let key = "";
  let value: Json = null;
  while (reader.pos < end) {
    const tag = reader.uint32();
    if (tag === KEY_TAG) key = readText(reader);
    else if (tag === VALUE_TAG) value = readValue(reader, endOfNext(reader), depth + 1);
    else reader.skip(tag & 7);
  }
  setOwn(into, key, value);
}

function readValue(reader: BinaryReader, end: number, depth: number): Json {
  checkValueDepth(depth);
  let value: Json = null;
  while (reader.pos < end) {
    const tag = reader.uint32();
    if (tag === KIND.string) value = readText(reader);
    else if (tag === KIND.number) value = reader.double();
    else if (tag === KIND.bool) value = reader.bool();
    else if (tag === KIND.struct) value = readStruct(reader, endOfNext(reader), depth);
    else if (tag === KIND.list) value = readList(reader, endOfNext(reader), depth);
    else reader.skip(tag & 7);
  }
  return value;
}

function readList(reader: BinaryReader, end: number, depth: number): Json[] {
  const items: Json[] = [];
  while (reader.pos < end) {
    const tag = reader.uint32();
    if (tag === ITEM_TAG) items.push(readValue(reader, endOfNext(reader), depth + 1));
    else reader.skip(tag & 7);
  }
  return items;
}

/** `reader.string()` drops a leading byte-order mark, which in a value is content. */
function readText(reader: BinaryReader): string {
  const bytes = reader.bytes();
  return shareText(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("utf8"));
}

function endOfNext(reader: BinaryReader): number {
  const length = reader.uint32();
  return reader.pos + length;
}
