import { execFileSync } from "node:child_process";
import { readSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { type Compilation, compileFailure, type CompileSettings, jsonLine } from "./settings.js";

const LINE_FEED = 0x0a;
const CHUNK_BYTES = 65_536;

/** The JavaScript of a program's files. One that no import statement leads to is compiled when it is loaded. */
export class Compiled {
  readonly #settings: CompileSettings;
  readonly #code: Map<string, string>;
  readonly #host: number | undefined;

  /** `host` is a descriptor on which the language host compiles files. A plugin has none. */
  constructor({ code = {}, ...settings }: CompileSettings, host?: number) {
    this.#host = host;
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
    const answer = this.#host === undefined ? runCompiler(this.#settings, root) : ask(this.#host, root);
    const compilation = JSON.parse(answer) as Compilation;
    if (compilation.errors) throw compileError(compilation.errors);
    for (const [path, code] of Object.entries(compilation.code)) this.#code.set(path, code);
  }
}

function runCompiler(settings: CompileSettings, root: string): string {
  const args = ["--no-warnings", settings.compileScript, "once", JSON.stringify({ settings, root })];
  return execFileSync(process.execPath, args, { encoding: "utf8", maxBuffer: Infinity });
}

/** Sends a line and waits for one, without the event loop: `require` cannot wait in any other way. */
function ask(descriptor: number, root: string): string {
  writeFileSync(descriptor, jsonLine(root));
  const chunks: Buffer[] = [];
  while (chunks.at(-1)?.at(-1) !== LINE_FEED) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    try {
      const size = readSync(descriptor, chunk);
      if (size === 0) throw compileError(`Purlin ended before it had compiled ${root}`);
      chunks.push(chunk.subarray(0, size));
    } catch (error) {
      // A signal that the program handles interrupts the wait.
      if ((error as NodeJS.ErrnoException).code !== "EINTR") throw error;
    }
  }
  return Buffer.concat(chunks).toString();
}

/** The SDK prints an error of this name without a stack. */
function compileError(errors: string): Error {
  return Object.assign(new Error(compileFailure(errors)), { name: "TSError" });
}
