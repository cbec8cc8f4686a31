import { mapValues, MASKED_SECRET, present, verifyIntegrity } from "@purlin/model";
import { type DeployRequest, type DeployResult, DeployStatus, Operation } from "@purlin/protocol/purlin/v1/deployment";
import { Reporter } from "./events/reporter.js";
import { findLeftovers, type Leftovers } from "./flows/leftovers.js";
import { dropSettledCreates } from "./flows/pending-creates.js";
import { engineServices } from "./monitor/engine-services.js";
import { openPlan } from "./plan/open.js";
import { Policies } from "./policy/policies.js";
import { Language } from "./program/language.js";
import type { LaunchContext } from "./providers/launch.js";
import { schemaLoader } from "./providers/schema-loader.js";
import { decodeState, staleEntries } from "./operations/base-state.js";
import { Control, isAwaiting } from "./context/control.js";
import { openRun } from "./operations/open-run.js";
import { operate, runsProgram } from "./operations/operations.js";
import type { Ports } from "./context/ports.js";
import { describePlannedOutputs } from "./operations/planned-outputs.js";
import { persist, type Run } from "./run/run.js";
import { readOptions, readSettings } from "./context/settings.js";
import { Spans } from "./context/spans.js";
import { ViewInbox } from "./run/view-inbox.js";

/** One operation on one stack, from its first event to its last. */
export class Deployer {
  readonly #request: DeployRequest;
  readonly #ports: Ports;
  readonly #reporter: Reporter;
  readonly #control: Control;
  /** Run in reverse. */
  readonly #cleanUps: (() => unknown)[] = [];
  #run: Run | undefined;
  #plannedOutputsJson = "";

  constructor(request: DeployRequest, ports: Ports) {
    const { parallel, continueOnError, showSecrets, debug } = readOptions(request);
    this.#request = request;
    this.#ports = ports;
    this.#reporter = new Reporter(ports.emit, {
      dryRun: request.dryRun,
      showSecrets,
      debug,
      log: ports.log,
      whenReady: ports.whenReady,
    });
    // One object that cannot be read is no reason not to read the others.
    this.#control = new Control(
      (error, urn) => this.#reporter.error(error, urn),
      parallel,
      continueOnError || request.operation === Operation.OPERATION_REFRESH,
      new Spans(ports.span),
    );
  }

  /** Starts no further step, and asks providers to end the calls that they can. */
  interrupt(): void {
    this.#control.interrupt();
    void this.#run?.providers.cancelAll();
  }

  /** Gives up the calls in flight, which stay on record as pending. */
  abandon(): void {
    this.#control.interrupt();
    void this.#run?.providers.closeAll(0);
  }

  async deploy(): Promise<DeployResult> {
    const started = Date.now();
    const { config, secretConfigKeys } = this.#request;
    this.#reporter.redactor.addPublic(Object.values(this.#request.stack ?? {}));
    this.#reporter.redactor.addConfig(this.#request);
    this.#reporter.redactor.addText(this.#request.environment.PULUMI_ACCESS_TOKEN ?? "");
    this.#ports.emit({
      preludeEvent: {
        config: mapValues(config, (value, key) =>
          secretConfigKeys.includes(key) ? MASKED_SECRET : this.#reporter.redact(value),
        ),
      },
    });
    let planJson = "";
    try {
      planJson = await this.#operate();
    } catch (error) {
      if (!this.#control.interrupted) this.#control.abort(error);
    }
    await this.#control.idle();
    const leftovers = this.#run && findLeftovers(this.#run);
    if (this.#run) await finishRecording(this.#run).catch(() => undefined);
    this.#reporter.muted = true;
    for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
    return this.#finish(started, planJson, leftovers);
  }

  async #operate(): Promise<string> {
    const ports = this.#ports;
    const settings = readSettings(this.#request);
    const views = new ViewInbox();
    const engine = await ports.listen([...engineServices(this.#reporter, views), schemaLoader(() => context)]);
    this.#cleanUps.push(() => engine.close());
    views.address = engine.address;
    const context: LaunchContext = {
      settings,
      ports,
      reporter: this.#reporter,
      control: this.#control,
      engineAddress: engine.address,
    };

    const starting = runsProgram(settings) ? Language.start(context) : undefined;
    const stopped = starting?.catch(() => undefined);
    this.#cleanUps.push(async () => (await stopped)?.stop());
    const policies = new Policies(context);
    const policiesStarted = policies.start();
    const policiesSettled = policiesStarted.catch(() => undefined);
    this.#cleanUps.push(() => policiesSettled.then(() => policies.stop()));
    const stored = await ports.readState(settings.stack);
    const [base, { plan, serialize }] = await Promise.all([
      decodeState(stored, ports),
      openPlan(settings, stored, ports),
    ]);
    const run = openRun(context, base, { views, plan, policies });
    this.#run = run;
    this.#cleanUps.push(
      () => run.providers.closeAll(),
      () => run.hooks.callbacks.close(),
    );

    await policiesStarted;
    await operate(run, { launching: context, language: await starting, isStale: staleEntries(base) });
    await this.#control.idle();
    if (settings.dryRun && !this.#control.halted) this.#reporter.suggestAliases(settings.project.runtime);
    // A real run is verified by the backend as well, but a preview would never get there.
    if (settings.dryRun && !settings.options.disableIntegrityChecking) verifyIntegrity(run.ledger.snapshot());
    if (this.#control.failed || this.#control.interrupted) return "";
    if (settings.dryRun && ports.set)
      this.#plannedOutputsJson = JSON.stringify(await describePlannedOutputs(run, base, ports));
    return (await serialize?.()) ?? "";
  }

  #finish(started: number, planJson: string, leftovers: Leftovers | undefined): DeployResult {
    const { interrupted, failed, firstError } = this.#control;
    const { changes: resourceChanges } = this.#reporter;
    const [result, status] = interrupted
      ? (["canceled", DeployStatus.DEPLOY_STATUS_CANCELLED] as const)
      : failed
        ? (["failed", DeployStatus.DEPLOY_STATUS_FAILED] as const)
        : (["succeeded", DeployStatus.DEPLOY_STATUS_SUCCEEDED] as const);
    const durationSeconds = Math.round((Date.now() - started) / 1000);
    const isPreview = this.#request.dryRun;
    const PolicyPacks = this.#run?.policies.versions ?? {};
    this.#ports.emit({
      summaryEvent: {
        maybeCorrupt: false,
        durationSeconds,
        resourceChanges,
        PolicyPacks,
        isPreview,
        result,
        ...present({ awaited: !interrupted && isAwaiting(firstError) }),
        ...leftovers,
      },
    });
    this.#ports.emit({ cancelEvent: {} });
    const error = failed ? this.#reporter.describeError(firstError) : undefined;
    return { status, resourceChanges, planJson, error, plannedOutputsJson: this.#plannedOutputsJson };
  }
}

/** A failure here has been reported by `persist`. */
async function finishRecording(run: Pick<Run, "control" | "ledger">): Promise<void> {
  await persist(run);
  await dropSettledCreates(run);
}
