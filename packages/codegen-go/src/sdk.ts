import { posix } from "node:path";
import { camel, type GeneratedFile, type Module, Names, pluginOf, quote } from "@purlin/codegen-core";
import { getOwn } from "@purlin/model";
import type { Package } from "@purlin/schema";
import { comment } from "./comments.js";
import { writeVariable } from "./config.js";
import { writeEnum } from "./enums.js";
import { GENERATED, GoFile, type Sdk } from "./file.js";
import { parameterNames, writeFunction } from "./function.js";
import { GENERIC_FOLDER, layoutOf } from "./layout.js";
import { writeObject } from "./objects.js";
import { manifestOf } from "./manifest.js";
import { readRuntime } from "./runtime.js";
import { pathsOf } from "./paths.js";
import { writeResource } from "./resource.js";

const SUPPORT_DEPENDENCIES = { "github.com/blang/semver": "v3.5.1+incompatible" };
/** Editors cannot handle much larger files. */
const TYPES_PER_FILE = 500;
const MAX_FILE_NAME_LENGTH = 100;

export function* generateSdk(
  bound: Package,
  { localDependencies }: { readonly localDependencies: Readonly<Record<string, string>> },
): Iterable<GeneratedFile> {
  const { folder, generics, modules, support } = layoutOf(bound);
  const dependencies = new Set<Package>();
  for (const isGeneric of { none: [false], "side-by-side": [false, true], "only-generics": [true] }[generics]) {
    const base = isGeneric && generics === "side-by-side" ? GENERIC_FOLDER : "";
    for (const module of modules.all)
      for (const [name, text] of filesOf({ bound, isGeneric, dependencies }, module))
        yield [posix.join(folder, base, ...module.path, `${name}.go`), text];
  }
  yield [posix.join(folder, support, "support.go"), supportOf(bound, support)];
  yield [posix.join(folder, "pulumi-plugin.json"), `${JSON.stringify(pluginOf(bound).manifest, undefined, 2)}\n`];
  yield ["go.mod", manifestOf(pathsOf(bound).localModule, dependencies, localDependencies, SUPPORT_DEPENDENCIES)];
}

function* filesOf(sdk: Sdk, module: Module): Iterable<readonly [name: string, text: string]> {
  const { modules, nameOf } = layoutOf(sdk.bound);
  const names = new Names([], { ignoresCase: true });
  const written = (name: string, write: (file: GoFile) => void, parameters?: readonly string[]): [string, string] => {
    const file = new GoFile(sdk, module, parameters);
    write(file);
    // No underscores: Go treats files that end in `_test` or in a platform's name specially.
    return [
      names.claim(camel(name.replaceAll("_", "-")).replaceAll("_", "").slice(0, MAX_FILE_NAME_LENGTH)),
      file.render(),
    ];
  };
  if (module.path.length === 0)
    yield [names.claim("doc"), new GoFile(sdk, module).render(comment({ description: sdk.bound.spec.description }))];
  for (let start = 0; start < module.objects.length; start += TYPES_PER_FILE) {
    const objects = module.objects.slice(start, start + TYPES_PER_FILE);
    yield written(`types${start / TYPES_PER_FILE || ""}`, (file) => objects.forEach((each) => writeObject(file, each)));
  }
  if (module.enums.length > 0) yield written("enums", (file) => module.enums.forEach((each) => writeEnum(file, each)));
  if (module === modules.config)
    yield written("config", (file) => sdk.bound.config().forEach((each) => writeVariable(file, each)));
  for (const resource of module.resources) yield written(nameOf(resource), (file) => writeResource(file, resource));
  for (const called of module.functions)
    yield written(nameOf(called), (file) => writeFunction(file, called), parameterNames(called));
}

function supportOf(bound: Package, packageName: string): string {
  const { version, server, base } = pluginOf(bound);
  const texts = {
    name: bound.name,
    version,
    server,
    baseName: base?.name,
    baseVersion: base?.version,
    parameter: base?.value,
  };
  const template = readRuntime("support.go");
  return `${GENERATED}\n\n${template}`
    .replace("package support", `package ${packageName}`)
    .replace("isExtension = false", `isExtension = ${base?.isExtension === true}`)
    .replace(/^const (\w+) = ""$/gm, (_, key: string) => `const ${key} = ${quote(getOwn(texts, key) ?? "")}`);
}
