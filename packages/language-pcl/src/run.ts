import { schemaLoader } from "@purlin/codegen-core/program";
import { formatDiagnostics } from "@purlin/hcl";
import type { Job } from "@purlin/language-kit";
import { messageOf, PurlinError, STACK_TYPE } from "@purlin/model";
import { bindProject, directorySource, type Program } from "@purlin/pcl";
import { createClient, ignoreUnimplemented, type Network } from "@purlin/protocol";
import { EngineDefinition, LogSeverity } from "@purlin/protocol/pulumi/engine";
import type { RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { fullKey, MissingConfigError } from "./config.js";
import { execute, registerOutputs } from "./execute.js";
import { Frame } from "./frame.js";
import { Hooks } from "./hooks.js";
import { Session } from "./session.js";
import { known, Output, ProgramError, ResourceHandle } from "./values.js";

export async function runProgram(job: Job, request: RunRequest, network: Network): Promise<Partial<RunResponse>> {
  const source = directorySource(job.programDirectory);
  // Running a folder with no program would delete every resource.
  if ((await source("")).size === 0)
    throw new PurlinError("PROGRAM_NOT_FOUND", `there are no .pp files in ${job.programDirectory}`);
  if (job.announceDebugger) throw new PurlinError("COMMAND_UNSUPPORTED", "there is no debugger for PCL");
  const { project, diagnostics } = await bindProject({
    source,
    load: schemaLoader(network, request.loaderTarget),
    isSecret: (key) => request.configSecretKeys.includes(fullKey(key, request)),
  });
  if (!project) return { error: formatDiagnostics(diagnostics) };
  const monitor = network.connect(request.monitorAddress);
  const engine = network.connect(job.engineAddress);
  const hooks = new Hooks(job, network);
  try {
    const session = new Session(
      job,
      request,
      createClient(ResourceMonitorDefinition, monitor),
      createClient(EngineDefinition, engine),
      hooks,
    );
    session.mustSucceed(runStack(project.root, session));
    return await awaitResult(session);
  } finally {
    await hooks.close();
    monitor.close();
    engine.close();
  }
}

async function runStack(program: Program, session: Session): Promise<void> {
  const name = `${session.request.project}-${session.request.stack}`;
  const { urn } = await session.call((call) =>
    session.monitor.registerResource({ type: STACK_TYPE, name, acceptSecrets: true }, call),
  );
  const stack = new ResourceHandle(
    STACK_TYPE,
    name,
    Promise.resolve({ urn, id: undefined }),
    () => new Output(Promise.resolve(known(urn))),
  );
  const frame = new Frame(session, stack, "");
  registerOutputs(await execute(program, frame), frame);
}

/** Waits for the program to end. It succeeds only if all its work has, because undeclared resources get deleted. */
async function awaitResult(session: Session): Promise<Partial<RunResponse>> {
  const { failures, isStuck } = await session.waitUntilIdle();
  if (session.job.signal.aborted) return { bail: true };
  const message = [...new Set(failures.map(describe))].join("\n\n");
  if (failures.some((error) => error instanceof MissingConfigError)) {
    await session.engine.log({ severity: LogSeverity.ERROR, message });
    return { bail: true };
  }
  if (failures.length > 0) return { error: message };
  if (isStuck) return { error: "the inputs of some components wait for each other, so the program cannot end" };
  await session.monitor.signalAndWaitForShutdown({}, { signal: session.job.signal }).catch(ignoreUnimplemented);
  return {};
}

function describe(error: unknown): string {
  if (!(error instanceof ProgramError)) return messageOf(error);
  return formatDiagnostics([{ severity: "error", message: error.message, range: error.range, hint: error.hint }]);
}
