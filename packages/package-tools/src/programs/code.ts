// Turns declarations in PCL into code that is to be added to the project's program.
import { PurlinError } from "@purlin/model";
import { reportDiagnostics } from "../packages/diagnostics.js";
import { failHost } from "../packages/sdk.js";
import { type Plugins, withLanguage } from "../session/host.js";
import type { ToolWorkspace } from "../workspace.js";

export function assertHasRuntime(workspace: ToolWorkspace): void {
  if (!workspace.requireProject().runtime)
    throw new PurlinError("NO_RUNTIME", "the project has no `runtime` to write code for");
}

export async function codeFor(plugins: Plugins, file: string, source: string, subject: string): Promise<string> {
  const request = { source: { [file]: source }, loaderTarget: plugins.call.engineAddress, strict: false };
  const generated = await withLanguage(plugins, ({ client }) =>
    client.generateProgram(request, plugins.call).catch(failHost),
  );
  const summary = `no code can be written for ${subject}`;
  reportDiagnostics(plugins.workspace, generated.diagnostics, "CONVERSION_FAILED", summary);
  return Object.values(generated.source)
    .map((bytes) => Buffer.from(bytes).toString())
    .join("\n");
}
