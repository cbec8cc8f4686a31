// Checks that a converted project compiles.
import { PurlinError } from "@purlin/model";
import { withEmitter } from "@purlin/plugin-host";
import type { GenerateProjectRequest } from "@purlin/protocol/pulumi/language";
import { describeDiagnostic } from "../packages/diagnostics.js";
import type { Plugins } from "../session/host.js";
import { inSource } from "./origins.js";

/** The runtimes whose hosts, if they are ours, leave the program to an emitter. */
const EMITTERS = ["nodejs", "python", "go"];
const MAX_ERRORS = 20;

/** `request` is what the project was generated from. It can be compiled only if its dependencies are installed. */
export async function assertCompiles(
  { workspace, host, call }: Plugins,
  runtime: string,
  { loaderTarget, ...request }: GenerateProjectRequest,
  isInstalled: boolean,
): Promise<void> {
  if (!EMITTERS.includes(runtime) || (await host.find({ kind: "language", name: runtime }))?.source !== "purlin")
    return;
  if (!isInstalled) return workspace.notify("the program was not compiled, since its dependencies are not installed");
  const { diagnostics } = await withEmitter(runtime, workspace.context, (emitter) =>
    emitter.checkProgram({ ...request, loaderAddress: loaderTarget }, { signal: call.signal }),
  );
  if (diagnostics.length === 0) return;
  const shown = await inSource(diagnostics.slice(0, MAX_ERRORS), request.sourceDirectory);
  const rest = diagnostics.length > MAX_ERRORS ? [`and ${diagnostics.length - MAX_ERRORS} more`] : [];
  throw new PurlinError(
    "COMPILE_FAILED",
    ["the converted program does not compile", ...shown.map(describeDiagnostic), ...rest].join("\n"),
    { hint: `The project is in ${request.targetDirectory}. Correct it there, or change the source and convert again.` },
  );
}
