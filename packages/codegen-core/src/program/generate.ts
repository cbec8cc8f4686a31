// The way from PCL source to an emitter of programs, and back.
import { posix } from "node:path";
import { type Diagnostic, formatDiagnostics, hasErrors, type Range } from "@purlin/hcl";
import { type JsonObject, PurlinError } from "@purlin/model";
import { bindProject, directorySource, filesSource, type ProgramSource, type Project } from "@purlin/pcl";
import type { Network } from "@purlin/protocol";
import { DiagnosticSeverity, type Diagnostic as WireDiagnostic } from "@purlin/protocol/pulumi/codegen/hcl";
import type { GeneratedProgram, GenerateProgramRequest } from "@purlin/protocol/purlin/v1/codegen";
import { stringify } from "yaml";
import type { GeneratedFile } from "../component.js";
import { schemaLoader } from "../loader.js";

export interface ProgramRequest {
  /** When this is false only the program's own files are wanted, and none that make a project of them. */
  readonly isProject: boolean;
  /** Of the project, or "program". */
  readonly name: string;
  readonly source: ProgramSource;
  /** Paths of SDKs, packed or in folders, from the program's folder and by package. The core SDK is "pulumi". */
  readonly localDependencies: Readonly<Record<string, string>>;
  /** Says that the language cannot express something. No file is written then. */
  readonly refuse: (range: Range, message: string) => void;
}

export interface ProgramEmitter {
  /** For the project file. */
  readonly runtime: string | JsonObject;
  /** Paths are from the program's folder. The project file is not among them. */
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
  // What lies inside the project moves with it.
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
        const isSaid = diagnostics.some((each) => each.range === range && each.message === message);
        if (!isSaid) diagnostics.push({ severity: "error", message, range });
      },
    }));
  const files = (generated ?? []).map(([path, text]) => ({ path: posix.join(main, path), text }));
  // The runtime keeps its place, after the name.
  const head = { name: settings?.name, runtime: emitter.runtime };
  if (settings) files.push({ path: "Pulumi.yaml", text: stringify({ ...head, ...settings, ...head }) });
  return { files: hasErrors(diagnostics) ? [] : files, diagnostics: diagnostics.map(toWireDiagnostic) };
}

/** The excerpt travels in the detail, since the receiver may not have the file. */
export function toWireDiagnostic(diagnostic: Diagnostic): WireDiagnostic {
  const { severity, message, range } = diagnostic;
  function place(offset: number): Record<"line" | "column" | "byte", bigint> {
    const { line, column } = range.file.position(offset);
    return { line: BigInt(line), column: BigInt(column), byte: BigInt(offset) };
  }
  return {
    severity: severity === "error" ? DiagnosticSeverity.DIAG_ERROR : DiagnosticSeverity.DIAG_WARNING,
    summary: message,
    detail: formatDiagnostics([{ ...diagnostic, message: "" }]).replace(/^.*\n?/, ""),
    subject: range.file.name
      ? { filename: range.file.name, start: place(range.start), end: place(range.end) }
      : undefined,
  };
}
