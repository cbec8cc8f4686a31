// Lets Node import TypeScript in a package of ES modules. These run on Node's loader thread.
import { existsSync } from "node:fs";
import type { InitializeHook, LoadHook, ResolveHook } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Compiled } from "./typescript/compiled.js";
import { type PathAliases, resolveAlias } from "./typescript/paths.js";
import { type CompileSettings, isOwnSource } from "./typescript/settings.js";

let compiled: Compiled | undefined;
let aliases: PathAliases | undefined;

export const initialize: InitializeHook<CompileSettings> = (settings) => {
  aliases = settings.aliases;
  compiled = new Compiled(settings);
};

/** TypeScript has users write `./a.js` for the file `a.ts`. */
export const resolve: ResolveHook = async (specifier, context, next) => {
  if (/^\.\.?\/.*\.[cm]?js$/.test(specifier) && context.parentURL?.startsWith("file:")) {
    const source = specifier.replace(/js$/, "ts");
    const exists = (relative: string): boolean => existsSync(new URL(relative, context.parentURL));
    if (!exists(specifier) && exists(source)) return next(source, context);
  }
  try {
    return await next(specifier, context);
  } catch (error) {
    const aliased = aliases && resolveAlias(aliases, specifier);
    if (!aliased) throw error;
    return next(pathToFileURL(aliased).href, context);
  }
};

export const load: LoadHook = (url, context, next) => {
  const path = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!compiled || !/\.([cm]?ts|tsx)$/.test(path) || !isOwnSource(path)) return next(url, context);
  if (path.endsWith(".cts")) return { format: "commonjs", shortCircuit: true };
  return { format: "module", source: compiled.code(path), shortCircuit: true };
};
