import { join } from "node:path";
import { type JsonObject, PurlinError } from "@purlin/model";
import { assertVersionMet, readRuntime, textAt } from "./fields.js";
import { readText } from "./text-file.js";
import { EXTENSIONS, YamlFile } from "./yaml-file.js";

/** The file that says how to run a plugin or a policy pack from its source. */
export interface PluginProject {
  readonly file: YamlFile;
  readonly runtime: string;
  readonly runtimeOptions: JsonObject;
  readonly version: string | undefined;
}

export type PluginProjectName = "PulumiPlugin" | "PulumiPolicy";

export async function findPluginProject(
  directory: string,
  name: PluginProjectName,
): Promise<PluginProject | undefined> {
  for (const extension of EXTENSIONS) {
    const path = join(directory, name + extension);
    const source = await readText(path);
    if (!source) continue;
    const file = new YamlFile(path, source.text);
    const runtime = readRuntime(file);
    if (!runtime.runtime)
      throw file.error(["runtime"], "`runtime` is missing", "Add nodejs, python or go as `runtime:`.");
    assertVersionMet(file);
    return { ...runtime, file, version: textAt(file, ["version"]) };
  }
  return undefined;
}

export async function readPluginProject(directory: string, name: PluginProjectName): Promise<PluginProject> {
  const project = await findPluginProject(directory, name);
  if (project) return project;
  throw new PurlinError("PLUGIN_NOT_FOUND", `there is no ${name}.yaml in ${directory}`, {
    hint: "Give the folder that holds that file.",
  });
}
