// Commands that make, choose, list and remove stacks.
import type { Stack } from "@purlin/automation";
import type { OptionsOf } from "@purlin/spec";
import { type Handlers, type Session, stackOf, wantsJson } from "../command.js";
import { table } from "../display/values.js";
import { usageError } from "../syntax/usage-error.js";
import { warnOfReferrers } from "./guards.js";

export const STACK = {
  async "stack init"(session, flags, args) {
    const { terminal, automation, workspace } = session;
    const given = nameFrom(flags, args);
    if (given === undefined && !flags.yes && !terminal.interactive) throw usageError("the stack's name is missing");
    const name = given ?? (flags.yes ? "dev" : (await terminal.ask("The stack's name (dev):")).trim() || "dev");
    const stack = await create(session, name, flags);
    if (!flags.noSelect && workspace.project) await automation.selectStack(workspace, stack);
  },

  async "stack select"(session, flags, args) {
    const { automation, workspace } = session;
    const name = nameFrom(flags, args) ?? (await chooseStack(session));
    const stack = await automation.openStack(workspace, name);
    if (flags.create && !(await automation.stackExists(stack))) await create(session, name, flags);
    await automation.selectStack(workspace, stack);
  },

  async "stack unselect"({ automation, workspace, terminal }) {
    await automation.selectStack(workspace, undefined);
    terminal.print("No stack is selected.");
  },

  async "stack ls"({ automation, workspace, terminal, globals }, flags) {
    const stacks = await automation.listStacks(workspace, { ...flags, ...globals });
    if (wantsJson(flags)) return terminal.printJson(stacks);
    const rows = stacks.map(({ name, current, lastUpdate = "never", updateInProgress, resourceCount }) => [
      current ? `${name}*` : name,
      updateInProgress ? "in progress" : lastUpdate,
      String(resourceCount),
    ]);
    terminal.print(table([["NAME", "LAST UPDATE", "RESOURCES"], ...rows]));
  },

  async "stack rm"(session, flags, args) {
    const { terminal, automation } = session;
    const ask = terminal.needsConfirmation(flags.yes);
    const stack = await stackOf(session, { stack: nameFrom(flags, args) });
    await warnOfReferrers(session, [stack], "and will fail without it");
    if (ask) await terminal.confirm(`Remove the stack '${stack.name.stack}' for good?`);
    await automation.removeStack(stack, flags);
    terminal.print(`Removed stack '${stack.name.stack}' from ${stack.backend.info.url}`);
  },
} satisfies Partial<Handlers>;

function nameFrom(flags: { stack?: string | undefined }, [argument]: readonly string[]): string | undefined {
  if (argument !== undefined && flags.stack !== undefined)
    throw usageError("name the stack either as an argument or with --stack");

  return argument ?? flags.stack;
}

async function chooseStack({ automation, workspace, terminal }: Session): Promise<string> {
  const names = terminal.interactive ? (await automation.listStacks(workspace)).map(({ name }) => name) : [];
  if (names.length === 0) throw usageError("the stack's name is missing");
  return names[await terminal.choose("The stack", names)] ?? "";
}

async function create(
  { automation, workspace, terminal }: Session,
  name: string,
  options: OptionsOf<"stack init">,
): Promise<Stack> {
  const stack = await automation.createStack(workspace, name, options);
  terminal.print(`Created stack '${stack.name.stack}' in ${stack.backend.info.url}`);
  return stack;
}
