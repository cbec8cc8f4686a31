import type { Drift, Stack } from "@purlin/automation";
import { displayedId, isPurlinError, PurlinError } from "@purlin/model";
import { type Handlers, type Session, stackOf } from "../command.js";
import { printDrift } from "../display/drift.js";
import { oneLine, printable } from "../display/values.js";
import { withInterrupts } from "../interrupts.js";
import { usageError } from "../syntax/usage-error.js";
import { configuredStack, withDisplay, withPlanFiles } from "./engine-run.js";

/** The same exit code as for `--expect-no-changes`. */
const DRIFT_FOUND = 7;

export const REFRESH = {
  async refresh(session, flags, args) {
    if (flags.remote) return (await import("./remote.js")).runRemotely(session, "refresh", flags, args);
    if (flags.all) return (await import("./sets.js")).refreshAll(session, flags, args);
    const { automation, terminal } = session;
    const adopt = pairs(flags.importPendingCreates ?? [], args);
    const stack = await configuredStack(session, flags);
    const asks = !flags.previewOnly && terminal.needsConfirmation(flags.yes || flags.skipPreview);
    if (adopt.length > 0 || flags.clearPendingCreates) {
      const forget = flags.clearPendingCreates ? "rest" : [];
      await automation.settlePendingCreates(stack, { adopt, forget }, { waitForLockSeconds: flags.waitForLockSeconds });
    } else if (asks && !flags.skipPendingCreates) {
      await askAboutPendingCreates(session, stack);
    }
    await withPlanFiles(session, flags, (plan) =>
      withDisplay(session, flags, stack, "refresh", (run) => automation.refresh(stack, { ...flags, ...run, ...plan })),
    );
  },

  async drift(session, flags) {
    if (flags.all) return (await (await import("./sets.js")).driftAll(session, flags)) ? DRIFT_FOUND : 0;
    const { terminal, automation } = session;
    const stack = await stackOf(session, flags);
    const found = await withInterrupts(terminal, (interrupts) =>
      automation.detectDrift(stack, {
        ...flags,
        ...interrupts,
        onEvent({ diagnosticEvent: { severity, urn, message = "", hint } = {} }) {
          const text = `${urn ? `${urn}: ` : ""}${message.trimEnd()}`;
          if (severity === "error") terminal.error(text, hint);
          if (severity === "warning") terminal.warn(text);
          if (severity === "debug") terminal.note(printable(text));
        },
      }),
    ).catch((error: unknown) => {
      throw isPurlinError(error, "DEPLOYMENT_FAILED")
        ? new PurlinError("DEPLOYMENT_FAILED", "not every object could be read")
        : error;
    });
    if (flags.json) terminal.printJson({ stack: stack.name.stack, backend: stack.backend.info.url, drifted: found });
    else reportDrift(session, found);
    return found.length > 0 ? DRIFT_FOUND : 0;
  },
} satisfies Partial<Handlers>;

/** Pairs each URN with its ID. The ID follows as an argument, or, as in Pulumi, as the flag's next value. */
function pairs(flagged: readonly string[], args: readonly string[]): [string, string][] {
  if (args.length > 0 ? args.length !== flagged.length : flagged.length % 2 !== 0)
    throw usageError("--import-pending-creates needs a URN and an ID");
  if (args.length > 0) return flagged.map((urn, index) => [urn, args[index] ?? ""]);
  return flagged.flatMap((urn, index) => (index % 2 === 0 ? [[urn, flagged[index + 1] ?? ""]] : []));
}

async function askAboutPendingCreates({ automation, terminal }: Session, stack: Stack): Promise<void> {
  const adopt: [string, string][] = [];
  const forget: string[] = [];
  for (const resource of await automation.listPendingCreates(stack)) {
    const { urn, id } = resource;
    terminal.note(
      oneLine(`The create of ${urn} was cut off${id ? `, and made the object "${displayedId(resource)}"` : ""}.`),
    );
    const answer = (
      await terminal.ask("Type its object's ID to adopt it, - to forget it, or nothing to decide later:")
    ).trim();
    if (answer === "-") forget.push(id ? `${urn}::${id}` : urn);
    else if (answer) adopt.push([urn, answer]);
  }
  if (adopt.length + forget.length > 0) await automation.settlePendingCreates(stack, { adopt, forget });
}

function reportDrift({ terminal }: Session, found: readonly Drift[]): void {
  printDrift(terminal, found);
  terminal.print(
    found.length > 0
      ? `\nDrifted: ${found.length}. \`purlin refresh\` records this, and \`purlin up --refresh\` undoes it.`
      : "Nothing has drifted.",
  );
}
