// What the commands that run the engine have in common.
import type { DeployOutcome, Phase, RunOptions, Stack } from "@purlin/automation";
import type { EngineEvent } from "@purlin/model";
import { type DeployFlags, type Session, stackOf } from "../command.js";
import { openDisplay } from "../display/open.js";
import { readUserFile, writeUserFile } from "../files.js";
import { withInterrupts } from "../interrupts.js";
import { usageError } from "../syntax/usage-error.js";
import { wholeNumber } from "../syntax/values.js";
import { losesOutputs, removedOutputsIn, warnOfReferrers } from "./guards.js";

/** How the display speaks of each operation. */
export const OPERATION_WORDS = {
  update: ["update", "Updating"],
  refresh: ["refresh", "Refreshing"],
  destroy: ["destroy", "Destroying"],
  import: ["import", "Importing into"],
} as const;

/** Opens the stack, and saves the values of `--config` to it. */
export async function configuredStack(
  session: Session,
  flags: Pick<DeployFlags, "stack" | "configFile" | "config" | "configPath">,
): Promise<Stack> {
  const { automation } = session;
  if (flags.configPath && !flags.config) throw usageError("--config-path needs --config");
  const stack = await stackOf(session, flags);
  if (flags.config)
    await automation.setAllConfig(stack, flags.config.map(automation.splitAssignment), { path: flags.configPath });
  return stack;
}

/** Gives `run` the plan of `--plan`, and writes the one that it makes to the file of `--save-plan`. */
export async function withPlanFiles(
  session: Session,
  { plan, savePlan }: { readonly plan?: string | undefined; readonly savePlan?: string | undefined },
  run: (options: { planJson: string | undefined; generatePlan: boolean }) => Promise<DeployOutcome>,
): Promise<void> {
  // An empty text would mean that there is no plan.
  const planJson = plan === undefined ? undefined : (await readUserFile(session, plan)) || " ";
  const outcome = await run({ planJson, generatePlan: savePlan !== undefined });
  if (savePlan !== undefined) await writeUserFile(session, savePlan, outcome.planJson);
}

/** Calls `start` with the options that connect an operation to the terminal: its display, its question and Ctrl-C. */
export async function withDisplay(
  session: Session,
  flags: DeployFlags,
  stack: Stack,
  operation: keyof typeof OPERATION_WORDS,
  start: (options: RunOptions & { execKind: string }) => Promise<DeployOutcome>,
): Promise<DeployOutcome> {
  const { terminal } = session;
  const words = OPERATION_WORDS[operation];
  const [noun] = words;
  const ask = !flags.previewOnly && terminal.needsConfirmation(flags.yes || flags.skipPreview);
  if (ask && (flags.json || flags.output === "json")) throw usageError("JSON output needs --yes or --preview-only");
  const display = await openDisplay(session, flags, {
    words,
    subject: subjectOf(stack, flags),
    stack: `${stack.name.project}/${stack.name.stack}`,
  });
  const log =
    flags.eventLog === undefined ? undefined : (await import("../events/log.js")).openEventLog(session, flags.eventLog);

  let removed: readonly string[] = [];
  async function warnOfBreaks(): Promise<void> {
    if (operation === "destroy" && !flags.targets)
      await warnOfReferrers(session, [stack], "whose objects this deletes");
    else if (removed.length > 0) await warnOfReferrers(session, [stack], losesOutputs(removed));
  }

  function onEvent(event: EngineEvent, phase: Phase): void {
    removed = removedOutputsIn(event) ?? removed;
    log?.write(event);
    display.handle(event, phase);
  }

  async function confirm({ resourceChanges }: DeployOutcome): Promise<void> {
    await warnOfBreaks();
    const hasChanges = Object.keys(resourceChanges).some((op) => op !== "same");
    if (ask) await terminal.confirm(hasChanges ? `Perform this ${noun}?` : `No resource changes. Record this ${noun}?`);
  }

  try {
    if (flags.skipPreview) await warnOfBreaks();
    const outcome = await withInterrupts(
      terminal,
      (interrupts) =>
        start({
          ...interrupts,
          onEvent,
          whenReady: () => terminal.stdout.whenReady?.(),
          confirm: flags.skipPreview ? undefined : confirm,
          execKind: flags.execKind ?? "cli",
        }),
      stopTimeoutMs(session),
    );
    if (flags.previewOnly) await warnOfBreaks();
    return outcome;
  } finally {
    display.close();
    await log?.close();
  }
}

/** A runner sets this, since it waits longer than CI does before it kills. */
function stopTimeoutMs({ env: { PURLIN_STOP_TIMEOUT: text } }: Session): number | undefined {
  return text ? wholeNumber("PURLIN_STOP_TIMEOUT", text, 0) * 1000 : undefined;
}

export function subjectOf({ name, backend }: Stack, { suppressPermalink }: DeployFlags): string {
  return `${name.project}/${name.stack}${suppressPermalink ? "" : ` in ${backend.info.url}`}`;
}
