// Lets Node import TypeScript in a package of ES modules. These run on Node's loader thread.
import type { InitializeHook, LoadHook, ResolveHook } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Compiled } from "./typescript/compiled.js";
import { findSource, resolveAlias } from "./typescript/paths.js";
import { type CompileSettings, isCommonJsOutput, isCompiled } from "./typescript/settings.js";

let settings: CompileSettings;
let compiled: Compiled;

export const initialize: InitializeHook<{ settings: CompileSettings; host?: number }> = (data) => {
  settings = data.settings;
  compiled = new Compiled(settings, data.host);
};

/** Where Node finds nothing, looks for what the compiler has taken the import to mean. */
export const resolve: ResolveHook = async (specifier, context, next) => {
  try {
    return await next(specifier, context);
  } catch (error) {
    // Node has followed `imports` and `exports` in package.json to this URL.
    const { url } = error as { url?: string };
    const source =
      (url?.startsWith("file:") ? findSource(fileURLToPath(url)) : undefined) ??
      (settings.aliases && resolveAlias(settings.aliases, specifier));
    if (!source) throw error;
    return next(pathToFileURL(source).href, context);
  }
};

export const load: LoadHook = (url, context, next) => {
  const path = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!isCompiled(path, settings)) return next(url, context);
  const isCommonJs = path.endsWith(".cts") || (path.endsWith(".js") && context.format === "commonjs");
  if (isCommonJs || isCommonJsOutput(compiled.code(path))) return { format: "commonjs", shortCircuit: true };
  return { format: "module", source: compiled.code(path), shortCircuit: true };
};
