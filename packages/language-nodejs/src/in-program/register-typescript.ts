import Module, { createRequire, register } from "node:module";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Compiled } from "../typescript/compiled.js";
import { findSource, type PathAliases, resolveAlias } from "../typescript/paths.js";
import { type CompileSettings, isOwnSource } from "../typescript/settings.js";
import type { TypeScriptPlan } from "../typescript/plan.js";
import type { COMPILER_DESCRIPTORS } from "./plan.js";
import type { SdkLoader } from "./sdk-loader.js";

type CompilingModule = NodeJS.Module & { _compile(code: string, filename: string): unknown };

/** `descriptors` lead to the language host's compiler. */
export function registerTypeScript(
  load: SdkLoader,
  { typescript, tsNode }: TypeScriptPlan,
  descriptors?: typeof COMPILER_DESCRIPTORS,
): void {
  if (typescript) runCompiled(load, typescript, descriptors);
  if (tsNode) {
    process.env.PULUMI_NODEJS_TYPESCRIPT = "true";
    if (tsNode.tsconfig) process.env.PULUMI_NODEJS_TSCONFIG_PATH = tsNode.tsconfig;
  }
  const chosen = typescript ?? tsNode;
  if (chosen) resolveSources(chosen.aliases);
}

function runCompiled(load: SdkLoader, settings: CompileSettings, descriptors?: typeof COMPILER_DESCRIPTORS): void {
  const compiled = new Compiled(settings, descriptors?.main);
  const { extensions } = createRequire(import.meta.url);
  const loadScript = extensions[".js"];
  for (const extension of [".ts", ".tsx", ".cts", ...(settings.compilesJs ? [".js", ".jsx"] : [])]) {
    const original = extensions[extension] ?? loadScript;
    extensions[extension] = (module, filename): unknown =>
      // Node also gives the handler of `.js` every extension that it does not know, such as `.cjs`.
      filename.endsWith(extension) && isOwnSource(filename)
        ? (module as CompilingModule)._compile(compiled.code(filename), filename)
        : original(module, filename);
  }
  if (settings.esm) register(pathToFileURL(settings.esmHooks), { data: { settings, host: descriptors?.loader } });

  // The SDK maps stacks with this library, which would look for source maps in the files on disk.
  load<{ install(options: object): void }>("source-map-support").install({
    retrieveFile: (path: string) => compiled.known(path),
  });
}

/** Where Node finds nothing for an import of the program's, looks for what the compiler has taken it to mean. */
function resolveSources(aliases: PathAliases | undefined): void {
  const loader = Module as unknown as {
    _resolveFilename: (specifier: string, parent?: NodeJS.Module, ...rest: unknown[]) => string;
  };
  const original = loader._resolveFilename;
  loader._resolveFilename = (specifier, parent, ...rest) => {
    try {
      return original.call(loader, specifier, parent, ...rest);
    } catch (error) {
      const from = parent?.filename;
      if (!from || !isOwnSource(from)) throw error;
      // Only the message says where `imports` or `exports` in a package.json have led.
      const mapped = /^Cannot find module '(\/.*)'/.exec((error as Error).message)?.[1];
      const missing = specifier.startsWith(".") ? resolve(dirname(from), specifier) : mapped;
      const source = (missing && findSource(missing)) ?? (aliases && resolveAlias(aliases, specifier));
      if (!source) throw error;
      return original.call(loader, source, parent, ...rest);
    }
  };
}
