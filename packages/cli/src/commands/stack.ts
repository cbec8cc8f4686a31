import type { Stack } from "@purlin/automation";
import { getOwn, isPurlinError, type Json, PurlinError } from "@purlin/model";
import { command, type Session, text, toggle } from "../command.js";
import { table } from "../display/values.js";
import { usageError } from "../values.js";
import { JSON_OUTPUT, SHOW_SECRETS, STACK, stackOf, YES } from "./flags.js";
import { HISTORY_COMMANDS } from "./stack-history.js";
import { TRANSFER_COMMANDS } from "./stack-transfer.js";

const SECRETS_PROVIDER = {
  "secrets-provider": text("passphrase, or the URL of a key: awskms://, gcpkms://, azurekeyvault://, hashivault://"),
};

function nameFrom(flags: { stack?: string | undefined }, [argument]: readonly string[]): string | undefined {
  if (argument !== undefined && flags.stack !== undefined)
    throw usageError("name the stack either as an argument or with --stack");
  return argument ?? flags.stack;
}

async function requireName({ terminal }: Session, name: string | undefined): Promise<string> {
  if (name !== undefined) return name;
  if (terminal.interactive) return (await terminal.ask("The stack's name:")).trim();
  throw usageError("the stack's name is missing");
}

async function create(
  { automation, workspace, terminal }: Session,
  name: string,
  secretsProvider: string | undefined,
): Promise<Stack> {
  const stack = await automation.createStack(workspace, name, { secretsProvider });
  terminal.print(`Created stack '${stack.name.stack}' in ${stack.backend.info.url}`);
  return stack;
}

const init = command({
  usage: "init [name]",
  aliases: ["new"],
  summary: "Create a stack, and select it",
  flags: { ...STACK, ...SECRETS_PROVIDER, select: { ...toggle("Select it. --no-select does not"), default: true } },
  async run(session, flags, args) {
    const stack = await create(session, await requireName(session, nameFrom(flags, args)), flags["secrets-provider"]);
    if (flags.select && session.workspace.project) await session.automation.selectStack(session.workspace, stack);
  },
});

const select = command({
  usage: "select [name]",
  summary: "Choose the stack that other commands use",
  flags: { ...STACK, ...SECRETS_PROVIDER, create: toggle("Create it if it does not exist", "c") },
  async run(session, flags, args) {
    const { automation, workspace } = session;
    if (flags["secrets-provider"] && !flags.create) throw usageError("--secrets-provider needs --create");
    const name = await requireName(session, nameFrom(flags, args));
    await automation
      .selectStack(workspace, await automation.openStack(workspace, name))
      .catch(async (error: unknown) => {
        if (!flags.create || !isPurlinError(error, "STACK_NOT_FOUND")) throw error;
        await automation.selectStack(workspace, await create(session, name, flags["secrets-provider"]));
      });
  },
});

const ls = command({
  usage: "ls",
  aliases: ["list"],
  summary: "List the project's stacks",
  flags: { ...JSON_OUTPUT, all: toggle("Those of all projects", "a") },
  async run({ automation, workspace, terminal }, flags) {
    const stacks = await automation.listStacks(workspace, flags);
    if (flags.json) return terminal.printJson(stacks);
    const rows = stacks.map(({ name, current, lastUpdate = "never", updateInProgress, resourceCount }) => [
      current ? `${name}*` : name,
      updateInProgress ? "in progress" : lastUpdate,
      String(resourceCount),
    ]);
    terminal.print(table([["NAME", "LAST UPDATE", "RESOURCES"], ...rows]));
  },
});

const rm = command({
  usage: "rm [name]",
  aliases: ["remove"],
  summary: "Remove a stack, its history and its config file",
  flags: {
    ...STACK,
    ...YES,
    force: toggle("Even if it has resources", "f"),
    "preserve-config": toggle("Keep the config file"),
  },
  async run(session, flags, args) {
    const { terminal, automation } = session;
    const ask = terminal.needsConfirmation(flags.yes);
    const stack = await stackOf(session, { stack: nameFrom(flags, args) });
    if (ask) await terminal.confirm(`Remove the stack '${stack.name.stack}' for good?`);
    await automation.removeStack(stack, { force: flags.force, preserveConfig: flags["preserve-config"] });
    terminal.print(`Removed stack '${stack.name.stack}' from ${stack.backend.info.url}`);
  },
});

const output = command({
  usage: "output [name]",
  summary: "Print the stack's outputs, or one of them",
  flags: { ...STACK, ...JSON_OUTPUT, ...SHOW_SECRETS },
  async run(session, flags, [name]) {
    const { terminal } = session;
    const outputs = await session.automation.getOutputs(await stackOf(session, flags), {
      showSecrets: flags["show-secrets"],
    });
    const plain = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));
    const value = name === undefined ? outputs : getOwn(outputs, name);
    if (value === undefined)
      throw new PurlinError("OUTPUT_NOT_FOUND", `the stack has no output "${name}"`, {
        hint: "`purlin stack output` lists them.",
      });
    if (flags.json) terminal.printJson(value);
    else
      terminal.print(
        name === undefined
          ? table([["OUTPUT", "VALUE"], ...Object.entries(outputs).map(([key, item]) => [key, plain(item)])])
          : plain(value),
      );
  },
});

export const stack = command({
  usage: "stack",
  summary: "Show the stack's resources, or manage stacks",
  flags: { ...STACK, "show-urns": toggle("Show URNs", "u"), "show-name": toggle("Print only the stack's name") },
  subcommands: [init, select, ls, rm, output, ...TRANSFER_COMMANDS, ...HISTORY_COMMANDS],
  async run(session, flags) {
    const { terminal, automation } = session;
    const chosen = await stackOf(session, flags);
    const { tags } = await automation.describeStack(chosen);
    if (flags["show-name"]) return terminal.print(chosen.name.stack);
    const { resources = [] } = (await automation.exportState(chosen)).deployment;
    const rows = resources.map(({ urn, type, id = "" }) =>
      flags["show-urns"] ? [urn, id] : [`${type} ${urn.split("::").slice(3).join("::")}`, id],
    );
    terminal.print(`Stack ${chosen.name.project}/${chosen.name.stack} in ${chosen.backend.info.url}`);
    for (const [name, value] of Object.entries(tags)) terminal.print(`Tag ${name}: ${value}`);
    terminal.print(`\n${table([["RESOURCE", "ID"], ...rows])}`);
  },
});
