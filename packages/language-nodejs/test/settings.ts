import { createRequire } from "node:module";
import type { Folder } from "../../language-kit/test/harness.js";
import type { CompileSettings } from "../src/typescript/settings.js";

export function settingsFor(folder: Folder, more: Partial<CompileSettings> = {}): CompileSettings {
  return {
    compiler: createRequire(import.meta.url).resolve("typescript"),
    programDirectory: folder.root,
    tsconfig: folder.path("tsconfig.json"),
    kind: "own",
    node: process.execPath,
    nodeOptions: "",
    overrides: { module: "commonjs", target: "es2020" },
    mode: "check",
    loadsFiles: false,
    ignoredCodes: [],
    compilesJs: false,
    prefersStripping: false,
    aliases: undefined,
    esm: false,
    cacheDirectory: folder.path("cache"),
    compileScript: folder.path("compiler.cjs"),
    esmHooks: "",
    ...more,
  };
}
