import type { Config, ConfigValues } from "@purlin/automation";
import { isJsonObject, MASKED_SECRET } from "@purlin/model";
import { type Handlers, type Session, stackOf, wantsJson } from "../command.js";
import { table } from "../display/values.js";
import { looksSecret } from "../looks-secret.js";
import { usageError } from "../syntax/usage-error.js";

export const CONFIG = {
  async config(session, flags) {
    const entries = await session.automation.listConfig(await stackOf(session, flags), flags);
    if (flags.json) return session.terminal.printJson(entries);
    session.terminal.print(configTable(entries));
  },

  async "config get"(session, flags, [key = ""]) {
    const entry = await session.automation.getConfig(await stackOf(session, flags), key, flags);
    if (flags.json) session.terminal.printJson(entry);
    else session.terminal.printValue(entry.value);
  },

  async "config set"(session, flags, [key = "", given]) {
    const { terminal } = session;
    const stack = await stackOf(session, flags);
    const asks = terminal.interactive && given === undefined;
    const value =
      given ??
      (await (asks
        ? terminal.ask("value:", { hidden: flags.secret })
        : terminal.readInput("the value", { raw: flags.raw })));
    await session.automation.setConfig(stack, key, value, flags);
    if (!flags.secret && !flags.plaintext && looksSecret(key, value))
      terminal.warn(
        `${key} looks like a secret, and is saved in plain. Set it again with --secret, or with --plaintext if it is none`,
      );
  },

  async "config set-all"(session, flags) {
    const { automation } = session;
    const assigned = (
      assignments: readonly string[] = [],
      secret: boolean,
    ): Extract<ConfigValues, readonly unknown[]> =>
      assignments.map(automation.splitAssignment).map(([key, value]) => [key, { value, secret }]);
    const values =
      flags.values === undefined
        ? [...assigned(flags.plaintext, false), ...assigned(flags.secret, true)]
        : parseValues(flags.values);
    await automation.setAllConfig(await stackOf(session, flags), values, { path: flags.path });
  },

  "config rm": async (session, flags, keys) =>
    session.automation.removeConfig(await stackOf(session, flags), keys, flags),
  "config rm-all": async (session, flags, keys) =>
    session.automation.removeConfig(await stackOf(session, flags), keys, flags),

  async "config cp"(session, flags, [key]) {
    await session.automation.copyConfig(
      await stackOf(session, flags),
      await stackOf(session, { stack: flags.dest }),
      key,
      flags,
    );
  },

  async "config refresh"(session, flags) {
    const backup = await session.automation.refreshConfig(await stackOf(session, flags), flags);
    session.terminal.print(
      `The config is that of the last update.${backup ? ` The file as it was is ${backup}.` : ""}`,
    );
  },

  async "config env init"(session, flags) {
    const stack = await stackOf(session, flags);
    const name = await session.automation.moveConfigToEnvironment(stack, { ...flags, confirm: review(session, flags) });
    session.terminal.print(`Created the environment ${name}, which the stack now imports.`);
  },

  async "config env add"(session, flags, names) {
    const stack = await stackOf(session, flags);
    await session.automation.addStackEnvironments(stack, names, { ...flags, confirm: review(session, flags) });
  },

  async "config env rm"(session, flags, [name = ""]) {
    const stack = await stackOf(session, flags);
    await session.automation.removeStackEnvironment(stack, name, { ...flags, confirm: review(session, flags) });
  },

  async "config env ls"(session, flags) {
    const names = await session.automation.listStackEnvironments(await stackOf(session, flags));
    if (wantsJson(flags)) session.terminal.printJson(names);
    else for (const name of names) session.terminal.print(name);
  },
} satisfies Partial<Handlers>;

/** With an environment, it has a column that says where each value is defined, and what that overrides. */
function configTable(config: Config): string {
  const hasSources = Object.values(config).some(({ sources }) => sources);
  const rows = Object.entries(config).map(([key, { value = MASKED_SECRET, sources = [] }]) => {
    const [source = "", ...overridden] = sources;
    const origin = overridden.length > 0 ? `${source}, over ${overridden.join(", ")}` : source;
    return hasSources ? [key, value, origin] : [key, value];
  });
  return table([["KEY", "VALUE", ...(hasSources ? ["FROM"] : [])], ...rows]);
}

/** Shows the config that a change would lead to, and asks before it is saved. */
function review({ terminal }: Session, { yes }: { yes?: boolean | undefined }): (config: Config) => Promise<void> {
  const asks = terminal.needsConfirmation(yes);
  return async (config) => {
    terminal.print(configTable(config));
    if (asks) await terminal.confirm("Save this?");
  };
}

function parseValues(json: string): Config {
  const isEntry = (entry: unknown): boolean =>
    isJsonObject(entry) && (typeof entry.value === "string" || isStructure(entry.objectValue));
  const isStructure = (value: unknown): boolean => typeof value === "object" && value !== null;
  try {
    const values: unknown = JSON.parse(json);
    if (isJsonObject(values) && Object.values(values).every(isEntry)) return values as Config;
  } catch {
    // The parser's message quotes the text, which may have secrets in plain.
  }
  throw usageError('--json has to be like {"key": {"value": "text", "secret": false}}');
}
