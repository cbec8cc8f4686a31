import Module, { createRequire, register } from "node:module";
import { pathToFileURL } from "node:url";
import { Compiled } from "../typescript/compiled.js";
import { type PathAliases, resolveAlias } from "../typescript/paths.js";
import { type CompileSettings, isOwnSource } from "../typescript/settings.js";
import type { SdkLoader } from "./sdk-loader.js";

type CompilingModule = NodeJS.Module & { _compile(code: string, filename: string): unknown };

export function registerTypeScript(load: SdkLoader, settings: CompileSettings): void {
  const compiled = new Compiled(settings);
  const { extensions } = createRequire(import.meta.url);
  const loadScript = extensions[".js"];
  for (const extension of [".ts", ".tsx", ".cts", ...(settings.allowJs ? [".js", ".jsx"] : [])]) {
    const original = extensions[extension] ?? loadScript;
    extensions[extension] = (module, filename): unknown =>
      // Node also gives the handler of `.js` every extension that it does not know, such as `.cjs`.
      filename.endsWith(extension) && isOwnSource(filename)
        ? (module as CompilingModule)._compile(compiled.code(filename), filename)
        : original(module, filename);
  }
  if (settings.aliases) followAliases(settings.aliases);
  if (settings.esm) register(pathToFileURL(settings.esmHooks), { data: settings });

  // The SDK maps stacks with this library, which would look for source maps in the files on disk.
  load<{ install(options: object): void }>("source-map-support").install({
    retrieveFile: (path: string) => compiled.known(path),
  });
}

function followAliases(aliases: PathAliases): void {
  const loader = Module as unknown as {
    _resolveFilename: (specifier: string, parent?: NodeJS.Module, ...rest: unknown[]) => string;
  };
  const original = loader._resolveFilename;
  loader._resolveFilename = (specifier, parent, ...rest) => {
    try {
      return original.call(loader, specifier, parent, ...rest);
    } catch (error) {
      const aliased = isOwnSource(parent?.filename ?? "") ? resolveAlias(aliases, specifier) : undefined;
      if (!aliased) throw error;
      return original.call(loader, aliased, parent, ...rest);
    }
  };
}
