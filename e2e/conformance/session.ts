// The suite and one host, both running.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createClient, createNetwork, implement, type Listener, type Network } from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { LanguageTestDefinition } from "@purlin/protocol/pulumi/testing/language";
import { type LanguageName, LANGUAGES, type Setup } from "./languages.js";
import { layOutPlugins } from "./plugins.js";
import { tool } from "./tools.js";

export interface Outcome {
  readonly passed: boolean;
  /** What the suite said, and what was printed meanwhile, which may be by another test. */
  readonly report: string;
}

export interface Session {
  readonly tests: readonly string[];
  run(test: string): Promise<Outcome>;
}

/** Only a guard against hangs. */
const LONGEST_TEST_MS = 900_000;

export async function withSession<T>(
  { language, root, fullInstall }: { language: LanguageName; root: string; fullInstall: boolean },
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { env: own, core, local }: Setup = LANGUAGES[language].setUp(root, fullInstall);
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(PULUMI_|NODE_OPTIONS$|npm_(?!config_))/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    ...own,
    PULUMI_HOME: join(root, "home"),
    PURLIN_DISABLE_RESIDENT_COMPILER: "1",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    // The suite compares generated files with snapshots, and this has it record them instead.
    PULUMI_ACCEPT: "1",
  };
  const children: ChildProcess[] = [];
  const printed: string[] = [];
  /** Gives the first thing that it prints. */
  async function start(command: string, ...args: string[]): Promise<string> {
    const child = spawn(command, args, { env, cwd: root, stdio: ["ignore", "pipe", "pipe"] });
    children.push(child);
    child.stderr.on("data", (bytes) => printed.push(String(bytes)));
    const first = await new Promise((resolve, reject) => {
      child.stdout.once("data", resolve);
      child.once("error", reject).once("close", () => reject(new Error(`${command} ended:\n${printed.join("")}`)));
    });
    child.stdout.on("data", (bytes) => printed.push(String(bytes)));
    return String(first).trim();
  }

  const main = fileURLToPath(new URL(`../../packages/language-${language}/dist/main.js`, import.meta.url));
  if (!existsSync(main)) throw new Error(`${main} does not exist. Run \`npm run bundle\`.`);
  const network = createNetwork();
  const closers: (() => unknown)[] = [];
  try {
    const address = await start(process.env.PURLIN_CONFORMANCE_SUITE ?? tool("suite/bin/pulumi-test-language"));
    const channel = network.connect(address);
    closers.push(() => channel.close());
    const suite = createClient(LanguageTestDefinition, channel);
    const host = `127.0.0.1:${await start(process.execPath, main, address)}`;
    const relay = core === undefined ? undefined : await relayTo(host, core, network);
    closers.push(() => relay?.close());
    const { token } = await suite.prepareLanguageTests({
      languagePluginName: language,
      languagePluginTarget: relay?.address ?? host,
      coreSdkDirectory: core,
      local,
      temporaryDirectory: join(root, "work"),
      snapshotDirectory: join(root, "snapshots"),
      ...layOutPlugins(language, root),
    });
    return await work({
      tests: (await suite.getLanguageTests({})).tests.sort(),
      async run(test) {
        const from = printed.length;
        const { success, messages, stdout, stderr } = await suite
          .runLanguageTest({ token, test }, { signal: AbortSignal.timeout(LONGEST_TEST_MS) })
          .catch((error: unknown) => ({ success: false, messages: [String(error)], stdout: "", stderr: "" }));
        const parts = [printed.slice(from).join(""), ...messages, stderr, stdout];
        return { passed: success, report: parts.filter((part) => part.trim()).join("\n") };
      },
    });
  } finally {
    for (const close of closers) await close();
    const running = children.filter((child) => child.pid && child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => (child.kill(), once(child, "exit"))));
  }
}

/** Passes every call on to the host, but for the one that would pack the core SDK: its folder is the artifact. */
async function relayTo(address: string, core: string, network: Network): Promise<Listener> {
  const channel = network.connect(address);
  const host = createClient(LanguageRuntimeDefinition, channel);
  const service = implement(LanguageRuntimeDefinition, {
    ...host,
    pack: (request, call) => (request.packageDirectory === core ? { artifactPath: core } : host.pack(request, call)),
  });
  const listener = await network.listen([service], "loopback");
  return { address: listener.address, close: () => (channel.close(), listener.close()) };
}
