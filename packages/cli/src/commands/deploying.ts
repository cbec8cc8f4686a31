// What the commands that run the engine have in common.
import type { DeployOutcome, Phase, RunOptions, Stack } from "@purlin/automation";
import type { FlagsOf } from "@purlin/spec";
import type { EngineEvent } from "@purlin/model";
import { type Session, stackOf } from "../command.js";
import { openDisplay } from "../display/open.js";
import { withInterrupts } from "../interrupts.js";
import { usageError } from "../syntax/usage-error.js";

export type DeployFlags = Omit<FlagsOf<"up">, "output"> & Pick<FlagsOf<"preview">, "output">;

export interface Deployment {
  /** As in "Previewing update" and "Updating". */
  readonly words: readonly [noun: string, gerund: string];
  readonly stack: Stack;
  readonly operate: (options: RunOptions & { execKind: string }) => Promise<DeployOutcome>;
}

/** Saves the values of `--config` first. */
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

/** Previews, asks and runs, and shows the events of both runs. */
export async function deploy(
  session: Session,
  flags: DeployFlags,
  { words, stack, operate }: Deployment,
): Promise<DeployOutcome> {
  const { terminal } = session;
  const [noun] = words;
  const ask = !flags.previewOnly && terminal.needsConfirmation(flags.yes || flags.skipPreview);
  if (ask && (flags.json || flags.output === "json")) throw usageError("JSON output needs --yes or --preview-only");
  const display = await openDisplay(session, flags, {
    words,
    subject: subjectOf(stack, flags),
  });
  const log =
    flags.eventLog === undefined ? undefined : (await import("../events/log.js")).openEventLog(session, flags.eventLog);

  function onEvent(event: EngineEvent, phase: Phase): void {
    log?.write(event);
    display.handle(event, phase);
  }

  async function confirm({ resourceChanges }: DeployOutcome): Promise<void> {
    const hasChanges = Object.keys(resourceChanges).some((op) => op !== "same");
    if (ask) await terminal.confirm(hasChanges ? `Perform this ${noun}?` : `No resource changes. Record this ${noun}?`);
  }

  try {
    return await withInterrupts(terminal, (interrupts) =>
      operate({
        ...interrupts,
        onEvent,
        confirm: flags.skipPreview ? undefined : confirm,
        execKind: flags.execKind ?? "cli",
      }),
    );
  } finally {
    display.close();
    await log?.close();
  }
}

export function subjectOf({ name, backend }: Stack, { suppressPermalink }: DeployFlags): string {
  return `${name.project}/${name.stack}${suppressPermalink ? "" : ` in ${backend.info.url}`}`;
}
