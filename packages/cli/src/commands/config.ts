import { MASKED_SECRET } from "@purlin/model";
import { command, toggle } from "../command.js";
import { table } from "../display/values.js";
import { assertAtMostOne } from "../values.js";
import { CONFIG_FILE, JSON_OUTPUT, SHOW_SECRETS, STACK, stackOf } from "./flags.js";

const COMMON = { ...STACK, ...CONFIG_FILE };
const PATH = { path: toggle("The key goes on into a map or a list, as in a.b[0]") };

const get = command({
  usage: "get <key>",
  summary: "Print one value, even a secret",
  flags: { ...COMMON, ...PATH, ...JSON_OUTPUT },
  async run(session, flags, [key = ""]) {
    const entry = await session.automation.getConfig(await stackOf(session, flags), key, flags);
    if (flags.json) session.terminal.printJson(entry);
    else session.terminal.print(entry.value);
  },
});

const set = command({
  usage: "set <key> [value]",
  summary: "Set one value. Without one, it is asked for or read from stdin",
  flags: { ...COMMON, ...PATH, secret: toggle("Encrypt the value"), plaintext: toggle("Do not encrypt the value") },
  examples: ["config set --secret token", "config set --path 'ports[0]' 80", "config set offset -- -1"],
  async run(session, flags, [key = "", given]) {
    const { terminal } = session;
    assertAtMostOne(flags, "secret", "plaintext");
    const stack = await stackOf(session, flags);
    const value =
      given ??
      (await (terminal.interactive
        ? terminal.ask("value:", { hidden: flags.secret })
        : terminal.readInput("the value")));
    await session.automation.setConfig(stack, key, value, flags);
  },
});

const remove = command({
  usage: "rm <key>",
  aliases: ["remove"],
  summary: "Remove one value",
  flags: { ...COMMON, ...PATH },
  async run(session, flags, [key = ""]) {
    await session.automation.removeConfig(await stackOf(session, flags), key, flags);
  },
});

export const config = command({
  usage: "config",
  summary: "List the stack's config",
  flags: { ...COMMON, ...JSON_OUTPUT, ...SHOW_SECRETS },
  subcommands: [get, set, remove],
  async run(session, flags) {
    const entries = await session.automation.listConfig(await stackOf(session, flags), {
      showSecrets: flags["show-secrets"],
    });
    if (flags.json) return session.terminal.printJson(entries);
    session.terminal.print(
      table([["KEY", "VALUE"], ...Object.entries(entries).map(([key, { value }]) => [key, value ?? MASKED_SECRET])]),
    );
  },
});
