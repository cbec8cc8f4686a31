import type TypeScript from "typescript";
import { type Compiler, readCompilerOptions } from "./compiler-options.js";
import { Session } from "./session.js";
import { type Compilation, type CompileSettings, isCommonJsOutput, isCompiled, NEEDS_NO_EMIT } from "./settings.js";
import { strippedOrEmitted, stripTypes } from "./stripping.js";

/** The entry point decides what is compiled, so errors about a config's list of files do not count either. */
const IGNORED_CODES = [NEEDS_NO_EMIT, 6059, 18002, 18003];

/** What only CommonJS has: its variables, and relative imports without the file's extension. */
const NEEDS_COMMONJS =
  /\b(require\(|__dirname\b|__filename\b|module\.exports\b)|\b(from|import) ["']\.[^"']*(?<!\.[cm]?js)["']/;

interface Task {
  readonly ts: Compiler;
  readonly session: Session;
  /** The compiler's own, with each access to the disk recorded. */
  readonly system: TypeScript.System;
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
export function compile(
  settings: CompileSettings,
  root: string,
  session: Session = new Session(settings),
): Compilation {
  session.begin();
  return { ...checkAndEmit(settings, root, session), inputs: session.inputs };
}

function checkAndEmit(settings: CompileSettings, root: string, session: Session): Compilation {
  const { ts } = session;
  const system = { ...ts.sys, ...session.files.host };
  const { options, fileNames, errors: configErrors } = readCompilerOptions(ts, system, settings);
  const relevant = (all: readonly TypeScript.Diagnostic[]): TypeScript.Diagnostic[] =>
    all.filter(({ code }) => !IGNORED_CODES.includes(code) && !settings.ignoredCodes.includes(code));
  const describe = (diagnostics: readonly TypeScript.Diagnostic[]): string =>
    ts.formatDiagnostics(diagnostics, {
      getCanonicalFileName: (path) => path,
      getCurrentDirectory: () => settings.programDirectory,
      getNewLine: () => "\n",
    });
  if (relevant(configErrors).length > 0) return { code: {}, errors: describe(relevant(configErrors)) };

  const { code, diagnostics } = emitForNode({ ts, session, system, settings, options, root, fileNames });
  // The compiler objects to many options that work, such as the SDK's defaults beside the user's. So, as with ts-node,
  // only an error in a file stops the program. The others may explain it.
  if (!relevant(diagnostics).some(({ file }) => file)) return { code, errors: "" };
  // The SDK's compiler is too old for much that Node runs.
  const stripped = settings.prefersStripping && settings.kind === "bundled" && stripTypes(system.readFile(root) ?? "");
  if (stripped) return { code: { [root]: stripped }, errors: "" };
  return { code: {}, errors: describe(relevant(diagnostics)) };
}

function emitForNode(task: Task): Emitted {
  const { ts, system, settings, options, root } = task;
  const emit = settings.mode === "transpile" ? transpile : emitProgram;
  const { code, diagnostics } = emit(task);
  if (settings.prefersStripping) {
    for (const [path, emitted] of Object.entries(code))
      if (!isCommonJsOutput(emitted)) code[path] = strippedOrEmitted(ts, system.readFile(path) ?? "", emitted);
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
  const { session, settings, options, root, fileNames } = task;
  const program = session.createProgram([...fileNames, root], options);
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
function ownImports({ ts, system, settings, options }: Task, file: TypeScript.SourceFile, output: string): string[] {
  const remaining = new Set(ts.preProcessFile(output, true, true).importedFiles.map(({ fileName }) => fileName));
  return file.statements.flatMap((statement) => {
    const specifier =
      ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement) ? statement.moduleSpecifier : undefined;
    if (!specifier || !ts.isStringLiteral(specifier)) return [];
    // `rewriteRelativeImportExtensions` changes the ending.
    if (!remaining.has(specifier.text) && !remaining.has(specifier.text.replace(/ts$/, "js"))) return [];
    const target = ts.resolveModuleName(specifier.text, file.fileName, options, system).resolvedModule
      ?.resolvedFileName;
    return target && isCompiled(target, settings) ? [target] : [];
  });
}

function transpile(task: Task): Emitted {
  const { ts, system, settings, options, root } = task;
  const { moduleResolution, ...others } = options;
  const code: Record<string, string> = {};
  const diagnostics: TypeScript.Diagnostic[] = [];
  const loaded = new Set([root]);
  for (const fileName of loaded) {
    // Without the whole program, the compiler cannot tell that a file is an ES module.
    const isEsModule = settings.esm && !fileName.endsWith(".cts");
    const compilerOptions = isEsModule ? { ...others, module: ts.ModuleKind.ESNext } : options;
    const source = system.readFile(fileName) ?? "";
    const result = ts.transpileModule(source, { fileName, compilerOptions, reportDiagnostics: true });
    code[fileName] = result.outputText;
    diagnostics.push(...(result.diagnostics ?? []));
    const file = ts.createSourceFile(fileName, source, ts.ScriptTarget.Latest);
    for (const target of ownImports(task, file, result.outputText)) loaded.add(target);
  }
  return { code, diagnostics };
}
