import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { type Job, type LinkedSdk, readJsonFile, requireExecutable, type Sdks, tool } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { writeGenerated } from "@purlin/plugin-host";
import { runTool } from "@purlin/plugin-kit";
import { nearestPackage, yamlManifestPath } from "./manifest.js";

export const sdks: Sdks = { emitter: "nodejs", compiledFolder: "bin", pack, link };

/** The archive has the compiled modules at its root, so that `sdk/types/input` can be imported. */
async function pack(job: Job, destination: string, compile: (into: string) => Promise<void>): Promise<string> {
  const { programDirectory } = job;
  const { main, types, scripts, devDependencies, ...manifest } = await manifestIn(programDirectory);
  const npm = await requireExecutable(job, ["npm"], "Install Node.js, which brings it along.");
  const staging = await mkdtemp(join(tmpdir(), "purlin-pack-"));
  try {
    await compile(staging);
    await writeGenerated(staging, [{ path: "package.json", text: `${JSON.stringify(manifest, null, 4)}\n` }]);
    for (const name of ["README.md", "LICENSE"])
      await copyFile(join(programDirectory, name), join(staging, name)).catch(() => undefined);
    const flags = ["--ignore-scripts", "--silent", "--no-update-notifier", "--pack-destination", destination];
    return join(destination, (await runTool({ ...tool(job, npm, "pack", ...flags), cwd: staging })).trim());
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

async function link(job: Job, linked: readonly LinkedSdk[]): Promise<string[]> {
  const { readText, writeAtomically } = await import("@purlin/workspace");
  const directory = (await nearestPackage(job.programDirectory))?.directory ?? job.programDirectory;
  const path = yamlManifestPath(directory) ?? join(directory, "package.json");
  const addDependency = path.endsWith(".yaml") ? addToYaml : addToJson;
  const file = await readText(path);
  let text = file?.text ?? "{}\n";
  const imports = [];
  for (const sdk of linked) {
    const name = await npmNameOf(job, sdk.path);
    text = await addDependency(text, name, `file:${relative(directory, sdk.path)}`);
    const alias = sdk.name.replace(/\W+(\w?)/g, (_, letter: string) => letter.toUpperCase());
    imports.push(`import * as ${alias} from ${JSON.stringify(name)};`);
  }
  if (linked.length > 0) await writeAtomically(path, file?.encode(text) ?? text);
  return imports;
}

async function addToJson(text: string, name: string, source: string): Promise<string> {
  const { applyEdits, modify } = await import("jsonc-parser");
  const unit = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: unit !== "\t", tabSize: unit === "\t" ? 4 : unit.length };
  return applyEdits(text, modify(text, ["dependencies", name], source, { formattingOptions }));
}

async function addToYaml(text: string, name: string, source: string): Promise<string> {
  const document = (await import("yaml")).parseDocument(text);
  if (!document.get("dependencies")) document.delete("dependencies");
  document.setIn(["dependencies", name], source);
  return document.toString();
}

async function npmNameOf(job: Job, path: string): Promise<string> {
  const { name } = path.endsWith(".tgz")
    ? (JSON.parse(await runTool(tool(job, "tar", "-xzOf", path, "package/package.json"))) as { name?: unknown })
    : await manifestIn(path);
  if (typeof name === "string") return name;
  throw new PurlinError("MANIFEST_INVALID", `the SDK in ${path} has no name`, { hint: "Generate it again." });
}

async function manifestIn(directory: string): Promise<Readonly<Record<string, unknown>>> {
  const manifest = await readJsonFile(join(directory, "package.json"));
  if (manifest) return manifest;
  throw new PurlinError("MANIFEST_INVALID", `there is no package.json in ${directory}`, {
    hint: "Name the folder of a generated SDK.",
  });
}
