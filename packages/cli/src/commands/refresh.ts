import type { Drift, Stack } from "@purlin/automation";
import { PurlinError } from "@purlin/model";
import { command, list, type Session, toggle } from "../command.js";
import { withInterrupts } from "../interrupts.js";
import { assertAtMostOne, seconds, usageError } from "../values.js";
import { CHANGING, deploy, engineOptions, EXPECT_NO_CHANGES, PROGRAM, RUNNING } from "./deploying.js";
import { CONFIG_FILE, JSON_OUTPUT, STACK, stackOf, TARGETS } from "./flags.js";

/** The code that `--expect-no-changes` has too. */
const DRIFT_FOUND = 7;

export const refresh = command({
  usage: "refresh [urn-and-id..]",
  summary: "Read every object again, and correct the state",
  flags: {
    ...{ ...RUNNING, ...CHANGING, ...TARGETS, ...PROGRAM, ...EXPECT_NO_CHANGES },
    "import-pending-creates": list("Adopt the object of a create that was cut off: its URN, then its ID"),
    "clear-pending-creates": toggle("Forget the creates that were cut off"),
    "skip-pending-creates": toggle("Leave the creates that were cut off on record, without asking"),
  },
  examples: ["refresh --yes", "refresh --import-pending-creates 'urn:pulumi:…::web' i-0123"],
  async run(session, flags, args) {
    const { automation, terminal } = session;
    assertAtMostOne(flags, "clear-pending-creates", "skip-pending-creates");
    for (const flag of ["clear-pending-creates", "import-pending-creates"])
      assertAtMostOne(flags, flag, "preview-only");
    const adopt = pairs(flags["import-pending-creates"] ?? [], args);
    const stack = await stackOf(session, flags);
    const options = { waitForLockSeconds: seconds("--wait-for-lock", flags["wait-for-lock"]) };
    const asks = !flags["preview-only"] && terminal.needsConfirmation(flags.yes || flags["skip-preview"]);
    if (adopt.length > 0 || flags["clear-pending-creates"]) {
      await automation.settlePendingCreates(
        stack,
        { adopt, forget: flags["clear-pending-creates"] ? "rest" : [] },
        options,
      );
    } else if (asks && !flags["skip-pending-creates"]) {
      await askAboutPendingCreates(session, stack);
    }
    await deploy(session, flags, {
      words: ["refresh", "Refreshing"],
      stack,
      operate: (given) => automation.refresh(stack, given),
    });
  },
});

/** Pulumi has the flag repeated for the ID. Here the ID may also simply follow. */
function pairs(flagged: readonly string[], args: readonly string[]): [string, string][] {
  if (args.length > 0 ? args.length !== flagged.length : flagged.length % 2 !== 0)
    throw usageError("--import-pending-creates needs a URN and an ID");
  if (args.length > 0) return flagged.map((urn, index) => [urn, args[index] ?? ""]);
  return flagged.flatMap((urn, index) => (index % 2 === 0 ? [[urn, flagged[index + 1] ?? ""]] : []));
}

async function askAboutPendingCreates({ automation, terminal }: Session, stack: Stack): Promise<void> {
  const adopt: [string, string][] = [];
  const forget: string[] = [];
  for (const { urn, id } of await automation.listPendingCreates(stack)) {
    terminal.note(`The create of ${urn} was cut off${id ? `, and made the object "${id}"` : ""}.`);
    const answer = (
      await terminal.ask("Type its object's ID to adopt it, - to forget it, or nothing to decide later:")
    ).trim();
    if (answer === "-") forget.push(urn);
    else if (answer) adopt.push([urn, answer]);
  }
  if (adopt.length + forget.length > 0) await automation.settlePendingCreates(stack, { adopt, forget });
}

export const drift = command({
  usage: "drift",
  summary: `Report what has changed outside Purlin. Writes nothing, and exits with ${DRIFT_FOUND} if anything has`,
  flags: {
    ...{ ...STACK, ...CONFIG_FILE, ...JSON_OUTPUT, ...TARGETS, ...PROGRAM, parallel: RUNNING.parallel },
    ignore: list("A property path that may drift, such as tags.* or rules[*].id"),
  },
  examples: ["drift --json --ignore 'tags.*'"],
  async run(session, flags) {
    const { terminal, automation } = session;
    const stack = await stackOf(session, flags);
    const found = await withInterrupts(terminal, (interrupts) =>
      automation.detectDrift(stack, {
        ...{ ...engineOptions(flags), ...interrupts, ignore: flags.ignore },
        onEvent({ diagnosticEvent: { severity, urn, message = "", hint } = {} }) {
          const text = `${urn ? `${urn}: ` : ""}${message.trimEnd()}`;
          if (severity === "error") terminal.error(text, hint);
          if (severity === "warning") terminal.warn(text);
        },
      }),
    ).catch((error: unknown) => {
      throw error instanceof PurlinError && error.code === "DEPLOYMENT_FAILED"
        ? new PurlinError(error.code, "not every object could be read")
        : error;
    });
    if (flags.json) terminal.printJson({ stack: stack.name.stack, backend: stack.backend.info.url, drifted: found });
    else await printDrift(session, found);
    return found.length > 0 ? DRIFT_FOUND : 0;
  },
});

async function printDrift({ terminal }: Session, found: readonly Drift[]): Promise<void> {
  const { changeLine } = await import("../display/changes.js");
  for (const { urn, kind, properties } of found) {
    terminal.print(`  ${kind === "deleted" ? "is gone    " : "has changed"} ${urn}`);
    for (const { path, recorded, actual } of properties)
      terminal.print(changeLine({ path, before: recorded, after: actual }, terminal.paint));
  }
  terminal.print(
    found.length > 0
      ? `\nDrifted: ${found.length}. \`purlin refresh\` records this, and \`purlin up --refresh\` undoes it.`
      : "Nothing has drifted.",
  );
}
