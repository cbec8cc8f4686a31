import { join } from "node:path";
import { crc32 } from "node:zlib";
import { cacheCode } from "./code.js";
import { readPack, writePack } from "./pack.js";
import { cacheResolutions } from "./resolutions.js";

export interface ModuleCacheOptions {
  /** Pulumi's home folder. Until it exists, nothing is kept. */
  readonly home: string;
  /** Runs that load the same modules should have the same name. */
  readonly name: string;
  /** Whether a file's code is kept. */
  readonly covers: (filename: string) => boolean;
}

/** Under these, Node has to see each module's source itself. */
const WATCHERS = /--(inspect|enable-source-maps|experimental-policy|(experimental-)?permission)/;

export function canCacheModules(): boolean {
  const { NODE_OPTIONS = "", NODE_V8_COVERAGE, NODE_DISABLE_COMPILE_CACHE } = process.env;
  const isWatched = WATCHERS.test([...process.execArgv, NODE_OPTIONS].join(" ")) || NODE_V8_COVERAGE;
  // Yarn's Plug'n'Play has a loader and a file system of its own.
  return !isWatched && !NODE_DISABLE_COMPILE_CACHE && !process.versions.pnp && typeof crc32 === "function";
}

/** Holds for every `require` from here on. What has changed is written when the process exits. */
export function enableModuleCache({ home, name, covers }: ModuleCacheOptions): void {
  if (!canCacheModules()) return;
  const { NODE_OPTIONS, NODE_PATH, NODE_PRESERVE_SYMLINKS } = process.env;
  const settings = [
    process.execPath,
    process.version,
    process.execArgv,
    NODE_OPTIONS,
    NODE_PATH,
    NODE_PRESERVE_SYMLINKS,
  ];
  const key = JSON.stringify([name, ...settings]);
  const path = join(home, "purlin", "modules", crc32(key).toString(16));
  const pack = readPack(path, key);
  const code = cacheCode(pack?.code, covers);
  const resolutions = cacheResolutions(pack?.resolutions);
  process.on("exit", () => {
    if (code.hasChanged() || resolutions.hasChanged())
      writePack(home, path, key, () => ({ code: code.save(), resolutions: resolutions.save() }));
  });
}
