import { createRequire } from "node:module";
import { resolve } from "node:path";
import type TypeScript from "typescript";
import { fingerprint, inputKey, type Access } from "./cache.js";
import { type Compiler, readCompilerOptions } from "./compiler-options.js";
import { type Compilation, type CompileSettings, isCommonJsOutput, isCompiled, NEEDS_NO_EMIT } from "./settings.js";
import { strippedOrEmitted, stripTypes } from "./stripping.js";

/** The entry point decides what is compiled, so errors about a config's list of files do not count either. */
const IGNORED_CODES = [NEEDS_NO_EMIT, 6059, 18002, 18003];

/** What only CommonJS has: its variables, and relative imports without the file's extension. */
const NEEDS_COMMONJS =
  /\b(require\(|__dirname\b|__filename\b|module\.exports\b)|\b(from|import) ["']\.[^"']*(?<!\.[cm]?js)["']/;

interface Task {
  readonly ts: Compiler;
  readonly settings: CompileSettings;
  readonly options: TypeScript.CompilerOptions;
  readonly root: string;
  /** More files whose declarations count. */
  readonly fileNames: readonly string[];
}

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

  const { options, fileNames, errors: configErrors } = readCompilerOptions(ts, ts.sys, settings);
  const relevant = (all: readonly TypeScript.Diagnostic[]): TypeScript.Diagnostic[] =>
    all.filter(({ code }) => !IGNORED_CODES.includes(code) && !settings.ignoredCodes.includes(code));
  const describe = (diagnostics: readonly TypeScript.Diagnostic[]): string =>
    ts.formatDiagnostics(diagnostics, {
      getCanonicalFileName: (path) => path,
      getCurrentDirectory: () => settings.programDirectory,
      getNewLine: () => "\n",
    });
  if (relevant(configErrors).length > 0) return { inputs, code: {}, errors: describe(relevant(configErrors)) };

  const { code, diagnostics } = emitForNode({ ts, settings, options, root, fileNames });
  // The compiler objects to many options that work, such as the SDK's defaults beside the user's. So, as with ts-node,
  // only an error in a file stops the program. The others may explain it.
  if (!relevant(diagnostics).some(({ file }) => file)) return { inputs, code, errors: "" };
  // The SDK's compiler is too old for much that Node runs.
  const stripped = settings.prefersStripping && settings.kind === "bundled" && stripTypes(ts.sys.readFile(root) ?? "");
  if (stripped) return { inputs, code: { [root]: stripped }, errors: "" };
  // `inputs` would not show that `include` matches a new file, which may be the cure.
  return { ...(!settings.loadsFiles && { inputs }), code: {}, errors: describe(relevant(diagnostics)) };
}

/** Notes each path before the compiler reads it. A file that changes in between then makes the cache miss. */
function recordAccesses(system: TypeScript.System, note: (access: Access, path: string) => unknown): void {
  const original = { ...system };
  system.readFile = (path, encoding) => (note("read", path), original.readFile(path, encoding));
  system.fileExists = (path) => (note("exists", path), original.fileExists(path));
  system.directoryExists = (path) => (note("exists", path), original.directoryExists(path));
  system.getDirectories = (path) => (note("list", path), original.getDirectories(path));
}

function emitForNode(task: Task): Emitted {
  const { ts, settings, options, root } = task;
  const emit = settings.mode === "transpile" ? transpile : emitProgram;
  const { code, diagnostics } = emit(task);
  if (settings.prefersStripping) {
    for (const [path, emitted] of Object.entries(code))
      if (!isCommonJsOutput(emitted)) code[path] = strippedOrEmitted(ts, ts.sys.readFile(path) ?? "", emitted);
  }
  // In a CommonJS package Node runs one ES module, as it does under Pulumi, but none that imports more TypeScript.
  const output = code[root] ?? "";
  const isStuck =
    !settings.esm &&
    /^(import|export)\b/m.test(output) &&
    ts.isExternalModule(ts.createSourceFile("code.js", output, ts.ScriptTarget.Latest)) &&
    (Object.keys(code).length > 1 || (NEEDS_COMMONJS.test(output) && !output.includes("import.meta")));
  if (!isStuck) return { code, diagnostics };
  const commonjs = { ...options, module: ts.ModuleKind.CommonJS, esModuleInterop: true, verbatimModuleSyntax: false };
  return { code: emit({ ...task, options: commonjs, settings: { ...settings, mode: "emit" } }).code, diagnostics };
}

function emitProgram(task: Task): Emitted {
  const { ts, settings, options, root, fileNames } = task;
  const host = ts.createCompilerHost(options);
  // As `tsc` does from 5.3 on. Most of a provider's declarations are comments.
  host.jsDocParsingMode = (ts as Partial<Compiler>).JSDocParsingMode?.ParseForTypeErrors;
  const program = ts.createProgram([...fileNames, root], options, host);
  const code: Record<string, string> = {};
  const diagnostics = [...program.getOptionsDiagnostics(), ...program.getGlobalDiagnostics()];
  const loaded = new Set([root]);
  for (const path of loaded) {
    const file = program.getSourceFile(path);
    if (!file) continue;
    diagnostics.push(...program.getSyntacticDiagnostics(file));
    if (settings.mode === "check") diagnostics.push(...program.getSemanticDiagnostics(file));
    program.emit(file, (_, text) => (code[path] = text));
    for (const target of ownImports(task, file, code[path] ?? "")) loaded.add(target);
  }
  return { code, diagnostics };
}

/** Lists the program's own files that this one loads and we compile. An import of types alone is absent from the output. */
function ownImports({ ts, settings, options }: Task, file: TypeScript.SourceFile, output: string): string[] {
  const remaining = new Set(ts.preProcessFile(output, true, true).importedFiles.map(({ fileName }) => fileName));
  return file.statements.flatMap((statement) => {
    const specifier =
      ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement) ? statement.moduleSpecifier : undefined;
    if (!specifier || !ts.isStringLiteral(specifier)) return [];
    // `rewriteRelativeImportExtensions` changes the ending.
    if (!remaining.has(specifier.text) && !remaining.has(specifier.text.replace(/ts$/, "js"))) return [];
    const target = ts.resolveModuleName(specifier.text, file.fileName, options, ts.sys).resolvedModule
      ?.resolvedFileName;
    return target && isCompiled(target, settings) ? [target] : [];
  });
}

function transpile(task: Task): Emitted {
  const { ts, settings, options, root } = task;
  const { moduleResolution, ...others } = options;
  const code: Record<string, string> = {};
  const diagnostics: TypeScript.Diagnostic[] = [];
  const loaded = new Set([root]);
  for (const fileName of loaded) {
    // Without the whole program, the compiler cannot tell that a file is an ES module.
    const isEsModule = settings.esm && !fileName.endsWith(".cts");
    const compilerOptions = isEsModule ? { ...others, module: ts.ModuleKind.ESNext } : options;
    const source = ts.sys.readFile(fileName) ?? "";
    const result = ts.transpileModule(source, { fileName, compilerOptions, reportDiagnostics: true });
    code[fileName] = result.outputText;
    diagnostics.push(...(result.diagnostics ?? []));
    const file = ts.createSourceFile(fileName, source, ts.ScriptTarget.Latest);
    for (const target of ownImports(task, file, result.outputText)) loaded.add(target);
  }
  return { code, diagnostics };
}
