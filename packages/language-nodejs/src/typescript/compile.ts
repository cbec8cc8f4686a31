import { createRequire } from "node:module";
import { resolve } from "node:path";
import type TypeScript from "typescript";
import { fingerprint, inputKey, type Access } from "./cache.js";
import { type Compiler, readCompilerOptions } from "./compiler-options.js";
import { readAliases } from "./paths.js";
import { type Compilation, type CompileSettings, isOwnSource } from "./settings.js";

/** Errors about the list of files in a config file. That list is not used: the entry point decides what is compiled. */
const IGNORED_CODES = [6059, 18002, 18003];

interface Emitted {
  readonly code: Record<string, string>;
  readonly diagnostics: readonly TypeScript.Diagnostic[];
}

/** Checks and emits `root`, and the files that importing it loads. */
export function compile(settings: CompileSettings, root: string): Compilation {
  const ts = createRequire(settings.compileScript)(settings.compiler) as Compiler;
  const inputs: Record<string, string> = {};
  const note = (access: Access, path: string): string =>
    (inputs[inputKey(access, resolve(path))] ??= fingerprint(inputKey(access, resolve(path))));
  note("read", settings.compiler);
  note("read", settings.compileScript);
  recordAccesses(ts.sys, note);

  const { options, errors: configErrors } = readCompilerOptions(ts, ts.sys, settings);
  const relevant = (all: readonly TypeScript.Diagnostic[]): TypeScript.Diagnostic[] =>
    all.filter(({ code }) => !IGNORED_CODES.includes(code));
  const { noCheck, ...checked } = options;
  const emit = (settings.transpileOnly ?? noCheck) ? transpile : checkAndEmit;
  const { code, diagnostics } =
    relevant(configErrors).length > 0 ? { code: {}, diagnostics: configErrors } : emit(ts, checked, root, settings);
  const errors = ts.formatDiagnostics(relevant(diagnostics), {
    getCanonicalFileName: (path) => path,
    getCurrentDirectory: () => settings.programDirectory,
    getNewLine: () => "\n",
  });
  return { inputs, code, errors, allowJs: options.allowJs === true, aliases: readAliases(options) };
}

/** Notes each path before the compiler reads it. A file that changes in between then makes the cache miss. */
function recordAccesses(system: TypeScript.System, note: (access: Access, path: string) => unknown): void {
  const original = { ...system };
  system.readFile = (path, encoding) => (note("read", path), original.readFile(path, encoding));
  system.fileExists = (path) => (note("exists", path), original.fileExists(path));
  system.directoryExists = (path) => (note("exists", path), original.directoryExists(path));
  system.getDirectories = (path) => (note("list", path), original.getDirectories(path));
}

function checkAndEmit(ts: Compiler, options: TypeScript.CompilerOptions, root: string): Emitted {
  const host = ts.createCompilerHost(options);
  // As `tsc` does from 5.3 on. Most of a provider's declarations are comments.
  host.jsDocParsingMode = (ts as Partial<Compiler>).JSDocParsingMode?.ParseForTypeErrors;
  const program = ts.createProgram([root], options, host);
  const code: Record<string, string> = {};
  const diagnostics = [...program.getOptionsDiagnostics(), ...program.getGlobalDiagnostics()];
  const loaded = new Set([root]);
  for (const path of loaded) {
    const file = program.getSourceFile(path);
    if (!file) continue;
    diagnostics.push(...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file));
    program.emit(file, (_, text) => (code[path] = text));
    for (const target of ownImports(ts, options, file, code[path] ?? "")) loaded.add(target);
  }
  return { code, diagnostics };
}

/** Lists the program's own TypeScript files that this one loads. An import of types alone is absent from the output. */
function ownImports(
  ts: Compiler,
  options: TypeScript.CompilerOptions,
  file: TypeScript.SourceFile,
  output: string,
): string[] {
  const remaining = new Set(ts.preProcessFile(output, true, true).importedFiles.map(({ fileName }) => fileName));
  return file.statements.flatMap((statement) => {
    const specifier =
      ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement) ? statement.moduleSpecifier : undefined;
    if (!specifier || !ts.isStringLiteral(specifier) || !remaining.has(specifier.text)) return [];
    const target = ts.resolveModuleName(specifier.text, file.fileName, options, ts.sys).resolvedModule
      ?.resolvedFileName;
    return target && isOwnSource(target) && /(?<!\.d)\.([cm]?ts|tsx)$/.test(target) ? [target] : [];
  });
}

function transpile(ts: Compiler, options: TypeScript.CompilerOptions, root: string, { esm }: CompileSettings): Emitted {
  // Without the whole program, the compiler cannot tell that a file is an ES module.
  const { moduleResolution, ...others } = options;
  const compilerOptions = esm && !root.endsWith(".cts") ? { ...others, module: ts.ModuleKind.ESNext } : options;
  const code: Record<string, string> = {};
  const diagnostics: TypeScript.Diagnostic[] = [];
  const loaded = new Set([root]);
  for (const fileName of loaded) {
    const source = ts.sys.readFile(fileName) ?? "";
    const result = ts.transpileModule(source, { fileName, compilerOptions, reportDiagnostics: true });
    code[fileName] = result.outputText;
    diagnostics.push(...(result.diagnostics ?? []));
    for (const target of ownImports(
      ts,
      options,
      ts.createSourceFile(fileName, source, ts.ScriptTarget.Latest),
      result.outputText,
    ))
      loaded.add(target);
  }
  return { code, diagnostics };
}
