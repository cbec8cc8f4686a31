// The project file of a template, which becomes that of a new project.
import { join } from "node:path";
import { isJsonObject, type Json, type JsonObject, type PropertyPath } from "@purlin/model";
import { mapAt, readRuntime, textAt, valueAt } from "./fields.js";
import { readText, writeAtomically } from "./text-file.js";
import { editYaml } from "./yaml-edit.js";
import { EXTENSIONS, YamlFile } from "./yaml-file.js";

export interface TemplateQuestion {
  readonly key: string;
  readonly description: string;
  readonly fallback: string | undefined;
  readonly secret: boolean;
}

export interface TemplateFile {
  readonly path: string;
  readonly runtime: string;
  readonly runtimeOptions: JsonObject;
  readonly description: string;
  readonly quickstart: string | undefined;
  readonly config: readonly TemplateQuestion[];
}

/** Undefined when the folder has no such file. */
export async function readTemplateFile(
  folder: string,
  name: "Pulumi" | "PulumiPolicy" | "PulumiPlugin",
): Promise<TemplateFile | undefined> {
  for (const path of EXTENSIONS.map((extension) => join(folder, name + extension))) {
    const source = await readText(path);
    if (!source) continue;
    const file = new YamlFile(path, source.text);
    const own = textAt(file, ["description"])?.replace("${DESCRIPTION}", "");
    const config = Object.entries(mapAt(file, ["template", "config"])).map(([key, entry]) => {
      const at = ["template", "config", key];
      if (!isJsonObject(entry)) return { key, description: "", fallback: textAt(file, at), secret: false };
      const [description = "", fallback] = ["description", "default"].map((field) => textAt(file, [...at, field]));
      return { key, description, fallback, secret: valueAt(file, [...at, "secret"]) === true };
    });
    return {
      path,
      config,
      ...readRuntime(file),
      quickstart: textAt(file, ["template", "quickstart"]),
      description: textAt(file, ["template", "description"]) ?? own ?? "",
    };
  }
  return undefined;
}

/** Sets values in a YAML or JSON file, and keeps every other byte. An edit with no value removes its key. */
export async function editFile(
  path: string,
  edits: readonly (readonly [PropertyPath, Json | undefined])[],
): Promise<void> {
  const source = await readText(path);
  const { text } = edits.reduce(
    (file, [at, value]) => editYaml(file, at, value),
    new YamlFile(path, source?.text ?? ""),
  );
  await writeAtomically(path, source?.encode(text) ?? text);
}
