// Typed access to the fields of a file, with errors that name the line.
import { isJsonObject, isList, type Json, type JsonObject, type PropertyPath, PULUMI_VERSION } from "@purlin/model";
import satisfies from "semver/functions/satisfies.js";
import type { YamlFile } from "./yaml-file.js";

export function valueAt(file: YamlFile, path: PropertyPath): Json | undefined {
  return path.reduce<Json | undefined>((value, step, depth) => {
    if (value === undefined || value === null) return undefined;
    if (typeof value === "object" && isList(value) === (typeof step === "number"))
      return (value as JsonObject)[step] ?? undefined;
    throw file.error(path.slice(0, depth), `\`${path.slice(0, depth).join(".")}\` has to be a map`);
  }, file.value);
}

export function textAt(file: YamlFile, path: PropertyPath): string | undefined {
  const value = valueAt(file, path);
  if (value === undefined) return value;
  if (typeof value === "object") throw file.error(path, `\`${path.join(".")}\` has to be a string`);
  return file.sourceAt(path) ?? String(value);
}

export function mapAt(file: YamlFile, path: PropertyPath): JsonObject {
  const value = valueAt(file, path) ?? {};
  if (isJsonObject(value)) return value;
  throw file.error(path, `\`${path.join(".")}\` has to be a map`);
}

export function listAt(file: YamlFile, path: PropertyPath): readonly Json[] {
  const value = valueAt(file, path) ?? [];
  if (isList(value)) return value;
  throw file.error(path, `\`${path.join(".")}\` has to be a list`);
}

export function readRuntime(file: YamlFile): { runtime: string; runtimeOptions: JsonObject } {
  return isJsonObject(file.value.runtime)
    ? { runtime: textAt(file, ["runtime", "name"]) ?? "", runtimeOptions: mapAt(file, ["runtime", "options"]) }
    : { runtime: textAt(file, ["runtime"]) ?? "", runtimeOptions: {} };
}

export function assertVersionMet(file: YamlFile): void {
  const required = textAt(file, ["requiredPulumiVersion"]);
  if (!required || satisfies(PULUMI_VERSION, required)) return;
  throw file.error(
    ["requiredPulumiVersion"],
    `this requires Pulumi ${required}, and Purlin stands in for ${PULUMI_VERSION}`,
    "Upgrade Purlin, or widen the range.",
  );
}
