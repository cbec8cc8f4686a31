import { statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, resolve } from "node:path";
import { loader, type Part } from "./loader.js";

export interface Resolutions {
  /** By the requiring module's folder and the request. */
  readonly files: Record<string, string>;
  /** The folders and manifests that decided them, each with its stamp then. If one differs, all are dropped. */
  readonly witnesses: Record<string, string>;
}

const PATH = /^(\/|\.\.?(\/|$))/;
const PACKAGE = /^(@[^/]+\/)?[^/]+/;

export function cacheResolutions(stored: Resolutions | undefined): Part<Resolutions> {
  const holds = stored && Object.entries(stored.witnesses).every(([path, stamp]) => stampOf(path) === stamp);
  const { files, witnesses }: Resolutions = holds ? stored : { files: {}, witnesses: {} };
  let hasChanged = false;
  const witness = (path: string): string => (witnesses[path] ??= stampOf(path));

  /** Notes all that could lead the request elsewhere. Gives false if it has no such list. */
  function witnessSearch(request: string, parent: NodeJS.Module): boolean {
    if (PATH.test(request)) return witnessTarget(resolve(parent.path, request));
    const name = PACKAGE.exec(request)?.[0] ?? "";
    for (const folder of parent.paths) {
      if (!witness(folder)) continue;
      witness(dirname(`${folder}/${name}`));
      if (witness(`${folder}/${name}/package.json`)) return witnessTarget(`${folder}/${request}`);
    }
    return false;
  }

  function witnessTarget(path: string): true {
    witness(dirname(path));
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) [path, `${path}/package.json`].forEach(witness);
    return true;
  }

  const resolveInNode = loader._resolveFilename;
  loader._resolveFilename = (request, parent, isMain, options) => {
    const ask = (): string => resolveInNode.call(loader, request, parent, isMain, options);
    if (!parent?.filename || options || isBuiltin(request)) return ask();
    const key = `${parent.path}\0${request}`;
    const known = files[key];
    if (known) return known;
    const file = ask();
    if (witnessSearch(request, parent) && witness(dirname(file))) {
      files[key] = file;
      hasChanged = true;
    }
    return file;
  };

  return { hasChanged: () => hasChanged, save: () => ({ files, witnesses }) };
}

/** Empty for what is absent. That of a folder changes with its list of names. */
function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
  } catch {
    return "";
  }
}
