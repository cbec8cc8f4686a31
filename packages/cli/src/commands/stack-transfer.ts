// Commands that take a stack's state somewhere else, or put it under another name or key.
import { command, text, toggle } from "../command.js";
import { readUserFile, writeUserFile } from "../files.js";
import { wholeNumber } from "../values.js";
import { CONFIG_FILE, editOptions, SHOW_SECRETS, STACK, stackOf, WAIT, YES } from "./flags.js";

const exportCommand = command({
  usage: "export",
  summary: "Print the stack's state as JSON",
  flags: {
    ...STACK,
    ...SHOW_SECRETS,
    file: text("Write to this file"),
    version: text("The state after this update of the history"),
  },
  async run(session, flags) {
    const options = { showSecrets: flags["show-secrets"], version: wholeNumber("--version", flags.version) };
    const json = JSON.stringify(await session.automation.exportState(await stackOf(session, flags), options), null, 4);
    if (flags.file === undefined) session.terminal.print(json);
    else await writeUserFile(session, flags.file, `${json}\n`);
  },
});

const importCommand = command({
  usage: "import",
  summary: "Replace the stack's state with an export",
  flags: {
    ...STACK,
    ...WAIT,
    file: text("Read this file instead of stdin"),
    force: toggle("Take state that is invalid or another stack's, and replace state that cannot be read", "f"),
  },
  async run(session, flags) {
    const { automation, terminal } = session;
    const json = await (flags.file === undefined ? terminal.readInput("the state") : readUserFile(session, flags.file));
    const state = automation.parseExport(json, flags.file ?? "stdin");
    await automation.importState(await stackOf(session, flags), state, {
      ...(await editOptions(session, { ...flags, yes: true })),
      force: flags.force,
    });
    terminal.print("Import complete.");
  },
});

const rename = command({
  usage: "rename <new-name>",
  summary: "Rename the stack, and the URNs in it",
  flags: STACK,
  async run(session, flags, [newName = ""]) {
    const stack = await stackOf(session, flags);
    const { name } = await session.automation.renameStack(stack, newName);
    session.terminal.print(
      `Renamed ${stack.name.project}/${stack.name.stack} to ${name.project}/${name.stack}, with its URNs, history and config file.`,
    );
    session.terminal.print("A resource whose inputs have the stack's name in them will show as changed.");
  },
});

const changeSecretsProvider = command({
  usage: "change-secrets-provider <provider>",
  summary: "Put the stack's secrets under a new key: passphrase, or the URL of one in a key manager",
  flags: { ...STACK, ...CONFIG_FILE },
  examples: ["stack change-secrets-provider 'awskms://alias/state?region=eu-west-1'"],
  async run(session, flags, [provider = ""]) {
    const { terminal } = session;
    const newPassphrase = (): Promise<string> =>
      terminal.interactive ? terminal.askPassphrase("new") : terminal.readInput("the new passphrase");
    const count = await session.automation.changeSecretsProvider(
      await stackOf(session, flags),
      provider,
      newPassphrase,
    );
    terminal.print(
      `The state, and the secrets in the config file (${count}), are now under ${provider}. History and backups stay under the old key.`,
    );
  },
});

const migrate = command({
  usage: "migrate <url>",
  summary: "Copy the stack to another backend",
  flags: { ...STACK, ...YES },
  examples: ["stack migrate s3://team-state"],
  async run(session, flags, [url = ""]) {
    const { terminal } = session;
    const ask = terminal.needsConfirmation(flags.yes);
    const stack = await stackOf(session, flags);
    const copy = await session.automation.migrateStack(stack, url, async (count) => {
      terminal.print(
        `This copies the state of '${stack.name.stack}' (resources: ${count}) and its tags. Its history stays in ${stack.backend.info.url}.`,
      );
      if (ask) await terminal.confirm("Copy it?");
    });
    terminal.print(
      `Copied and verified. Remove the original with \`purlin stack rm --force --preserve-config\`, and then log in to ${copy.backend.info.url}.`,
    );
  },
});

export const TRANSFER_COMMANDS = [exportCommand, importCommand, rename, changeSecretsProvider, migrate];
