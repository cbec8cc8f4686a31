import { type Command, command, text, toggle } from "../command.js";
import { seconds, usageError } from "../values.js";
import { EDITING, editOptions, SHOW_SECRETS, STACK, stackOf, WAIT, YES } from "./flags.js";

const ALL = { all: toggle("Every resource of the stack") };

function chosen(all: boolean | undefined, args: readonly string[]): readonly string[] | "all" {
  if ((all === true) === args.length > 0) throw usageError("name the resources, or give --all");
  return all ? "all" : args;
}

function flagCommand(word: string, flag: "protect" | "taint", value: boolean, summary: string): Command {
  return command({
    usage: `${word} [resource..]`,
    summary,
    flags: { ...EDITING, ...ALL },
    async run(session, flags, args) {
      await session.automation.setFlag(
        await stackOf(session, flags),
        flag,
        value,
        chosen(flags.all, args),
        await editOptions(session, flags),
      );
    },
  });
}

const remove = command({
  usage: "delete [resource..]",
  aliases: ["remove", "rm"],
  summary: "Forget resources. Their objects stay",
  flags: {
    ...EDITING,
    ...ALL,
    force: toggle("Even protected ones"),
    "target-dependents": toggle("Also what refers to them"),
  },
  async run(session, flags, args) {
    const options = {
      ...(await editOptions(session, flags)),
      evenProtected: flags.force,
      withDependents: flags["target-dependents"],
    };
    await session.automation.deleteResources(await stackOf(session, flags), chosen(flags.all, args), options);
  },
});

const rename = command({
  usage: "rename <resource> <new-name>",
  summary: "Give a resource another name",
  flags: EDITING,
  async run(session, flags, [resource = "", name = ""]) {
    await session.automation.renameResource(
      await stackOf(session, flags),
      resource,
      name,
      await editOptions(session, flags),
    );
  },
});

const move = command({
  usage: "move <resource..>",
  summary: "Move resources and their children to another stack",
  flags: {
    ...YES,
    ...WAIT,
    source: text("The stack to take them from"),
    dest: text("The stack to move them to"),
    "include-parents": toggle("Move their parents too"),
  },
  examples: ["state move --dest organization/network/prod vpc"],
  async run(session, flags, args) {
    const { terminal } = session;
    if (flags.source === undefined && flags.dest === undefined) throw usageError("give --source, --dest or both");
    const ask = terminal.needsConfirmation(flags.yes);
    const [source, destination] = await Promise.all([
      stackOf(session, { stack: flags.source }),
      stackOf(session, { stack: flags.dest }),
    ]);
    const { describeStateChanges } = await import("../display/changes.js");
    await session.automation.moveResources(source, destination, args, {
      includeParents: flags["include-parents"],
      waitForLockSeconds: seconds("--wait-for-lock", flags["wait-for-lock"]),
      async confirm(given, taken) {
        terminal.print(
          `In ${source.name.stack}:\n${describeStateChanges(given, terminal.paint)}\nIn ${destination.name.stack}:\n${describeStateChanges(taken, terminal.paint)}`,
        );
        if (ask) await terminal.confirm("Write both states?");
      },
    });
    terminal.print("Moved. Now move their code too, before the next `up` of either stack.");
  },
});

const edit = command({
  usage: "edit",
  summary: "Edit the state in $EDITOR. It is verified before it is written",
  flags: EDITING,
  async run(session, flags) {
    const options = { ...(await editOptions(session, flags)), allowInvalid: true };
    const { editInEditor } = await import("../editor.js");
    await session.automation.editState(
      await stackOf(session, flags),
      "Edited the state",
      (state) => editInEditor(session, state),
      options,
    );
  },
});

const repair = command({
  usage: "repair",
  summary: "Put invalid state in order, and drop references to what is missing",
  flags: EDITING,
  async run(session, flags) {
    await session.automation.repairState(await stackOf(session, flags), await editOptions(session, flags));
    session.terminal.print("The state is valid.");
  },
});

const get = command({
  usage: "get <resource>",
  summary: "Print one resource as JSON",
  flags: { ...STACK, ...SHOW_SECRETS },
  async run(session, flags, [resource = ""]) {
    session.terminal.printJson(
      await session.automation.getResource(await stackOf(session, flags), resource, {
        showSecrets: flags["show-secrets"],
      }),
    );
  },
});

const upgrade = command({
  usage: "upgrade",
  summary: "Convert a backend from the layout that had no projects",
  flags: YES,
  async run({ terminal, automation, workspace }, flags) {
    if (terminal.needsConfirmation(flags.yes))
      await terminal.confirm("Move each stack into its project? Pulumi before 3.61 cannot read the result.");
    for (const name of await automation.upgradeLayout(workspace)) terminal.print(`Moved ${name}`);
    terminal.print(
      "The backend has the current layout. A stack with no resources names no project: create it again with `purlin stack init`.",
    );
  },
});

export const state = command({
  usage: "state",
  summary: "Edit the stack's state. A resource is given by its URN, or by its name",
  subcommands: [
    ...[get, remove, rename, move, edit, repair, upgrade],
    flagCommand("protect", "protect", true, "Protect resources from deletion"),
    flagCommand("unprotect", "protect", false, "Let resources be deleted again"),
    flagCommand("taint", "taint", true, "Have the next `up` replace resources"),
    flagCommand("untaint", "taint", false, "Take a taint back"),
  ],
});
