import { readFileSync, statSync } from "node:fs";
import { errnoOf, isJsonObject, type Json, type JsonObject, messageOf, PurlinError } from "@purlin/model";
import type { PackageDependency, PackageParameterization } from "@purlin/protocol/pulumi/plugin";

/** `pulumi-plugin.json`, or the `pulumi` key of a package.json: how an SDK names the provider that it talks to. */
export type PluginFile = JsonObject;

/** `implied` is what the name and the version of the SDK's package suggest. */
export function pluginFrom(
  file: PluginFile,
  implied: { name: string | undefined; version: string },
  where: string,
): Partial<PackageDependency>[] {
  if (file.resource !== true) return [];
  const name = text(file.name) || implied.name;
  if (!name) {
    throw new PurlinError("MANIFEST_INVALID", `${where} does not name its provider`, {
      hint: "Give it a `name`, beside `resource`.",
    });
  }
  const { parameterization, extensionParameterization: extension } = file;
  return [
    {
      kind: "resource",
      name,
      version: text(file.version) || implied.version,
      server: text(file.server),
      parameterization: isJsonObject(parameterization) ? parameterOf(parameterization) : undefined,
      extension: isJsonObject(extension) ? parameterOf(extension) : undefined,
    },
  ];
}

/** Undefined when there is no such file. */
export function readJsonFile(path: string): Promise<JsonObject | undefined> {
  return Promise.resolve(path).then(readManifest);
}

/** Synchronous, because a program's start looks for hundreds of manifests and the thread pool is far slower. */
function readManifest(path: string): JsonObject | undefined {
  try {
    if (!statSync(path, { throwIfNoEntry: false })) return undefined;
    const value: unknown = JSON.parse(readFileSync(path, "utf8").replace(/^\uFEFF/, ""));
    return isJsonObject(value) ? value : {};
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw new PurlinError("MANIFEST_INVALID", `${path} cannot be read: ${messageOf(error)}`, {
      hint: "Correct the file.",
    });
  }
}

function parameterOf({ name, version, value }: JsonObject): PackageParameterization {
  return { name: text(name), version: text(version), value: Buffer.from(text(value), "base64") };
}

function text(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}
