import type { EditOptions } from "@purlin/automation";
import type { FlagsOf } from "@purlin/spec";
import { type Handlers, type Session, stackOf, wantsJson } from "../command.js";
import { describeStateChanges } from "../display/changes.js";
import { usageError } from "../syntax/usage-error.js";
import { withTools } from "./tools.js";

/** Shows the effect of an edit to the state, and asks before it is written. */
export function editOptions({ terminal }: Session, { yes, waitForLockSeconds }: FlagsOf<"state edit">): EditOptions {
  const ask = terminal.needsConfirmation(yes);
  return {
    waitForLockSeconds,
    async confirm(changes) {
      terminal.print(`This changes the state only, and no object:\n${describeStateChanges(changes, terminal.paint)}`);
      if (ask) await terminal.confirm("Write this state?");
    },
  };
}

function chosen(all: boolean | undefined, args: readonly string[]): readonly string[] | "all" {
  if ((all === true) === args.length > 0) throw usageError("name the resources, or give --all");
  return all ? "all" : args;
}

function marking(flag: "protect" | "taint", value: boolean): Handlers["state protect"] {
  return async (session, flags, args) => {
    await session.automation.setFlag(
      await stackOf(session, flags),
      flag,
      value,
      chosen(flags.all, args),
      editOptions(session, flags),
    );
  };
}

export const STATE = {
  "state protect": marking("protect", true),
  "state unprotect": marking("protect", false),
  "state taint": marking("taint", true),
  "state untaint": marking("taint", false),

  async "state get"(session, flags, [name = ""]) {
    const resource = await session.automation.getResource(await stackOf(session, flags), name, flags);
    const { id, inputs, outputs, type, urn } = resource;
    session.terminal.printJson(wantsJson(flags) ? { id, inputs, outputs, type, urn } : resource);
  },

  async "state delete"(session, flags, args) {
    await session.automation.deleteResources(await stackOf(session, flags), chosen(flags.all, args), {
      ...flags,
      ...editOptions(session, flags),
    });
  },

  async "state rename"(session, flags, [resource = "", name = ""]) {
    await session.automation.renameResource(await stackOf(session, flags), resource, name, editOptions(session, flags));
  },

  async "state move"(session, flags, args) {
    const { terminal } = session;
    if (flags.source === undefined && flags.dest === undefined) throw usageError("give --source, --dest or both");
    const ask = terminal.needsConfirmation(flags.yes);
    const [source, destination] = await Promise.all([
      stackOf(session, { stack: flags.source }),
      stackOf(session, { stack: flags.dest }),
    ]);
    const [from, to] = [source, destination].map(({ name }) => session.automation.fullName(name));
    await session.automation.moveResources(source, destination, args, {
      ...flags,
      async confirm(given, taken) {
        terminal.print(`In ${from}:\n${describeStateChanges(given, terminal.paint)}`);
        terminal.print(`In ${to}:\n${describeStateChanges(taken, terminal.paint)}`);
        if (ask) await terminal.confirm("Write both states?");
      },
    });
    terminal.print(`Moved from ${from} to ${to}. Now move their code too, before the next \`up\` of either stack.`);
  },

  async "state promote"(session, flags, [name = ""]) {
    const { automation, terminal } = session;
    const options = { ...editOptions(session, flags), onCode: (code: string) => terminal.print(code) };
    const stack = await stackOf(session, flags);
    await withTools(session, (tools) => automation.promoteSnippet(stack, name, { ...tools, ...options }));
    terminal.print("Promoted. Its resources are protected until an update has deployed this code.");
  },

  async "state edit"(session, flags) {
    const options = { ...editOptions(session, flags), allowInvalid: true };
    const { editInEditor } = await import("../editor.js");
    await session.automation.editState(
      await stackOf(session, flags),
      "Edited the state",
      (state) => editInEditor(session, state),
      options,
    );
  },

  async "state repair"(session, flags) {
    await session.automation.repairState(await stackOf(session, flags), editOptions(session, flags));
    session.terminal.print("The state is valid.");
  },

  async "state upgrade"({ terminal, automation, workspace }, flags) {
    if (terminal.needsConfirmation(flags.yes))
      await terminal.confirm("Move each stack into its project? Pulumi before 3.61 cannot read the result.");
    for (const name of await automation.upgradeLayout(workspace)) terminal.print(`Moved ${name}`);
    terminal.print(
      "The backend has the current layout. A stack with no resources names no project: create it again with `purlin stack init`.",
    );
  },
} satisfies Partial<Handlers>;
