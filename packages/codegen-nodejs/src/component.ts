import {
  emitterComponent,
  type GeneratedFile,
  identifier,
  optionsOf,
  pluginOf,
  cleanDescription,
  quote,
  type Request,
} from "@purlin/codegen-core";
import { getOwn, present } from "@purlin/model";
import type { Component } from "@purlin/plugin-kit";
import type { Package } from "@purlin/schema";
import { compiledFiles } from "./declaration.js";
import { TypeScriptFile } from "./file.js";
import { signatureOf, writeFunction } from "./function.js";
import { KEYWORDS, layoutOf } from "./layout.js";
import { writeConfig, writeIndex } from "./module-index.js";
import { constructorParameters, writeResource } from "./resource.js";
import { typeFiles } from "./types.js";
import { utilitiesOf } from "./utilities.js";

const COMPILER_OPTIONS = {
  outDir: "bin",
  target: "es2020",
  module: "node16",
  moduleResolution: "node16",
  types: [],
  strict: true,
  declaration: true,
  stripInternal: true,
  sourceMap: true,
  skipLibCheck: true,
};

export const component: Component = emitterComponent({
  generate,
  program: async () => (await import("./program/project.js")).emitter,
  compile: async function* (directory) {
    yield* (await import("./compile.js")).compile(directory);
  },
  describe(bound) {
    const layout = layoutOf(bound);
    const file = new TypeScriptFile(bound, ["index"]);
    const alias = identifier(bound.name) + (KEYWORDS.includes(bound.name) ? "_" : "");
    const prefix = (path: readonly string[]): string => [alias, ...path, ""].join(".");
    const signatures = [
      ...bound
        .resources()
        .map(
          (each) =>
            [
              each.token,
              `new ${prefix(layout.modules.of(each).path)}${layout.nameOf(each)}(${constructorParameters(file, each)})`,
            ] as const,
        ),
      ...bound
        .functions()
        .map(
          (each) =>
            [
              each.token,
              prefix(layout.modules.of(each).path) +
                signatureOf(file, each, each.isOutputOnly ? "args" : "plain").replace("globalThis.", ""),
            ] as const,
        ),
    ];
    return {
      importStatement: `import * as ${alias} from ${quote(layout.packageName)};`,
      signatures: Object.fromEntries(signatures),
    };
  },
});

async function* generate(bound: Package, request: Request): AsyncIterable<GeneratedFile> {
  const externals = new Set<Package>();
  async function* withCompiled(source: GeneratedFile, file?: TypeScriptFile): AsyncIterable<GeneratedFile> {
    yield source;
    if (!request.local) return;
    const compiled = file?.compiled() ?? (await import("./compile.js")).compileSource(...source);
    yield* compiledFiles(`bin/${source[0]}`, compiled);
  }
  for (const file of sourceFiles(bound)) {
    for (const other of file.externals) externals.add(other);
    yield* withCompiled(file.finish(), file);
  }
  yield* withCompiled(["utilities.ts", utilitiesOf(bound)]);
  yield [
    "README.md",
    `${cleanDescription(optionsOf(bound, "nodejs").text("readme") ?? bound.spec.description ?? bound.name)}\n`,
  ];
  yield [".gitignore", request.local ? "node_modules/\n" : "node_modules/\nbin/\n"];
  yield ["tsconfig.json", json({ compilerOptions: COMPILER_OPTIONS, exclude: ["bin", "node_modules"] })];
  yield ["package.json", json(manifestOf(bound, externals, request))];
}

function* sourceFiles(bound: Package): Iterable<TypeScriptFile> {
  const layout = layoutOf(bound);
  for (const module of layout.modules.all) {
    const scope = layout.scopeOf(module);
    const open = (path: readonly string[]): TypeScriptFile =>
      new TypeScriptFile(bound, path, (name) => scope.has(name) && (name !== "utilities" || module.path.length > 0));
    for (const member of [...module.resources, ...module.functions]) {
      const file = open(layout.fileOf(member));
      if (member.kind === "function") writeFunction(file, member);
      else writeResource(file, member);
      yield file;
    }
    if (module === layout.modules.config) yield writeConfig(bound, module);
    const index = open([...module.path, "index"]);
    writeIndex(index, module);
    yield index;
  }
  yield* typeFiles(bound);
}

/**
 * Returns package.json. A local SDK is compiled when it is generated. For a published one, `bin` is what is published.
 */
function manifestOf(bound: Package, externals: ReadonlySet<Package>, { local, localDependencies }: Request): object {
  const options = optionsOf(bound, "nodejs");
  const { description, keywords, homepage, repository, license } = bound.spec;
  const { manifest, minSdkVersion } = pluginOf(bound);
  const source = (name: string, version: string | undefined): string => {
    const path = getOwn(localDependencies, name);
    return path ? `file:${path}` : version ? `^${version}` : "*";
  };
  const others = Object.fromEntries(
    [...externals].map((other) => [layoutOf(other).packageName, source(other.name, other.version)]),
  );
  const core = { "@pulumi/pulumi": source("pulumi", minSdkVersion) };
  const dependencies = { ...options.map("dependencies"), ...others, ...core };
  return {
    name: layoutOf(bound).packageName,
    version: bound.version ?? "0.0.0",
    ...present({
      description: options.text("packageDescription") ?? description,
      keywords,
      homepage,
      repository,
      license,
    }),
    ...(local
      ? { main: "bin/index.js", types: "bin/index.d.ts", dependencies }
      : {
          scripts: { build: "tsc" },
          dependencies,
          devDependencies: { ...options.map("devDependencies"), typescript: "^5.0.0" },
        }),
    ...present({ peerDependencies: options.map("peerDependencies") }),
    pulumi: manifest,
  };
}

function json(value: object): string {
  return `${JSON.stringify(value, null, 4)}\n`;
}
