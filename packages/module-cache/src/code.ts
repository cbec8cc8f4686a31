import { dirname } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { loader, type Part } from "./loader.js";

export interface Code {
  /** V8 compares only the source's length. */
  readonly sourceSum: number;
  readonly data: Uint8Array;
}

export type CodeByFile = ReadonlyMap<string, Code>;

/** On a line of its own, so that positions in the source stay as they are. */
const OPENING = "(function (exports, require, module, __filename, __dirname) {\n";
/** Code that Node has not compiled itself cannot call `import`. */
const MAY_IMPORT = /\bimport\s*[(/]/;
/** A twin never does, though it may have a method of that name. tools/twins writes this line. */
const TWIN = "// The CommonJS twin of a Purlin bundle.";
const NONE = new Uint8Array();

export function cacheCode(stored: CodeByFile | undefined, covers: (filename: string) => boolean): Part<CodeByFile> {
  const loaded = new Map<string, { readonly sourceSum: number; readonly script: Script | undefined }>();
  let hasChanged = false;

  function scriptOf(source: string, filename: string): Script | undefined {
    const sourceSum = crc32(source);
    const known = stored?.get(filename);
    const cachedData = known?.sourceSum === sourceSum ? known.data : undefined;
    const isLeftToNode = cachedData ? cachedData.length === 0 : !source.startsWith(TWIN) && MAY_IMPORT.test(source);
    const script = isLeftToNode ? undefined : compile(source, filename, cachedData);
    hasChanged ||= !cachedData || script?.cachedDataRejected === true;
    loaded.set(filename, { sourceSum, script });
    return script;
  }

  const { _compile: compileInNode } = loader.prototype;
  loader.prototype._compile = function (...args) {
    const [source, filename, format] = args;
    const isCovered = (format ?? "commonjs") === "commonjs" && covers(filename);
    const script = isCovered ? scriptOf(source, filename) : undefined;
    if (!script) return compileInNode.apply(this, args);
    const run = script.runInThisContext() as (...args: unknown[]) => unknown;
    return run.call(this.exports, this.exports, requireFor(this), this, filename, dirname(filename));
  };

  return {
    hasChanged: () => hasChanged,
    // By now a script has the code of every function that was called too.
    save() {
      const all = new Map(stored);
      for (const [filename, { sourceSum, script }] of loaded)
        all.set(filename, { sourceSum, data: script?.createCachedData() ?? NONE });
      return all;
    },
  };
}

/** Undefined for a syntax error. Node then reports it, or finds that this is an ES module. */
function compile(source: string, filename: string, cachedData: Uint8Array | undefined): Script | undefined {
  const body = source.startsWith("#!") ? `//${source.slice(2)}` : source;
  try {
    return new Script(`${OPENING}${body}\n})`, { filename, lineOffset: -1, cachedData });
  } catch {
    return undefined;
  }
}

function requireFor(module: NodeJS.Module): NodeJS.Require {
  const resolve = (request: string, options?: object): string =>
    loader._resolveFilename(request, module, false, options);
  resolve.paths = (request: string): string[] | null => loader._resolveLookupPaths(request, module);
  const require = (request: string): unknown => module.require(request);
  return Object.assign(require, {
    resolve,
    main: process.mainModule,
    extensions: loader._extensions,
    cache: loader._cache,
  });
}
