// Binds PCL source, passes it to a language's program emitter, and returns the files and diagnostics.
import { posix } from "node:path";
import { type Diagnostic, formatDiagnostics, hasErrors, type Range } from "@purlin/hcl";
import { type JsonObject, PurlinError } from "@purlin/model";
import { bindProject, directorySource, filesSource, type ProgramSource, type Project } from "@purlin/pcl";
import type { Network } from "@purlin/protocol";
import { DiagnosticSeverity, type Diagnostic as WireDiagnostic } from "@purlin/protocol/pulumi/codegen/hcl";
import type { GeneratedProgram, GenerateProgramRequest } from "@purlin/protocol/purlin/v1/codegen";
import { Document, visit } from "yaml";
import type { GeneratedFile } from "../generated-file.js";
import { schemaLoader } from "../loader.js";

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
}

export interface ProgramEmitter {
  /** The value of `runtime` in Pulumi.yaml. */
  readonly runtime: string | JsonObject;
  /** Returns the files, with paths relative to the program's folder. The caller adds Pulumi.yaml. */
  generate(project: Project, request: ProgramRequest): GeneratedFile[] | Promise<GeneratedFile[]>;
}

export async function generateProgram(
  emitter: ProgramEmitter,
  request: GenerateProgramRequest,
  network: Network,
): Promise<GeneratedProgram> {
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
  const generated =
    project &&
    (await emitter.generate(project, {
      isProject: settings !== undefined,
      source,
      localDependencies: Object.fromEntries(localDependencies),
      name: typeof settings?.name === "string" ? settings.name : "program",
      refuse(range, message) {
        const isReported = diagnostics.some((each) => each.range === range && each.message === message);
        if (!isReported) diagnostics.push({ severity: "error", message, range });
      },
    }));
  const files = (generated ?? []).map(([path, text]) => ({ path: posix.join(main, path), text }));
  // `head` is spread twice: first to put `name` and `runtime` at the top, and then to override the old runtime.
  const head = { name: settings?.name, runtime: emitter.runtime };
  if (settings) files.push({ path: "Pulumi.yaml", text: projectFile({ ...head, ...settings, ...head }) });
  return { files: hasErrors(diagnostics) ? [] : files, diagnostics: diagnostics.map(toWireDiagnostic) };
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
