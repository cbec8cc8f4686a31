// Commands that need no project and no backend.
import { mkdir, realpath, symlink } from "node:fs/promises";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import type { Basics, Handlers, RunnableName } from "../command.js";
import { table } from "../display/values.js";
import { parseEvent, withChangesOnly } from "../events/filter.js";
import { assertReplaceable, writeUserFile } from "../files.js";
import { completionScript } from "../syntax/completion.js";
import { helpFor } from "../syntax/commands.js";
import { commandTree, markdownReference, REFERENCE_START } from "../syntax/reference.js";
import { usageError } from "../syntax/usage-error.js";
import { findCommand } from "../syntax/pulumi-syntax.js";

/** The variables whose values `about env` shows. All others may be secrets. */
const HARMLESS = /_(HOME|DIR|PATH|FILE|URL|STACK|MIRROR|CMD|PARALLEL|SECONDS|TIMEOUT)$/;

export const STANDALONE = {
  version: ({ terminal, self }) => terminal.print(self.version),
  "gen-completion": ({ terminal, self }, _, [shell = ""]) => terminal.print(completionScript(shell, self.name)),
  "generate-cli-spec": ({ terminal }) => terminal.printJson(commandTree()),

  "replay-events": async (...args) => (await import("./replay.js")).replayEvents(...args),
  "view-trace": async (...args) => (await import("./view-trace.js")).viewTrace(...args),
  serve: async (...args) => (await import("./serve.js")).SERVE.serve(...args),
  "serve backup": async (...args) => (await import("./serve.js")).SERVE["serve backup"](...args),
  "serve restore": async (...args) => (await import("./serve.js")).SERVE["serve restore"](...args),
  "serve rotate-key": async (...args) => (await import("./serve.js")).SERVE["serve rotate-key"](...args),
  "serve token": async (...args) => (await import("./serve.js")).SERVE["serve token"](...args),

  async "gen-markdown"(basics, _, [folder = ""]) {
    const path = join(folder, "cli.md");
    await assertReplaceable(basics, path, REFERENCE_START);
    await writeUserFile(basics, path, markdownReference(), { mayHoldSecrets: false });
  },

  async help({ terminal }, _, words) {
    const { command, rest } = findCommand(words);
    if (rest.length > 0) throw usageError(`unknown command "${words.join(" ")}"`);
    terminal.print(await helpFor(command));
  },

  async "about env"({ terminal, env }) {
    const { withoutCredentials } = await import("@purlin/plugin-host");
    const names = Object.keys(env)
      .filter((name) => /^(PULUMI|PURLIN)_/.test(name))
      .sort();
    const shown = (name: string, value = ""): string =>
      !name.startsWith("PULUMI_OPTION_") &&
      (HARMLESS.test(name) || (/^(true|false|0|1)$/i.test(value) && !name.includes("PASSPHRASE")))
        ? withoutCredentials(value)
        : "(set)";
    terminal.print(table([["VARIABLE", "VALUE"], ...names.map((name) => [name, shown(name, env[name])])]));
  },

  async shim({ terminal, cwd }, _, [folder = ""]) {
    const target = await realpath(fileURLToPath(new URL("../bin/purlin.js", import.meta.resolve("@purlin/cli/main"))));
    const link = resolve(cwd, folder, "pulumi");
    try {
      await mkdir(resolve(cwd, folder), { recursive: true });
      await symlink(target, link);
    } catch (error) {
      const isOurs = (await realpath(link).catch(() => "")) === target;
      const problem = errnoOf(error) === "EEXIST" ? "something else is there" : messageOf(error);
      if (!isOurs)
        throw new PurlinError("FILE_UNWRITABLE", `${link} cannot be made: ${problem}`, {
          hint: "Name another folder, and put it first on PATH.",
        });
    }
    terminal.print(`${link} runs Purlin. Put its folder first on PATH.`);
  },

  async "events filter"({ terminal }, { changesOnly }) {
    if (terminal.stdin.isTTY) throw usageError("the events have to be piped in");
    let number = 0;
    for await (const line of createInterface({ input: terminal.stdin, crlfDelay: Infinity })) {
      const event = parseEvent(line, `stdin:${++number}`);
      const kept = event && (changesOnly ? withChangesOnly(event) : event);
      if (kept) terminal.printJson(kept, 0);
    }
  },
} satisfies Partial<Handlers<RunnableName, Basics>>;
