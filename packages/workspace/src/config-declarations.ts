// What a project says about its config keys.
import {
  compareBytewise,
  type ExactJson,
  isExactObject,
  isJsonObject,
  isList,
  type Json,
  type JsonObject,
  type PropertyPath,
  tryParsePropertyPath,
} from "@purlin/model";
import { type ConfigKey, normalizeKey } from "./config-key.js";
import { valueInside } from "./config-path.js";
import { isSecure } from "./secure-values.js";
import type { YamlFile } from "./yaml-file.js";

/** Its name is a path: `etcd.replicas` declares a member of `etcd`. */
export interface Declaration extends ConfigKey {
  /** As the project file has it. */
  readonly written: string;
  /** Has `type` and `items`. */
  readonly shape: JsonObject;
  readonly secret: boolean;
  /** For a stack that has no value of its own. */
  readonly fallback: ExactJson | undefined;
}

const FIELDS = ["type", "items", "description", "default", "value", "secret"];
const TYPES: readonly Json[] = ["string", "integer", "boolean", "array", "object"];

/** Sorted, so that a key comes before the paths inside it. */
export function readDeclarations(file: YamlFile, project: string): Declaration[] {
  const { config } = file.value;
  if (config === undefined || config === null || typeof config === "string") return [];
  if (!isJsonObject(config)) throw file.error(["config"], "`config` has to be a map");
  const values = file.configValues();
  const entries = Object.entries(config).sort(([a], [b]) => compareBytewise(a, b));
  return entries.map(([written, entry]) => {
    const at = ["config", written];
    const [namespace, name = ""] = normalizeKey(written, project)?.split(":") ?? [];
    const [first, ...path] = tryParsePropertyPath(name) ?? [];
    if (typeof first !== "string") throw file.error(at, `"${written}" is not a config key`);
    const isLong = isJsonObject(entry) && Object.keys(entry).every((field) => FIELDS.includes(field));
    const shape: JsonObject = isLong ? entry : { value: entry };
    assertShape(file, at, shape);
    if (shape.value !== undefined && shape.default !== undefined)
      throw file.error(at, `"${written}" has both a \`default\` and a \`value\``);
    if (shape.secret !== undefined && typeof shape.secret !== "boolean")
      throw file.error([...at, "secret"], "`secret` has to be true or false");
    const field = shape.value === undefined ? "default" : "value";
    const given = valueInside(values[written], isLong ? [field] : []) ?? undefined;
    if (given !== undefined && !fitsType(given, shape))
      throw file.error([...at, field], `the ${field} of "${written}" is not of the type ${JSON.stringify(shape.type)}`);
    return { key: `${namespace}:${first}`, path, written, shape, secret: shape.secret === true, fallback: given };
  });
}

function assertShape(file: YamlFile, at: PropertyPath, { type, items }: JsonObject): void {
  if (type !== undefined && !TYPES.includes(type))
    throw file.error([...at, "type"], "`type` has to be string, integer, boolean, array or object");
  if (isJsonObject(items)) assertShape(file, [...at, "items"], items);
  else if (items !== undefined) throw file.error([...at, "items"], "`items` has to be a map with a `type`");
}

export function fitsType(value: ExactJson, { type, items }: JsonObject): boolean {
  if (type === undefined || isSecure(value)) return true;
  if (type === "array") return isList(value) && (!isJsonObject(items) || value.every((item) => fitsType(item, items)));
  if (typeof value === "object") return type === "object" && isExactObject(value);
  if (type === "integer") return /^[-+]?\d+$/.test(String(value));
  return type === "boolean" ? /^(true|false)$/.test(String(value)) : type === "string";
}
