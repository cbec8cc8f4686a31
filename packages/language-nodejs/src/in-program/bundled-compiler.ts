// The SDK parses the functions that it serializes with the project's `typescript`. From version 7 on that has no API.
import Module from "node:module";
import { BUNDLED_COMPILER } from "../typescript/settings.js";
import { lazyExports } from "./lazy-modules.js";
import type { SdkLoader } from "./sdk-loader.js";

/** Has the SDK use its own copy of the compiler. */
export function useBundledCompiler(load: SdkLoader): void {
  replaceModule(
    load,
    "./typescript-shim",
    lazyExports(() => load(`./${BUNDLED_COMPILER}`)),
  );
}

/** Keeps the SDK from setting up ts-node for a plugin. */
export function disableTsNode(load: SdkLoader): void {
  const names = load<{ typeScriptRequireStrings(): { tsnodeRequire: string } }>("./tsutils");
  const bundled = "./vendor/ts-node@7.0.1";
  replaceModule(load, bundled, { register: () => undefined });
  const strings = { typescriptRequire: load.resolve("typescript"), tsnodeRequire: load.resolve(bundled) };
  names.typeScriptRequireStrings = () => strings;
}

function replaceModule(load: SdkLoader, specifier: string, exports: object): void {
  const path = load.resolve(specifier);
  load.cache[path] = Object.assign(new Module(path), { filename: path, loaded: true, exports });
}
