// Binds PCL source, passes it to a language's program emitter, and returns the files and diagnostics.
import { posix } from "node:path";
import { type Diagnostic, formatDiagnostics, hasErrors, NOWHERE, type Range } from "@purlin/hcl";
import { type JsonObject, messageOf, PurlinError } from "@purlin/model";
import { bindProject, directorySource, filesSource, type ProgramSource, type Project } from "@purlin/pcl";
import type { Network } from "@purlin/protocol";
import { DiagnosticSeverity, type Diagnostic as WireDiagnostic } from "@purlin/protocol/pulumi/codegen/hcl";
import type { GeneratedProgram, GenerateProgramRequest } from "@purlin/protocol/purlin/v1/codegen";
import { Document, visit } from "yaml";
import type { GeneratedFile } from "../generated-file.js";
import { schemaLoader } from "../loader.js";
import type { CheckJob, CompileError } from "./compiler.js";
import { Origins } from "./origins.js";

export interface ProgramRequest {
  /** If false, only source files are generated, and no project files such as package.json. */
  readonly isProject: boolean;
  /** The project's name, or "program" if there is no project. */
  readonly name: string;
  readonly source: ProgramSource;
  /** Paths of local SDKs (archives or folders) by package, relative to the program. The core SDK is "pulumi". */
  readonly localDependencies: Readonly<Record<string, string>>;
  /** Reports something that the language cannot express. After that, the caller gets the error and no files. */
  readonly refuse: (range: Range, message: string) => void;
  /** Records that a statement comes from `range`, for the compiler's errors. Returns the code to print for it. */
  readonly mark: (range: Range | undefined, code: string) => string;
}

/** How the source files of a language are finished and checked. */
export interface Toolchain {
  /** The ending of a source file's name. */
  readonly extension: string;
  /** The characters that begin a line comment. */
  readonly marker: string;
  format?(text: string): string | Promise<string>;
  /** Compiles an installed project. */
  check(job: CheckJob): Promise<CompileError[]>;
}

export interface ProgramEmitter {
  /** The value of `runtime` in Pulumi.yaml. */
  readonly runtime: string | JsonObject;
  readonly toolchain?: Toolchain;
  /** Returns the files, with paths relative to the program's folder. The caller adds Pulumi.yaml. */
  generate(project: Project, request: ProgramRequest): GeneratedFile[] | Promise<GeneratedFile[]>;
}

export async function generateProgram(
  emitter: ProgramEmitter,
  request: GenerateProgramRequest,
  network: Network,
): Promise<GeneratedProgram> {
  const { files, diagnostics } = await generateFiles(emitter, request, network);
  return {
    files: hasErrors(diagnostics) ? [] : files.map(({ path, text }) => ({ path, text })),
    diagnostics: diagnostics.map(toWireDiagnostic),
  };
}

/** Compiles the project in the target directory. It is generated again in memory, to find where an error comes from. */
export async function checkProgram(
  emitter: ProgramEmitter,
  request: GenerateProgramRequest,
  network: Network,
  job: Omit<CheckJob, "cwd">,
): Promise<WireDiagnostic[]> {
  const errors = (await emitter.toolchain?.check({ ...job, cwd: request.targetDirectory })) ?? [];
  const known = errors.length > 0 ? (await generateFiles(emitter, request, network)).files : [];
  return errors.map(({ path, line = 0, message }) => {
    const range = known.find((file) => file.path === path)?.ranges[line - 1] ?? NOWHERE;
    const summary = path ? `${message} (${path}:${line})` : message;
    return { ...toWireDiagnostic({ severity: "error", message: summary, range }), detail: "" };
  });
}

interface FinishedFile {
  readonly path: string;
  readonly text: string;
  /** The origin of each line. */
  readonly ranges: readonly (Range | undefined)[];
}

async function generateFiles(
  emitter: ProgramEmitter,
  request: GenerateProgramRequest,
  network: Network,
): Promise<{ files: FinishedFile[]; diagnostics: Diagnostic[] }> {
  const { sources, sourceDirectory, strict } = request;
  const settings = request.project ? (JSON.parse(request.project) as JsonObject) : undefined;
  const main = typeof settings?.main === "string" ? settings.main : "";
  const source = sourceDirectory ? directorySource(sourceDirectory) : filesSource(sources);
  if (sourceDirectory && (await source("")).size === 0)
    throw new PurlinError("PROGRAM_NOT_FOUND", `there are no .pp files in ${sourceDirectory}`);
  const { project, diagnostics } = await bindProject({
    source,
    load: schemaLoader(network, request.loaderAddress),
    strict,
  });
  const folder = posix.join(request.targetDirectory, main);
  // An SDK inside the project gets a relative path, so that the project can be moved.
  const localDependencies = Object.entries(request.localDependencies).map(([name, path]): [string, string] => [
    name,
    path.startsWith(posix.join(request.targetDirectory, "/"))
      ? `./${posix.relative(folder, path)}`.replace(/^\.\/\.\./, "..")
      : path,
  ]);
  const origins = new Origins();
  const generated =
    project &&
    (await emitter.generate(project, {
      isProject: settings !== undefined,
      source,
      localDependencies: Object.fromEntries(localDependencies),
      name: typeof settings?.name === "string" ? settings.name : "program",
      mark: origins.mark,
      refuse(range, message) {
        const isReported = diagnostics.some((each) => each.range === range && each.message === message);
        if (!isReported) diagnostics.push({ severity: "error", message, range });
      },
    }));
  async function finish(path: string, code: string): Promise<Omit<FinishedFile, "path">> {
    const { toolchain } = emitter;
    if (!toolchain || !path.endsWith(toolchain.extension)) return { text: code, ranges: [] };
    const text = origins.asComments(code, toolchain.marker);
    try {
      return origins.extract((await toolchain.format?.(text)) ?? text);
    } catch (error) {
      const message = `${path} cannot be formatted: ${messageOf(error).split("\n")[0]}`;
      diagnostics.push({ severity: "warning", message, range: NOWHERE });
      return origins.extract(text);
    }
  }
  const files: FinishedFile[] = [];
  for (const [path, code] of hasErrors(diagnostics) ? [] : (generated ?? []))
    files.push({ path: posix.join(main, path), ...(await finish(path, code)) });
  // `head` is spread twice: first to put `name` and `runtime` at the top, and then to override the old runtime.
  const head = { name: settings?.name, runtime: emitter.runtime };
  if (settings) files.push({ path: "Pulumi.yaml", text: projectFile({ ...head, ...settings, ...head }), ranges: [] });
  return { files, diagnostics };
}

/** Quotes the texts that YAML 1.2 leaves bare and Pulumi reads as a date or a number, like `2012-10-17` or `1_000`. */
function projectFile(settings: object): string {
  const document = new Document(settings);
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string" && /^(\d{4}-\d|[-+]?0[box]|[-+.\d][\d.e+-]*_)/i.test(node.value))
        node.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString();
}

/** Converts a diagnostic for gRPC. The source excerpt goes in `detail`, since the receiver may not have the file. */
export function toWireDiagnostic(diagnostic: Diagnostic): WireDiagnostic {
  const { severity, message, range } = diagnostic;
  function positionAt(offset: number): Record<"line" | "column" | "byte", bigint> {
    const { line, column } = range.file.position(offset);
    return { line: BigInt(line), column: BigInt(column), byte: BigInt(offset) };
  }
  return {
    severity: severity === "error" ? DiagnosticSeverity.DIAG_ERROR : DiagnosticSeverity.DIAG_WARNING,
    summary: message,
    detail: formatDiagnostics([{ ...diagnostic, message: "" }]).replace(/^.*\n?/, ""),
    subject: range.file.name
      ? { filename: range.file.name, start: positionAt(range.start), end: positionAt(range.end) }
      : undefined,
  };
}
