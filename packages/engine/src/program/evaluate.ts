import { PurlinError, STACK_TYPE } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import type { ProgramFlow } from "../flows/declare.js";
import { closeComponents } from "../flows/outputs.js";
import { InvokeDependencies } from "../monitor/dependencies.js";
import { Monitor } from "../monitor/monitor.js";
import { Packages, requiredSpecs } from "../monitor/packages.js";
import { programSupport } from "../monitor/program-support.js";
import type { Sdk, Session } from "../monitor/session.js";
import { DefaultProviders } from "../flows/default-providers.js";
import { fetchProviders, type LaunchContext } from "../providers/launch.js";
import { packageName } from "../providers/package-spec.js";
import type { Run } from "../run/run.js";
import { runsDeleteHooks } from "../steps/delete.js";
import type { Language } from "./language.js";

export interface Evaluation extends ProgramFlow {
  readonly launching: LaunchContext;
  readonly language: Language;
}

/** A program may send all its requests at once. This many keep every slot busy, and the others wait in the program. */
const MIN_CALLS_AT_ONCE = 1024;

/** Runs the program. What it does not declare is deleted, so any doubt that it finished has to be a failure. */
export async function evaluate(run: Run, { launching, language, declare, afterwards }: Evaluation): Promise<void> {
  const { control, reporter } = run;
  const { ports } = launching;
  const required = requiredSpecs(await language.requiredPackages());
  if (!run.settings.options.skipPluginPreInstall) await fetchProviders(required, launching);
  const session: Session = {
    run,
    declare,
    hashAssets: ports.hashAssets,
    address: "",
    defaults: new DefaultProviders(run, declare, new Map(required.map((spec) => [packageName(spec), spec]))),
    packages: new Packages(run),
    inherited: new Map(),
    remoteTransforms: new Map(),
    remotePositions: new Map(),
    stackTransforms: [],
    invokeTransforms: [],
    unconstructed: [],
    dependencies: new InvokeDependencies(run.declarations),
    sdk: sdkOf(run.settings.project.runtime, language, () => monitor.hasCurrentSdk),
  };
  const dismissal = signal();
  const wantsToStay = signal();
  const monitor: Monitor = new Monitor(session, {
    dismissed: dismissal.fired,
    // The program's exit code is the better proof that it finished, so it is kept waiting only for its hooks.
    programDone() {
      if (!run.ledger.base.some(({ removed, state }) => !removed && runsDeleteHooks(state))) return Promise.resolve();
      wantsToStay.fire();
      return dismissal.fired;
    },
  });
  const callsAtOnce = Math.min(Math.max(MIN_CALLS_AT_ONCE, 2 * run.settings.options.parallel), 2 ** 31 - 1);
  const listener = await ports.listen([monitor.service(), programSupport(run)], { callsAtOnce });
  session.address = listener.address;
  const cancel = new AbortController();
  const ended = language.run(listener.address, cancel.signal).then((failure) => {
    if (cancel.signal.aborted || reporter.muted) return;
    if (failure) control.abort(failure);
    else if (monitor.outstanding > 0)
      control.abort(incomplete(`while ${monitor.outstanding} of its requests had no answer yet`));
  });

  try {
    await Promise.race([ended, wantsToStay.fired, control.whenHalted]);
    if (!control.halted) assertComplete(run, monitor);
    if (!control.halted && language.needsCompletionCheck && !monitor.sawProgramEnd())
      throw incomplete("before its last line");
    monitor.closed = true;
    await control.idle();
    control.endAllReplacements();
    closeComponents(run);
    if (!control.halted) await afterwards();
  } catch (error) {
    control.abort(error);
  } finally {
    await control.idle();
    if (control.halted) {
      reporter.muted = true;
      cancel.abort();
    }
    dismissal.fire();
    await Promise.race([ended, control.whenHalted]);
    cancel.abort();
    await listener.close();
  }
}

function sdkOf(runtime: string, language: Language, isCurrent: () => boolean): Sdk {
  const isAtLeast = async (least: string): Promise<boolean> =>
    ((await language.sdkVersion())?.compare(least) ?? -1) >= 0;
  return {
    takesFailureForUnknown: async () =>
      ["nodejs", "bun"].includes(runtime) && !isCurrent() && !(await isAtLeast("3.252.0")),
    takesFailedReads: async () => runtime === "pcl" || (await isAtLeast("3.271.0")),
  };
}

function assertComplete(
  { ledger, settings }: Pick<Run, "ledger" | "settings">,
  { session, outstanding }: Monitor,
): void {
  if (outstanding > 0) throw incomplete(`while ${outstanding} of its requests had no answer yet`);
  const root = ledger.base.find(({ state }) => state.type === STACK_TYPE && !state.delete);
  const declaredRoot = session.run.declarations.all().some(({ outcome }) => outcome?.state.type === STACK_TYPE);
  if (root && !declaredRoot) throw incomplete("without starting its stack");
  const component = session.unconstructed.find((urn) => ledger.live(urn));
  if (
    component &&
    !settings.dryRun &&
    settings.operation === Operation.OPERATION_UPDATE &&
    !session.run.control.failed
  ) {
    throw new PurlinError(
      "PROVIDER_UNAVAILABLE",
      `the component ${component} could not be built, because its provider is left out`,
      {
        hint: "Include that provider in the update.",
      },
    );
  }
}

function incomplete(how: string): PurlinError {
  return new PurlinError("PROGRAM_INCOMPLETE", `the program ended ${how}, so nothing is deleted`, {
    hint: "Look for a call that exits the process, and for work that nothing waits for.",
  });
}

function signal(): { fired: Promise<void>; fire: () => void } {
  let fire = (): void => undefined;
  const fired = new Promise<void>((resolve) => (fire = resolve));
  return { fired, fire };
}
