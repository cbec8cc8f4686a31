import { type ErrorCode, PurlinError } from "@purlin/model";
import { type Diagnostic, DiagnosticSeverity } from "@purlin/protocol/pulumi/codegen/hcl";
import type { ToolWorkspace } from "../workspace.js";

export function isError({ severity }: Diagnostic): boolean {
  return severity !== DiagnosticSeverity.DIAG_WARNING;
}

export function describeDiagnostic({ subject, summary, detail }: Diagnostic): string {
  const place = subject?.filename
    ? `${[subject.filename, subject.start?.line, subject.start?.column].filter(Boolean).join(":")}: `
    : "";
  return place + (detail && detail !== summary ? `${summary}\n${detail}` : summary);
}

/** Passes on the warnings of a host or a converter, and fails with all of its errors. */
export function reportDiagnostics(
  workspace: ToolWorkspace,
  diagnostics: readonly Diagnostic[],
  code: ErrorCode,
  failure: string,
): void {
  for (const each of diagnostics) if (!isError(each)) workspace.notify(describeDiagnostic(each));
  const errors = diagnostics.filter(isError).map(describeDiagnostic);
  if (errors.length > 0) throw new PurlinError(code, [failure, ...errors].join("\n\n"));
}
