// What the commands that run the engine have in common.
import type { DeployOptions, DeployOutcome, Stack } from "@purlin/automation";
import type { EngineEvent } from "@purlin/model";
import type { InferredOptionTypes } from "yargs";
import { type Session, text, toggle } from "../command.js";
import { Digest } from "../display/digest.js";
import { withInterrupts } from "../interrupts.js";
import { assertAtMostOne, seconds, usageError, wholeNumber } from "../values.js";
import { CONFIG_FILE, JSON_OUTPUT, SHOW_SECRETS, STACK, type TARGETS, WAIT, YES } from "./flags.js";

export const RUNNING = {
  ...{ ...STACK, ...CONFIG_FILE, ...JSON_OUTPUT, ...SHOW_SECRETS },
  parallel: text("The most provider operations at once", "p"),
  diff: toggle("Show every input, and long values whole"),
  "show-sames": toggle("Show unchanged resources too"),
  "suppress-outputs": toggle("Do not show the stack's outputs"),
  debug: toggle("Show the debug messages of programs and providers", "d"),
  "disable-integrity-checking": toggle("Go on although the state is invalid"),
};

export const CHANGING = {
  ...{ ...YES, ...WAIT },
  "skip-preview": toggle("Do not preview first", "f"),
  "preview-only": toggle("Only preview"),
  message: text("A note for the stack's history", "m"),
};

export const PROGRAM = {
  "run-program": toggle("Run the program in a refresh or a destroy too, for its hooks and provider config"),
  client: text("The address of a language host that is running already"),
};
export const REFRESH = { refresh: toggle("Refresh the state first", "r") };
export const EXPECT_NO_CHANGES = { "expect-no-changes": toggle("Exit with 7 if anything changes") };
export const CONTINUE = { "continue-on-error": toggle("Go on with what does not depend on a failed resource") };

type AllFlags = typeof RUNNING &
  typeof CHANGING &
  typeof PROGRAM &
  typeof TARGETS &
  typeof REFRESH &
  typeof EXPECT_NO_CHANGES &
  typeof CONTINUE;
export type DeployFlags = Partial<InferredOptionTypes<AllFlags>>;

export interface Deployment {
  /** As in "Previewing update" and "Updating". */
  readonly words: readonly [noun: string, gerund: string];
  readonly stack: Stack;
  readonly operate: (options: DeployOptions) => Promise<DeployOutcome>;
}

export function engineOptions(flags: DeployFlags): DeployOptions {
  for (const flag of ["target", "exclude"] as const) {
    if (flags[`${flag}-dependents`] && !flags[flag]?.length) throw usageError(`--${flag}-dependents needs --${flag}`);
  }
  return {
    parallel: wholeNumber("--parallel", flags.parallel),
    targets: flags.target,
    targetDependents: flags["target-dependents"],
    excludes: flags.exclude,
    excludeDependents: flags["exclude-dependents"],
    refresh: flags.refresh,
    runProgram: flags["run-program"],
    client: flags.client,
    continueOnError: flags["continue-on-error"],
    expectNoChanges: flags["expect-no-changes"],
    disableIntegrityChecking: flags["disable-integrity-checking"],
    showSecrets: flags["show-secrets"],
    debug: flags.debug,
    message: flags.message,
    previewOnly: flags["preview-only"],
    waitForLockSeconds: seconds("--wait-for-lock", flags["wait-for-lock"]),
  };
}

/** Previews, asks and runs, and shows the events of both runs. */
export async function deploy(
  { terminal }: Session,
  flags: DeployFlags,
  { words: [noun, gerund], stack, operate }: Deployment,
): Promise<DeployOutcome> {
  assertAtMostOne(flags, "skip-preview", "preview-only");
  const ask = !flags["preview-only"] && terminal.needsConfirmation(flags.yes || flags["skip-preview"]);
  if (ask && flags.json) throw usageError("--json needs --yes or --preview-only");
  const { Progress } = await import("../display/progress.js");
  const progressOf = (preview: boolean): InstanceType<typeof Progress> =>
    new Progress(terminal, {
      heading: `${preview ? `Previewing ${noun} of` : gerund} ${stack.name.project}/${stack.name.stack} in ${stack.backend.info.url}`,
      preview,
      diff: flags.diff === true,
      showSames: flags["show-sames"] === true,
      suppressOutputs: flags["suppress-outputs"] === true,
      refreshing: noun === "refresh",
    });
  const displays = { preview: progressOf(true), update: progressOf(false) };
  const digest = new Digest(flags["show-sames"] === true);

  function onEvent(event: EngineEvent, phase: "preview" | "update"): void {
    if (!flags.json) return displays[phase].handle(event);
    if (phase === "update") return terminal.print(JSON.stringify(event));
    digest.handle(event);
    // Before an update, the preview is worth printing only if it is where things end.
    if (event.summaryEvent && (flags["preview-only"] || event.summaryEvent.result !== "succeeded"))
      terminal.printJson(digest);
  }

  async function confirm({ resourceChanges }: DeployOutcome): Promise<void> {
    if (ask)
      await terminal.confirm(
        Object.keys(resourceChanges).some((op) => op !== "same")
          ? `Perform this ${noun}?`
          : `No resource changes. Record this ${noun}?`,
      );
  }

  return withInterrupts(terminal, (interrupts) =>
    operate({ ...engineOptions(flags), ...interrupts, onEvent, confirm: flags["skip-preview"] ? undefined : confirm }),
  );
}
