// Runs a folder of `.tf` files as a stack's program.
import { formatDiagnostics, type Value } from "@purlin/hcl";
import { type Job, optionReader } from "@purlin/language-kit";
import { asUrn, type PropertyMap, PurlinError, STACK_TYPE } from "@purlin/model";
import { createClient, type Network, toWireProperties } from "@purlin/protocol";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import type { RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { Reporter } from "@purlin/terraform-config";
import {
  type LockedPlugin,
  readLockFile,
  TERRAFORM_LOCK_KIND,
  TERRAFORM_MODULE_LOCK_KIND,
  writeLockFile,
} from "@purlin/workspace";
import { type Configuration, loadConfiguration } from "./config/load.js";
import { assertNoErrors, ConfigurationError } from "./errors.js";
import { DYNAMIC, Encoder } from "./providers/properties.js";
import { evaluateConfiguration } from "./run/evaluation.js";
import { HookServer } from "./run/hook-server.js";
import { at } from "./run/requests.js";
import { Session } from "./run/session.js";
import { rootValues } from "./run/variables.js";
import { ModuleInstaller } from "./sources/installer.js";
import { assertLocked, isFrozen, lockEntriesOf } from "./sources/lock-entries.js";

interface Loaded {
  readonly configuration: Configuration;
  /** The lock file as it is, and the entries that the configuration needs. */
  readonly locked: readonly LockedPlugin[];
  readonly needed: readonly LockedPlugin[];
}

async function load(job: Job, network: Network, mapperAddress: string, isExplicit: boolean): Promise<Loaded> {
  optionReader(job.options, []);
  const { programDirectory: directory, env, output, signal } = job;
  const locked = (await readLockFile(job.rootDirectory)) ?? [];
  const installer = new ModuleInstaller({ context: { cwd: directory, env, output }, locked, isExplicit });
  const channel = network.connect(mapperAddress);
  try {
    const configuration = await loadConfiguration(installer, ".", {
      directory,
      mapper: createClient(MapperDefinition, channel),
      locked,
      signal,
    });
    const needed = lockEntriesOf(installer.entries, configuration.providers);
    assertLocked(needed, locked, env);
    return { configuration, locked, needed };
  } finally {
    channel.close();
  }
}

/** Fetches the modules and the providers, and pins them in the lock file. */
export async function installProgram(job: Job, network: Network): Promise<void> {
  const { locked, needed } = await load(job, network, job.engineAddress, true);
  const others = locked.filter(({ kind }) => kind !== TERRAFORM_LOCK_KIND && kind !== TERRAFORM_MODULE_LOCK_KIND);
  if (!isFrozen(job.env) && locked.length + needed.length > 0)
    await writeLockFile(job.rootDirectory, [...others, ...needed]);
}

export async function runProgram(job: Job, request: RunRequest, network: Network): Promise<Partial<RunResponse>> {
  if (job.announceDebugger)
    throw new PurlinError("COMMAND_UNSUPPORTED", "there is no debugger for Terraform's language");
  const { configuration } = await load(job, network, request.mapperTarget, false);
  const reporter = new Reporter();
  const values = await rootValues(configuration, request, job.env, reporter);
  assertNoErrors(reporter);
  if (reporter.diagnostics.length > 0) job.output("stderr", `${formatDiagnostics(reporter.diagnostics)}\n`);
  const [monitor, engine] = [network.connect(request.monitorAddress), network.connect(job.engineAddress)];
  const hooks = new HookServer(network);
  try {
    const { project, stack, config, dryRun: isPreview } = request;
    const { env, output, signal } = job;
    const client = createClient(ResourceMonitorDefinition, monitor);
    const { urn } = await client.registerResource(
      { type: STACK_TYPE, name: `${project}-${stack}`, acceptSecrets: true },
      { signal },
    );
    const session = new Session({
      configuration,
      monitor,
      engine,
      hooks,
      project,
      stack,
      config,
      isPreview,
      env,
      output,
      signal,
      owner: asUrn(urn),
    });
    const argument = (name: string): Promise<{ value: Value; groups: Set<never> } | undefined> =>
      Promise.resolve(values.has(name) ? { value: values.get(name) ?? null, groups: new Set() } : undefined);
    const conclusion = await evaluateConfiguration(session, { groups: new Set(), dependsOn: new Set(), argument });
    if (signal.aborted) return { bail: true };
    if ("error" in conclusion) return conclusion;
    await client.registerResourceOutputs(
      { urn, outputs: toWireProperties(stackOutputs(configuration, conclusion.outputs)) },
      { signal },
    );
    await client.signalAndWaitForShutdown({}, { signal });
    return {};
  } catch (error) {
    if (error instanceof ConfigurationError) return { error: formatDiagnostics([error.diagnostic]) };
    throw error;
  } finally {
    await hooks.close();
    monitor.close();
    engine.close();
  }
}

/** As in Terraform, an output that is null is left out. */
function stackOutputs({ root }: Configuration, values: ReadonlyMap<string, Value>): PropertyMap {
  const entries = [...root.definition.outputs].map(
    ([name, output]) =>
      [name, at(output.value.range, () => new Encoder().value(DYNAMIC, values.get(name) ?? null, [name]))] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}
