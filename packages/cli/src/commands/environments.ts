import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { EnvironmentDefinition } from "@purlin/automation";
import { isPurlinError, PurlinError } from "@purlin/model";
import { withPrivateFolder } from "@purlin/plugin-host";
import type { Handlers, Session } from "../command.js";
import { editorOf } from "../editor.js";
import { readUserFile } from "../files.js";
import { looksSecret } from "../looks-secret.js";
import { printList } from "../print-list.js";
import { runMasked } from "../run-masked.js";
import { usageError } from "../syntax/usage-error.js";

export const ENVIRONMENTS = {
  async "env init"(session, flags, [name = ""]) {
    const definition = flags.file === undefined ? undefined : await readSource(session, flags.file);
    const location = await session.automation.createEnvironment(session.workspace, name, { ...flags, definition });
    session.terminal.print(`Created the environment ${name}: ${location}`);
  },

  async "env ls"(session, flags) {
    const environments = await session.automation.listEnvironments(session.workspace, flags);
    printList(session, flags, environments, ["NAME", "WHERE"], ({ name, location }) => [name, location]);
  },

  async "env get"({ automation, workspace, terminal }, flags, [name = "", path]) {
    if (flags.definition) {
      const definition = await automation.readEnvironment(workspace, name, flags);
      const text = path === undefined ? definition.text : definition.at(path);
      if (text === undefined)
        throw new PurlinError("CONFIG_KEY_NOT_FOUND", `${name} does not define ${path}`, {
          hint: "It may come from an import.",
        });
      return terminal.printValue(text.replace(/\n$/, ""));
    }
    const view = await automation.getEnvironment(workspace, name, path, flags);
    terminal.printValue(view.format(flags.value ?? "json"));
    if (flags.value || path === undefined) return;
    const [source, ...overridden] = view.sources;
    terminal.print([`\nDefined at ${source}`, ...overridden.map((place) => `  over ${place}`)].join("\n"));
  },

  async "env set"(session, flags, [name = "", path = "", given]) {
    const { terminal } = session;
    if (given !== undefined && flags.file !== undefined) throw usageError("give a value or --file, and not both");
    const typed = (): Promise<string> =>
      terminal.interactive ? terminal.ask("value:", { hidden: flags.secret }) : terminal.readInput("the value");
    const value = given ?? (await (flags.file === undefined ? typed() : readSource(session, flags.file)));
    if (!flags.secret && !flags.plaintext && !value.includes("${") && looksSecret(path, value))
      throw usageError(`${path} looks like a secret. Pass --secret, or --plaintext if it is none`);
    await session.automation.setEnvironmentValue(session.workspace, name, path, value, flags);
  },

  async "env rm"({ automation, workspace, terminal }, { yes }, [name = "", path]) {
    if (path === undefined && terminal.needsConfirmation(yes))
      await terminal.confirm(`Remove the environment ${name}?`);
    await automation.removeEnvironment(workspace, name, path);
    if (path === undefined) terminal.print(`Removed the environment ${name}.`);
  },

  async "env edit"(session, flags, [name = ""]) {
    const definition = await session.automation.readEnvironment(session.workspace, name, flags);
    if (flags.file === undefined) await edit(session, definition, flags.editor);
    else await definition.save(await readSource(session, flags.file));
  },

  async "env encrypt"({ automation, workspace, terminal }, flags, [name = ""]) {
    const newPassphrase = (): Promise<string> =>
      terminal.interactive ? terminal.askPassphrase("new") : terminal.readPassphrase();
    await automation.encryptEnvironment(workspace, name, { ...flags, newPassphrase });
  },

  async "env diff"(
    { automation, workspace, terminal },
    { path, format, showSecrets },
    [first = "", given = "@latest"],
  ) {
    const second = given.startsWith("@") ? first.replace(/([@:].*)?$/, given) : given;
    const valueOf = async (name: string): Promise<string> => {
      const view = await automation.getEnvironment(workspace, name, path, { showSecrets }).catch((error: unknown) => {
        if (!isPurlinError(error, "CONFIG_KEY_NOT_FOUND")) throw error;
      });
      return view ? `${view.format(format ?? "json")}\n` : "";
    };
    const definitionOf = async (name: string): Promise<string> => {
      const definition = await automation.readEnvironment(workspace, name, { showSecrets });
      return path === undefined ? definition.text : (definition.at(path) ?? "");
    };
    const { structuredPatch } = await import("diff");
    for (const [title, read] of Object.entries(
      format ? { values: valueOf } : { values: valueOf, definition: definitionOf },
    )) {
      const { hunks } = structuredPatch("", "", await read(first), await read(second));
      if (hunks.length > 0) terminal.print(terminal.paint("bold", `--- ${first} (${title})\n+++ ${second} (${title})`));
      for (const { oldStart, oldLines, newStart, newLines, lines } of hunks) {
        terminal.print(`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`);
        for (const line of lines)
          terminal.print(/^[-+]/.test(line) ? terminal.paint(line.startsWith("+") ? "green" : "red", line) : line);
      }
    }
  },

  async "env clone"({ automation, workspace, terminal }, flags, [name = "", copy = ""]) {
    await automation.cloneEnvironment(workspace, name, copy, flags);
    terminal.print(`Copied ${name} to ${copy}.`);
  },

  async "env open"({ automation, workspace, terminal }, flags, [name = "", path]) {
    terminal.printValue(
      (await automation.openEnvironment(workspace, name, path, flags)).format(flags.format ?? "json"),
    );
  },

  "env run": (session, flags, [name = "", command = "", ...args]) =>
    session.automation.withEnvironment(
      session.workspace,
      name,
      (opened) => {
        const words = [command, ...args.map((word) => opened.interpolate(word))];
        return runMasked(session, words, opened.variables, flags.interactive ? undefined : opened.secrets);
      },
      flags,
    ),
} satisfies Partial<Handlers>;

function readSource(session: Session, file: string): Promise<string> {
  return file === "-" ? session.terminal.readInput("the text", { raw: true }) : readUserFile(session, file);
}

/** The copy may hold secrets in plain, so it is never kept. An edit that is refused can be corrected instead. */
function edit(session: Session, definition: EnvironmentDefinition, chosen: string | undefined): Promise<void> {
  const { terminal, env } = session;
  const openEditor = editorOf(env, chosen);
  return withPrivateFolder(env, async (folder) => {
    const file = join(folder, "environment.yaml");
    await writeFile(file, definition.text, { mode: 0o600 });
    for (;;) {
      await openEditor(file);
      const edited = await readUserFile(session, file);
      if (edited === definition.text) return terminal.print("Nothing was changed.");
      try {
        return await definition.save(edited);
      } catch (error) {
        if (!terminal.interactive || !isPurlinError(error)) throw error;
        terminal.error(error.message, error.hint);
        await terminal.confirm("Edit it again?");
      }
    }
  });
}
