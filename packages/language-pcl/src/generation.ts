// Code generation with PCL as the target language. A program is copied unchanged, and a package's "SDK" is a file with
// its `package` block.
import { readdir, readFile } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { type GeneratedFile, Names, pluginOf } from "@purlin/codegen-core";
import { borrowedBases, generateProgram, type ProgramEmitter } from "@purlin/codegen-core/program";
import { errnoOf, messageOf, present, PurlinError } from "@purlin/model";
import { filesSource, printPackageBlock, requiredPackages } from "@purlin/pcl";
import { writeGenerated } from "@purlin/plugin-host";
import type { Handlers, Network } from "@purlin/protocol";
import type { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { GenerateProgramRequest } from "@purlin/protocol/purlin/v1/codegen";
import { openPackage, type Package, parseSchema } from "@purlin/schema";

const SUFFIX = ".package.pp";

function packageBlockFile(bound: Package): GeneratedFile {
  const { base, version, server } = pluginOf(bound);
  const plugin = base
    ? { name: base.name, version: base.version, parameterization: { name: bound.name, version, value: base.value } }
    : { name: bound.name, version };
  return [bound.name + SUFFIX, printPackageBlock({ ...plugin, ...present({ downloadUrl: server }) })];
}

const emitter: ProgramEmitter = {
  runtime: "pcl",
  async generate(project, { source, isProject }) {
    const { root, components, packages } = project;
    const files = new Map<string, string>();
    for (const { path } of [...components, root])
      for (const [name, text] of await source(path)) files.set(posix.join(path, name), text);
    if (!isProject) return [...files];
    // Pin each package that the program does not pin itself to the version that it was checked against.
    const named = await requiredPackages(filesSource(Object.fromEntries(files)));
    const isPinned = (name: string): boolean =>
      named.some((it) => (it.parameterization ?? it).name === name && it.version);
    const names = new Names(files.keys(), { ignoresCase: true });
    const used = new Set([...packages.map(({ schema }) => schema), ...borrowedBases(project)]);
    for (const schema of [...used].filter(({ name }) => !isPinned(name))) {
      const [path, text] = packageBlockFile(schema);
      // The program may have a file of its own with that name.
      if (files.get(path) !== text) files.set(names.claim(schema.name, (it) => [it + SUFFIX]) + SUFFIX, text);
    }
    return [...files];
  },
};

async function findPackageBlock(directory: string): Promise<string> {
  const name = (await readdir(directory)).find((each) => each.endsWith(SUFFIX));
  if (!name)
    throw new PurlinError("USAGE", `${directory} has no package block`, {
      hint: "Name the folder of a generated SDK.",
    });
  return name;
}

/** Replaces a file only if it holds nothing but a package block as it is generated, so that no user's code is lost. */
async function writePackageBlock(directory: string, path: string, text: string): Promise<void> {
  const existing = await readFile(join(directory, path), "utf8").catch((error: unknown) => {
    if (errnoOf(error) !== "ENOENT") throw new PurlinError("FILE_UNREADABLE", messageOf(error));
  });
  if (existing && existing !== text) {
    const [descriptor] = await requiredPackages(filesSource({ [SUFFIX]: existing }));
    const withoutSpace = (source: string): string => source.replace(/\s+/g, "");
    if (!descriptor || withoutSpace(printPackageBlock(descriptor)) !== withoutSpace(existing))
      throw new PurlinError("FILE_UNWRITABLE", `${join(directory, path)} has content that was not generated`, {
        hint: "Move your own declarations and comments to another file, delete this one, and try again.",
      });
  }
  await writeGenerated(directory, [{ path, text }]);
}

export function generationMethods(network: Network): Handlers<typeof LanguageRuntimeDefinition> {
  const generate = (request: Partial<GenerateProgramRequest>): ReturnType<typeof generateProgram> =>
    generateProgram(emitter, GenerateProgramRequest.fromPartial(request), network);
  return {
    async generatePackage({ directory, schema }) {
      const [path, text] = packageBlockFile(openPackage((await parseSchema(schema, "the schema")).spec));
      await writePackageBlock(directory, path, text);
      return {};
    },
    async pack({ packageDirectory, destinationDirectory }) {
      const name = await findPackageBlock(packageDirectory);
      await writePackageBlock(destinationDirectory, name, await readFile(join(packageDirectory, name), "utf8"));
      return { artifactPath: join(destinationDirectory, name) };
    },
    async link({ info, packages }) {
      const { rootDirectory = "", programDirectory = "" } = info ?? {};
      for (const folder of packages.filter(({ path }) => path !== "").map(({ path }) => resolve(rootDirectory, path))) {
        const path = await findPackageBlock(folder);
        await writePackageBlock(programDirectory, path, await readFile(join(folder, path), "utf8"));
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
