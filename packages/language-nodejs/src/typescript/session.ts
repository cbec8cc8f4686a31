// What the compiler keeps from one compilation to the next: parsed files, and where imports have led. Types are never
// kept, so each compilation checks the program's files in full.
import { createRequire } from "node:module";
import type TypeScript from "typescript";
import type { Compiler } from "./compiler-options.js";
import { isInstalledDeclaration } from "./declarations.js";
import { inputKey, observeFile, revalidate } from "./inputs.js";
import { RecordedFiles } from "./recorded-files.js";
import type { CompileSettings, Inputs } from "./settings.js";

interface Parsed {
  readonly file: TypeScript.SourceFile;
  readonly content: string | undefined;
}

/** The state for one set of compiler options. */
interface Reusable {
  readonly parsed: Map<string, Parsed>;
  program?: TypeScript.Program | undefined;
}

/** A compilation uses two at most: the project's options, and those for CommonJS in their place. */
const KEPT_OPTION_SETS = 2;

export class Session {
  readonly ts: Compiler;
  readonly files: RecordedFiles;
  /** The compiler and our own script, as this process has loaded them. */
  readonly #tools: Inputs;
  readonly #byOptions = new Map<string, Reusable>();

  constructor({ compiler, compileScript, programDirectory }: CompileSettings) {
    this.#tools = Object.fromEntries(
      [compiler, compileScript].map((path) => [inputKey("read", path), observeFile(path).fingerprint]),
    );
    this.ts = createRequire(compileScript)(compiler) as Compiler;
    this.files = new RecordedFiles(this.ts.sys, programDirectory);
  }

  /** Whether another version of the compiler or of Purlin has been installed since this process loaded them. */
  get isOutdated(): boolean {
    return revalidate(this.#tools) === undefined;
  }

  get inputs(): Inputs {
    return { ...this.files.inputs, ...this.#tools };
  }

  /** Starts a compilation, and forgets what no longer holds. */
  begin(): void {
    if (this.files.begin()) return;
    // Before 5.3, the compiler notes in each parsed file where its imports lead.
    if (!(this.ts as Partial<Compiler>).JSDocParsingMode) this.#byOptions.clear();
    for (const reusable of this.#byOptions.values()) reusable.program = undefined;
  }

  createProgram(roots: readonly string[], options: TypeScript.CompilerOptions): TypeScript.Program {
    const reusable = this.#reusableFor(options);
    const host = this.#createHost(options, reusable.parsed);
    return (reusable.program = this.ts.createProgram(roots, options, host, reusable.program));
  }

  #reusableFor(options: TypeScript.CompilerOptions): Reusable {
    const key = JSON.stringify(options);
    const reusable = this.#byOptions.get(key) ?? { parsed: new Map() };
    this.#byOptions.delete(key);
    this.#byOptions.set(key, reusable);
    for (const old of [...this.#byOptions.keys()].slice(0, -KEPT_OPTION_SETS)) this.#byOptions.delete(old);
    return reusable;
  }

  #createHost(options: TypeScript.CompilerOptions, parsed: Map<string, Parsed>): TypeScript.CompilerHost {
    const { ts, files } = this;
    const host = Object.assign(ts.createCompilerHost(options), files.host);
    // As `tsc` does from 5.3 on.
    const { ParseForTypeErrors, ParseNone } = (ts as Partial<Compiler>).JSDocParsingMode ?? {};
    host.jsDocParsingMode = ParseForTypeErrors;
    const parse = host.getSourceFile.bind(host);
    host.getSourceFile = (path, how, onError, mustBeNew) => {
      const before = mustBeNew ? undefined : parsed.get(path);
      // The nearest package.json decides whether a file is an ES module.
      const format = typeof how === "object" ? how.impliedNodeFormat : undefined;
      if (before && before.file.impliedNodeFormat === format) {
        if (files.contentOf(path) === undefined) files.host.readFile(path);
        if (files.contentOf(path) === before.content) return before.file;
      }
      const isBare = typeof how === "object" && isInstalledDeclaration(path);
      const file = parse(path, isBare ? { ...how, jsDocParsingMode: ParseNone } : how, onError, mustBeNew);
      if (file) parsed.set(path, { file, content: files.contentOf(path) });
      return file;
    };
    return host;
  }
}
