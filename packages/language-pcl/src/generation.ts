// PCL as a target. A program stays as it is, and the SDK of a package is its `package` block.
import { copyFile, mkdir, readdir, readFile } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { type GeneratedFile, pluginOf } from "@purlin/codegen-core";
import { generateProgram, type ProgramEmitter } from "@purlin/codegen-core/program";
import { present, PurlinError } from "@purlin/model";
import { filesSource, printPackageBlock, requiredPackages } from "@purlin/pcl";
import { writeGenerated } from "@purlin/plugin-host";
import type { Handlers, Network } from "@purlin/protocol";
import type { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { GenerateProgramRequest } from "@purlin/protocol/purlin/v1/codegen";
import { openPackage, type Package, parseSchema } from "@purlin/schema";

function blockOf(bound: Package): GeneratedFile {
  const { base, version, server } = pluginOf(bound);
  const plugin = base
    ? { name: base.name, version: base.version, parameterization: { name: bound.name, version, value: base.value } }
    : { name: bound.name, version };
  return [`${bound.name}.package.pp`, printPackageBlock({ ...plugin, ...present({ downloadUrl: server }) })];
}

const emitter: ProgramEmitter = {
  runtime: "pcl",
  async generate({ root, components, packages }, { source, isProject }) {
    const files = new Map<string, string>();
    for (const { path } of [...components, root])
      for (const [name, text] of await source(path)) files.set(posix.join(path, name), text);
    if (!isProject) return [...files];
    // A project names the versions that it was made for.
    const named = await requiredPackages(filesSource(Object.fromEntries(files)));
    const isPinned = (name: string): boolean =>
      named.some((it) => (it.parameterization ?? it).name === name && it.version);
    return [...files, ...packages.filter(({ schema }) => !isPinned(schema.name)).map(({ schema }) => blockOf(schema))];
  },
};

async function blockIn(directory: string): Promise<string> {
  const name = (await readdir(directory)).find((each) => each.endsWith(".package.pp"));
  if (!name)
    throw new PurlinError("USAGE", `${directory} has no package block`, {
      hint: "Name the folder of a generated SDK.",
    });
  return name;
}

export function generationMethods(network: Network): Handlers<typeof LanguageRuntimeDefinition> {
  const generate = (request: Partial<GenerateProgramRequest>): ReturnType<typeof generateProgram> =>
    generateProgram(emitter, GenerateProgramRequest.fromPartial(request), network);
  return {
    async generatePackage({ directory, schema }) {
      const [path, text] = blockOf(openPackage((await parseSchema(schema, "the schema")).spec));
      await writeGenerated(directory, [{ path, text }]);
      return {};
    },
    async pack({ packageDirectory, destinationDirectory }) {
      const name = await blockIn(packageDirectory);
      await mkdir(destinationDirectory, { recursive: true });
      await copyFile(join(packageDirectory, name), join(destinationDirectory, name));
      return { artifactPath: join(destinationDirectory, name) };
    },
    async link({ info, packages }) {
      const { rootDirectory = "", programDirectory = "" } = info ?? {};
      for (const folder of packages.filter(({ path }) => path !== "").map(({ path }) => resolve(rootDirectory, path))) {
        const path = await blockIn(folder);
        await writeGenerated(programDirectory, [{ path, text: await readFile(join(folder, path)) }]);
      }
      return {};
    },
    async generateProgram({ source, loaderTarget, strict }) {
      const { files, diagnostics } = await generate({ sources: source, loaderAddress: loaderTarget, strict });
      return { diagnostics, source: Object.fromEntries(files.map(({ path, text }) => [path, Buffer.from(text)])) };
    },
    async generateProject({ loaderTarget, ...request }) {
      const { files, diagnostics } = await generate({ ...request, loaderAddress: loaderTarget });
      await writeGenerated(request.targetDirectory, files);
      return { diagnostics };
    },
  };
}
