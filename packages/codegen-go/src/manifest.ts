import { optionsOf, quote } from "@purlin/codegen-core";
import { getOwn } from "@purlin/model";
import type { Package } from "@purlin/schema";
import { moduleVersion, pathsOf } from "./paths.js";
import { CORE_MODULE, CORE_VERSION, GO_VERSION } from "./versions.js";

export function manifestOf(
  own: string,
  dependencies: Iterable<Package>,
  local: Readonly<Record<string, string>>,
  others: Readonly<Record<string, string>>,
  versions: Readonly<Record<"core" | "go", string>> = { core: CORE_VERSION, go: GO_VERSION },
): string {
  const required = new Map([...Object.entries(others), [CORE_MODULE, versions.core]]);
  const replaced = new Map<string, string | undefined>([[CORE_MODULE, getOwn(local, "pulumi")]]);
  for (const other of dependencies) {
    const path = getOwn(local, other.name);
    // An SDK is known to be published only if its schema has `importBasePath`. `go mod tidy` has to find the others.
    if (!path && !optionsOf(other, "go").text("importBasePath")) continue;
    const module = path ? pathsOf(other).localModule : pathsOf(other).publishedModule;
    required.set(module, moduleVersion(module, other.version));
    replaced.set(module, path);
  }
  const requirements = [...required].map(([module, version]) => `\t${module} ${version}\n`).sort();
  const replacements = [...replaced].flatMap(([module, path]) =>
    path ? `\nreplace ${module} => ${quote(path)}\n` : [],
  );
  return `module ${own}\n\ngo ${versions.go}\n\nrequire (\n${requirements.join("")})\n${replacements.join("")}`;
}
