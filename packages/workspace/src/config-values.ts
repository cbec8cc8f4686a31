import { getOwn, isJsonObject, isList, type Json, type JsonObject, mapValues } from "@purlin/model";
import { normalizeKey } from "./config-key.js";
import type { Project } from "./project.js";
import type { StackFile } from "./stack-file.js";

export interface ResolvedValue {
  /** A string, a list or a map. Secrets in it are still `{secure: ciphertext}`. */
  readonly value: Json;
  readonly secret: boolean;
}

const DECLARATION_FIELDS = ["type", "items", "description", "default", "value", "secret"];

export function isSecure(value: Json | undefined): value is { readonly secure: string } {
  return isJsonObject(value) && typeof value.secure === "string" && Object.keys(value).length === 1;
}

/** Replaces each secret, at any depth. */
export function mapSecure(value: Json, convert: (ciphertext: string) => Json): Json {
  if (isSecure(value)) return convert(value.secure);
  if (isList(value)) return value.map((item) => mapSecure(item, convert));
  return isJsonObject(value) ? mapValues(value, (item) => mapSecure(item, convert)) : value;
}

/** The stack's values over the project's. With `strict`, they must meet what the project declares. */
export function resolveConfig(project: Project, stack: StackFile, strict: boolean): Map<string, ResolvedValue> {
  const values = stack.values();
  const { file } = project;
  for (const [written, entry] of Object.entries(isJsonObject(file.value.config) ? file.value.config : {})) {
    const at = ["config", written];
    const key = normalizeKey(written, project.name);
    if (!key) throw file.error(at, `"${written}" is not a config key`);
    const isDeclaration =
      isJsonObject(entry) && Object.keys(entry).every((field) => DECLARATION_FIELDS.includes(field));
    const declared: JsonObject = isDeclaration ? entry : { value: entry };
    const field = declared.value === undefined ? "default" : "value";
    const fallback = getOwn(declared, field);
    const own = values.get(key);
    if (own === undefined && fallback !== undefined && fallback !== null) {
      values.set(
        key,
        typeof fallback === "object"
          ? fallback
          : (file.sourceAt(isDeclaration ? [...at, field] : at) ?? String(fallback)),
      );
    }
    const value = values.get(key);
    if (!strict) continue;
    const hint = `Run \`purlin config set ${declared.secret ? "--secret " : ""}${written} VALUE\`.`;
    const fail = (problem: string): never => {
      throw file.error(at, `the config key ${key} ${problem}`, hint, "CONFIG_INVALID");
    };
    if (value === undefined) fail("has no value in this stack");
    else if (declared.secret === true && own !== undefined && !hasSecrets(own)) fail("has to be a secret");
    else if (!fitsType(value, declared)) fail(`has to be of the type ${JSON.stringify(declared.type)}`);
  }
  return new Map(
    [...values].sort(([a], [b]) => (a < b ? -1 : 1)).map(([key, value]) => [key, { value, secret: hasSecrets(value) }]),
  );
}

function hasSecrets(value: Json): boolean {
  let found = false;
  mapSecure(value, () => (found = true));
  return found;
}

function fitsType(value: Json, { type, items }: JsonObject): boolean {
  if (type === undefined || isSecure(value)) return true;
  if (type === "array") return isList(value) && (!isJsonObject(items) || value.every((item) => fitsType(item, items)));
  if (typeof value === "object") return type === "object" && isJsonObject(value);
  if (type === "integer") return /^[-+]?\d+$/.test(String(value));
  return type === "boolean" ? /^(true|false)$/.test(String(value)) : type === "string";
}
