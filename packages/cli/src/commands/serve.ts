// The server is a separate install, which these commands find and call.
import { delimiter, dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { FlagsOf } from "@purlin/spec";
import { messageOf } from "@purlin/model";
import { resolveFirstParty } from "@purlin/plugin-host";
import type { Environment } from "@purlin/plugin-kit";
import { missingPackage } from "@purlin/plugin-kit/installation";
import type { Basics, Handlers, RunnableName } from "../command.js";

type Settings = FlagsOf<"serve"> & { readonly cwd: string; readonly env: Environment };

/** What `@purlin/server/commands` exports. */
interface ServerCommands {
  startServer(options: Settings & { log: (line: string) => void }): Promise<{
    readonly url: string;
    readonly firstToken: string | undefined;
    reloadCertificate(): Promise<void>;
    close(): Promise<void>;
  }>;
  backUp(settings: Settings, file: string): Promise<number>;
  restore(settings: Settings, file: string): Promise<number>;
  createToken(settings: Settings, user: string): Promise<string>;
  rotateKey(settings: Settings): Promise<{ stacks: number; file: string | undefined }>;
}

export const SERVE: Handlers<Extract<RunnableName, `serve${string}`>, Basics> = {
  async serve(basics, flags) {
    const { terminal } = basics;
    const log = (line: string): void => terminal.note(`${new Date().toISOString()} ${line}`);
    const server = await (await load(basics)).startServer({ ...settingsOf(basics, flags), log });
    const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
    process.on("SIGHUP", () => void server.reloadCertificate().catch((error: unknown) => log(messageOf(error))));
    if (server.firstToken)
      terminal.print(`The token of the user admin, which is shown only this once: ${server.firstToken}`);
    terminal.print(`Listening on ${server.url}`);
    await stopped;
    log("Stopping, once the requests that are under way are answered.");
    await server.close();
  },

  async "serve backup"(basics, flags, [file = ""]) {
    const rows = await (await load(basics)).backUp(settingsOf(basics, flags), file);
    basics.terminal.print(`Wrote ${rows} rows to ${file}. The master key is not in it: keep a copy of that elsewhere.`);
  },

  async "serve restore"(basics, flags, [file = ""]) {
    const rows = await (await load(basics)).restore(settingsOf(basics, flags), file);
    basics.terminal.print(`Restored ${rows} rows. Start the server with the master key that it had.`);
  },

  async "serve rotate-key"(basics, flags) {
    const { stacks, file } = await (await load(basics)).rotateKey(settingsOf(basics, flags));
    const key = file ? `a new master key, which is the first line of ${file}` : "the first master key";
    basics.terminal.print(`Stacks that are now under ${key}: ${stacks}. Only older backups need the other keys.`);
  },

  async "serve token"(basics, flags, [user = ""]) {
    basics.terminal.print(await (await load(basics)).createToken(settingsOf(basics, flags), user));
  },
};

function settingsOf({ cwd, env }: Basics, flags: FlagsOf<"serve">): Settings {
  return { ...flags, cwd, env };
}

async function load({ env, cwd }: Basics): Promise<ServerCommands> {
  const searchPath = [env.PURLIN_PACKAGE_PATH, dirname(fileURLToPath(import.meta.url))].filter(Boolean).join(delimiter);
  const file = resolveFirstParty("server/commands", { ...env, PURLIN_PACKAGE_PATH: searchPath }, cwd);
  if (file) return (await import(pathToFileURL(file).href)) as ServerCommands;
  throw missingPackage("server");
}
