// The server is a component that is installed separately.
import { delimiter, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, PurlinError } from "@purlin/model";
import { startComponent } from "@purlin/plugin-host";
import { type Client, createClient, createNetwork } from "@purlin/protocol";
import { ServerDefinition } from "@purlin/protocol/purlin/v1/server";
import type { Basics, Handlers, RunnableName } from "../command.js";

export const SERVE: Handlers<Extract<RunnableName, `serve${string}`>, Basics> = {
  serve: (basics, flags) =>
    withServer(basics, async (server, exited) => {
      const { terminal } = basics;
      const log = (line: string): void => terminal.note(`${new Date().toISOString()} ${line}`);
      const { url, firstToken } = await server.start({
        ...flags,
        allowedHosts: [...(flags.allowedHosts ?? [])],
        webhookNetworks: [...(flags.webhookNetworks ?? [])],
        signOnScopes: [...(flags.signOnScopes ?? [])],
        signOnAllow: [...(flags.signOnAllow ?? [])],
        storage: flags,
      });
      const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
      process.on("SIGHUP", () => void server.reloadCertificate({}).catch((error: unknown) => log(messageOf(error))));
      if (firstToken) terminal.print(`The token of the user admin, which is shown only this once: ${firstToken}`);
      terminal.print(`Listening on ${url}`);
      if (!(await Promise.race([stopped, exited.then(() => false)])))
        throw new PurlinError("TOOL_FAILED", "the server's process has ended");
      log("Stopping, once the requests that are under way are answered.");
      await server.stop({});
    }),

  async "serve backup"(basics, storage, [file = ""]) {
    const { rows } = await withServer(basics, (server) => server.backUp({ storage, file }));
    basics.terminal.print(`Wrote ${rows} rows to ${file}. The master key is not in it: keep a copy of that elsewhere.`);
  },

  async "serve restore"(basics, storage, [file = ""]) {
    const { rows } = await withServer(basics, (server) => server.restore({ storage, file }));
    basics.terminal.print(`Restored ${rows} rows. Start the server with the master key that it had.`);
  },

  async "serve rotate-key"(basics, storage) {
    const { stacks, keyFile } = await withServer(basics, (server) => server.rotateKey(storage));
    const key = keyFile ? `a new master key, which is the first line of ${keyFile}` : "the first master key";
    basics.terminal.print(`Stacks that are now under ${key}: ${stacks}. Only older backups need the other keys.`);
  },

  async "serve token"(basics, storage, [user = ""]) {
    const { token } = await withServer(basics, (server) => server.createToken({ storage, user }));
    basics.terminal.print(token);
  },
};

async function withServer<T>(
  { env, cwd, terminal }: Basics,
  work: (server: Client<typeof ServerDefinition>, exited: Promise<unknown>) => Promise<T>,
): Promise<T> {
  const searchPath = [env.PURLIN_PACKAGE_PATH, dirname(fileURLToPath(import.meta.url))].filter(Boolean).join(delimiter);
  const network = createNetwork();
  const running = await startComponent("server", {
    env: { ...env, PURLIN_PACKAGE_PATH: searchPath },
    cwd,
    args: [],
    network,
    output: (_, text) => terminal.note(text.trimEnd()),
  });
  const channel = network.connect(running.address);
  try {
    return await work(createClient(ServerDefinition, channel), running.exited);
  } finally {
    channel.close();
    await running.stop();
  }
}
