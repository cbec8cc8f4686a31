// The file of `--policy-pack-config`. Version 2 has the policies under `policies`, beside `exceptions`.
import {
  isJsonObject,
  isList,
  isUrn,
  type Json,
  type JsonObject,
  mapValues,
  type PropertyPath,
  PurlinError,
} from "@purlin/model";
import { readText } from "./text-file.js";
import { YamlFile } from "./yaml-file.js";

export interface PolicyException {
  readonly id: string;
  readonly reason: string;
  readonly matches: { readonly policies: string[]; readonly targets: string[] }[];
}

export interface PolicyConfig {
  /** Each policy as a map, with its level under `enforcementLevel`. */
  readonly config: Record<string, JsonObject>;
  readonly exceptions: PolicyException[];
}

const LEVELS = ["advisory", "mandatory", "disabled", "remediate"];

export async function readPolicyConfig(path: string): Promise<PolicyConfig> {
  const source = await readText(path);
  if (!source) throw new PurlinError("FILE_UNREADABLE", `the policy config ${path} does not exist`);
  const file = new YamlFile(path, source.text);
  const { version, environments } = file.value;
  if (environments !== undefined) {
    const hint = "Put its values in this file, and remove the key.";
    const problem = "a policy config cannot take its values from `environments`";
    throw file.error(["environments"], problem, hint, "CONFIG_UNSUPPORTED");
  }
  // In version 1, `version` is the name of a policy like any other.
  if (typeof version !== "number") return { config: readPolicies(file, [], file.value), exceptions: [] };
  if (version !== 2) throw file.error(["version"], "`version` has to be 2", "A file of version 1 has no such key.");
  const { policies, exceptions } = readMap(file, [], file.value, ["version", "policies", "exceptions"]);
  return {
    config: readPolicies(file, ["policies"], policies ?? {}),
    exceptions: Object.entries(readMap(file, ["exceptions"], exceptions ?? {})).map(([id, entry]) =>
      readException(file, id, entry),
    ),
  };
}

function readPolicies(file: YamlFile, path: PropertyPath, policies: Json): Record<string, JsonObject> {
  return mapValues(readMap(file, path, policies), (entry, policy) => {
    const settings = isJsonObject(entry) ? entry : { enforcementLevel: entry };
    const { enforcementLevel: level } = settings;
    if (level === undefined || (typeof level === "string" && LEVELS.includes(level))) return settings;
    throw file.error([...path, policy], `the level of "${policy}" has to be one of ${LEVELS.join(", ")}`);
  });
}

function readException(file: YamlFile, id: string, entry: Json): PolicyException {
  const path = ["exceptions", id];
  if (!/^[\w.-]+$/.test(id))
    throw file.error(path, "the ID of an exception has only letters, digits, `-`, `.` and `_`");
  const { reason, match } = readMap(file, path, entry, ["reason", "match"]);
  if (typeof reason !== "string" || reason.trim() === "")
    throw file.error(path, `the exception "${id}" needs a \`reason\``);
  if (!isList(match) || match.length === 0)
    throw file.error(path, `the exception "${id}" needs a list under \`match\``);
  const matches = match.map((item, index) => {
    const at = [...path, "match", index];
    const { policies, targets } = readMap(file, at, item, ["policies", "targets"]);
    if (!isListOf(policies, (name) => /^[^*]+$/.test(name)))
      throw file.error([...at, "policies"], "`policies` has to list the exact name of one policy or more");
    if (!isListOf(targets, isUrn))
      throw file.error([...at, "targets"], "`targets` has to list the exact URN of one resource or more");
    return { policies, targets };
  });
  return { id, reason, matches };
}

/** An unknown key may have been meant to narrow an exception, so it is never passed over. */
function readMap(file: YamlFile, path: PropertyPath, value: Json, keys?: readonly string[]): JsonObject {
  if (!isJsonObject(value)) throw file.error(path, `\`${path.join(".")}\` has to be a map`);
  const unknown = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (unknown === undefined) return value;
  throw file.error([...path, unknown], `\`${unknown}\` is not one of ${keys?.join(", ")}`);
}

function isListOf(value: Json | undefined, test: (text: string) => boolean): value is string[] {
  return isList(value) && value.length > 0 && value.every((item) => typeof item === "string" && test(item));
}
