import type { Config, ConfigValues } from "@purlin/automation";
import { isJsonObject, MASKED_SECRET } from "@purlin/model";
import { type Handlers, stackOf } from "../command.js";
import { table } from "../display/values.js";
import { usageError } from "../syntax/usage-error.js";

const SECRET_NAME = /passw(or)?d|secret|token|(api|private|access)[-_]?key/i;
const SECRET_SHAPE = /^(?=.*\d)(?=.*[a-z])\S{16,}$/i;

export const CONFIG = {
  async config(session, flags) {
    const entries = await session.automation.listConfig(await stackOf(session, flags), flags);
    if (flags.json) return session.terminal.printJson(entries);
    session.terminal.print(
      table([["KEY", "VALUE"], ...Object.entries(entries).map(([key, { value }]) => [key, value ?? MASKED_SECRET])]),
    );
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
    if (!flags.secret && !flags.plaintext && SECRET_NAME.test(key) && SECRET_SHAPE.test(value))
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
} satisfies Partial<Handlers>;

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
