// Copies every built package, and all that they depend on, into `standalone`. That is what an install from git gets,
// since npm can neither pack workspaces with their root nor find them in a registry.
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { publishedWorkspaces } from "./workspaces.js";

interface Dependent {
  readonly dependencies?: object;
  readonly optionalDependencies?: object;
  readonly peerDependencies?: object;
  readonly peerDependenciesMeta?: Readonly<Record<string, { readonly optional?: boolean }>>;
}

const TARGET = "standalone";
const copied = new Set<string>();

function targetOf(path: string): string {
  return join(TARGET, path.replace(/^packages\//, "node_modules/@purlin/"));
}

/** As Node finds it. An optional one may be absent. */
function installedAt(name: string, from: string): string | undefined {
  const path = join(from, "node_modules", name);
  if (existsSync(path)) return path;
  return from === "." ? undefined : installedAt(name, dirname(from));
}

function copyDependencies(folder: string): void {
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Dependent;
  const peers = Object.keys(manifest.peerDependencies ?? {}).filter(
    (name) => !manifest.peerDependenciesMeta?.[name]?.optional,
  );
  const names = [...Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }), ...peers];
  for (const name of names.filter((each) => !each.startsWith("@purlin/"))) {
    const source = installedAt(name, folder);
    if (!source || copied.has(source)) continue;
    copied.add(source);
    cpSync(source, targetOf(source), { recursive: true, filter: (path) => relative(source, path) !== "node_modules" });
    copyDependencies(source);
  }
}

rmSync(TARGET, { recursive: true, force: true });
for (const { folder, manifest } of publishedWorkspaces()) {
  for (const name of ["package.json", "README.md", "LICENSE", ...(manifest.files ?? [])]) {
    const source = join(folder, name);
    // Types are not built for this.
    if (name !== "types") cpSync(source, targetOf(source), { recursive: true });
  }
  copyDependencies(folder);
}
