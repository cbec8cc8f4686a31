// Where Purlin's packages are installed, and how a user adds to them.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { PurlinError } from "@purlin/model";

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly peerDependencies?: Readonly<Record<string, string>>;
}

/** Reads the package.json of the package that a file belongs to. */
export function manifestOf(file: string): Manifest | undefined {
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    const path = join(folder, "package.json");
    if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8")) as Manifest;
  }
  return undefined;
}

/** The sentence that tells how to put packages beside the one that `file` belongs to. */
export function installHint(packages: readonly string[], file: string = fileURLToPath(import.meta.url)): string {
  const names = packages.map((name) => (/[\^~]/.test(name) ? `"${name}"` : name)).join(" ");
  const [root = "", inside] = file.split("/node_modules/");
  if (inside === undefined) return `Run \`npm install ${names}\`.`;
  const usesPnpm = inside.startsWith(".pnpm/");
  const isGlobal = usesPnpm ? basename(dirname(root)) === "global" : !existsSync(join(root, "package.json"));
  if (isGlobal) return `Run \`${usesPnpm ? "pnpm add" : "npm install"} --global ${names}\`.`;
  const command = usesPnpm ? "pnpm add" : existsSync(join(root, "yarn.lock")) ? "yarn add" : "npm install";
  return `Run \`${command} ${names}\` in ${root}.`;
}

/** The error for a missing `@purlin/<name>`. Nobody holds that scope on npm yet, so it is never installed automatically. */
export function missingPackage(name: string): PurlinError {
  return new PurlinError("COMPONENT_NOT_INSTALLED", `@purlin/${name} is not installed`, {
    hint: installHint([`@purlin/${name}`]),
  });
}

/** Fails, with the install command, unless these are installed: optional peers of the module at the URL `importer`, such as a cloud's SDK. */
export function assertPeersInstalled(importer: string, peers: readonly string[], purpose: string): void {
  const missing = peers.filter((name) => !canResolve(importer, name));
  if (missing.length === 0) return;
  const file = fileURLToPath(importer);
  const ranges = manifestOf(file)?.peerDependencies;
  throw new PurlinError(
    "COMPONENT_NOT_INSTALLED",
    `${purpose} needs ${missing.join(" and ")}, which Purlin does not bring`,
    {
      hint: installHint(
        missing.map((name) => `${name}@${ranges?.[name] ?? "latest"}`),
        file,
      ),
    },
  );
}

function canResolve(importer: string, name: string): boolean {
  try {
    createRequire(importer).resolve(name);
    return true;
  } catch {
    return false;
  }
}
