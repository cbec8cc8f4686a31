// Flags that several commands share.
import type { EditOptions, Stack } from "@purlin/automation";
import { list, type Session, text, toggle } from "../command.js";
import { seconds } from "../values.js";

export const STACK = { stack: text("The stack to use instead of the selected one", "s") };
export const CONFIG_FILE = { "config-file": text("Use this file instead of Pulumi.<stack>.yaml") };
export const JSON_OUTPUT = { json: toggle("Print JSON", "j") };
export const SHOW_SECRETS = { "show-secrets": toggle("Show secrets in plain") };
export const YES = { yes: toggle("Go on without asking", "y") };
export const WAIT = { "wait-for-lock": text("Wait this long for the stack's lock, such as 10m") };
export const EDITING = { ...STACK, ...YES, ...WAIT };

export const TARGETS = {
  target: list("Only this resource: a URN, which may have * and ** in it", "t"),
  "target-dependents": toggle("Also what depends on the targets"),
  exclude: list("Not this resource: a URN, which may have * and ** in it", "x"),
  "exclude-dependents": toggle("Nor what depends on the excluded ones"),
};

export function stackOf(
  { automation, workspace }: Session,
  flags: { stack?: string | undefined; "config-file"?: string | undefined },
): Promise<Stack> {
  return automation.openStack(workspace, flags.stack, flags["config-file"]);
}

/** Shows the effect of an edit to the state, and asks before it is written. */
export async function editOptions(
  { terminal }: Session,
  flags: { yes?: boolean | undefined; "wait-for-lock"?: string | undefined },
): Promise<EditOptions> {
  const ask = terminal.needsConfirmation(flags.yes);
  const { describeStateChanges } = await import("../display/changes.js");
  return {
    waitForLockSeconds: seconds("--wait-for-lock", flags["wait-for-lock"]),
    async confirm(changes) {
      terminal.print(`This changes the state only, and no object:\n${describeStateChanges(changes, terminal.paint)}`);
      if (ask) await terminal.confirm("Write this state?");
    },
  };
}
