import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { readCached } from "./cache.js";
import { type Compilation, compileFailure, type CompileSettings } from "./settings.js";

/** The JavaScript of a program's files. One that no import statement leads to is compiled when it is loaded. */
export class Compiled {
  readonly #settings: CompileSettings;
  readonly #code: Map<string, string>;

  constructor({ code = {}, ...settings }: CompileSettings) {
    this.#settings = settings;
    this.#code = new Map(Object.entries(code));
  }

  code(path: string): string {
    if (!this.#code.has(path)) this.#compile(path);
    const code = this.#code.get(path);
    // To run an empty module in its place would leave out the file's resources.
    if (code === undefined) throw compileError(`the compiler gave no JavaScript for ${path}`);
    return code;
  }

  /** For stack traces, which name ES modules by URL. */
  known(location: string): string | undefined {
    return this.#code.get(location.startsWith("file:") ? fileURLToPath(location) : location);
  }

  #compile(root: string): void {
    const settings = this.#settings;
    const run = (): string =>
      execFileSync(process.execPath, ["--no-warnings", settings.compileScript, JSON.stringify(settings), root], {
        encoding: "utf8",
        maxBuffer: Infinity,
      });
    const compilation = readCached(settings, root) ?? (JSON.parse(run()) as Compilation);
    if (compilation.errors) throw compileError(compilation.errors);
    for (const [path, code] of Object.entries(compilation.code)) this.#code.set(path, code);
  }
}

/** The SDK prints an error of this name without a stack. */
function compileError(errors: string): Error {
  return Object.assign(new Error(compileFailure(errors)), { name: "TSError" });
}
