// What a project says about its config keys.
import { isJsonObject, isList, type Json, type JsonObject, type PropertyPath } from "@purlin/model";
import { normalizeKey } from "./config-key.js";
import { isSecure } from "./secure-values.js";
import type { YamlFile } from "./yaml-file.js";

export interface Declaration {
  readonly key: string;
  /** As the project file has it. */
  readonly written: string;
  /** Has `type` and `items`. */
  readonly shape: JsonObject;
  readonly secret: boolean;
  /** For a stack that has no value of its own. A scalar is the text that was typed. */
  readonly fallback: Json | undefined;
}

const FIELDS = ["type", "items", "description", "default", "value", "secret"];
const TYPES: readonly Json[] = ["string", "integer", "boolean", "array", "object"];

export function readDeclarations(file: YamlFile, project: string): Declaration[] {
  const { config } = file.value;
  if (config === undefined || config === null || typeof config === "string") return [];
  if (!isJsonObject(config)) throw file.error(["config"], "`config` has to be a map");
  return Object.entries(config).map(([written, entry]) => {
    const at = ["config", written];
    const key = normalizeKey(written, project);
    if (!key) throw file.error(at, `"${written}" is not a config key`);
    const isLong = isJsonObject(entry) && Object.keys(entry).every((field) => FIELDS.includes(field));
    const shape: JsonObject = isLong ? entry : { value: entry };
    assertShape(file, at, shape);
    if (shape.value !== undefined && shape.default !== undefined)
      throw file.error(at, `"${written}" has both a \`default\` and a \`value\``);
    if (shape.secret !== undefined && typeof shape.secret !== "boolean")
      throw file.error([...at, "secret"], "`secret` has to be true or false");
    const field = shape.value === undefined ? "default" : "value";
    const given = shape[field] ?? undefined;
    if (given !== undefined && !fitsType(given, shape))
      throw file.error([...at, field], `the ${field} of "${written}" is not of the type ${JSON.stringify(shape.type)}`);
    const isScalar = given !== undefined && typeof given !== "object";
    const fallback = isScalar ? (file.sourceAt(isLong ? [...at, field] : at) ?? String(given)) : given;
    return { key, written, shape, secret: shape.secret === true, fallback };
  });
}

function assertShape(file: YamlFile, at: PropertyPath, { type, items }: JsonObject): void {
  if (type !== undefined && !TYPES.includes(type))
    throw file.error([...at, "type"], "`type` has to be string, integer, boolean, array or object");
  if (isJsonObject(items)) assertShape(file, [...at, "items"], items);
  else if (items !== undefined) throw file.error([...at, "items"], "`items` has to be a map with a `type`");
}

export function fitsType(value: Json, { type, items }: JsonObject): boolean {
  if (type === undefined || isSecure(value)) return true;
  if (type === "array") return isList(value) && (!isJsonObject(items) || value.every((item) => fitsType(item, items)));
  if (typeof value === "object") return type === "object" && isJsonObject(value);
  if (type === "integer") return /^[-+]?\d+$/.test(String(value));
  return type === "boolean" ? /^(true|false)$/.test(String(value)) : type === "string";
}
