// The runner is a package that is installed separately.
import { hostname, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { PurlinError } from "@purlin/model";
import { pulumiHome } from "@purlin/plugin-kit";
import { missingPackage } from "@purlin/plugin-kit/installation";
import type { FlagsOf } from "@purlin/spec";
import type { Basics, Handlers } from "../command.js";
import { readUserFile } from "../files.js";
import { usageError } from "../syntax/usage-error.js";

const STOP_SECONDS = 300;
const START_SECONDS = 600;

export const RUNNER = {
  async runner(session, flags) {
    const { terminal, env, cwd, workspace } = session;
    const { leaseSeconds, pollSeconds = 1, stopSeconds = STOP_SECONDS, allowFileUrls = false } = flags;
    if (leaseSeconds !== undefined && !(Number.isInteger(leaseSeconds) && leaseSeconds >= 5 && leaseSeconds <= 900))
      throw usageError("--lease has to be whole seconds from 5s to 15m");
    if (pollSeconds < 0.01 || pollSeconds > 3600) throw usageError("--poll-interval has to be from 10ms to 1h");
    if (stopSeconds > 86_400) throw usageError("--stop-timeout has to be at most 24h");
    const runner = await loadRunner();
    const token = await poolToken(session, flags);
    const server = new runner.ServerClient(flags.servers ?? [await workspace.backendUrl()], env);
    const log = (line: string): void => terminal.note(`${new Date().toISOString()} ${line}`);
    const common = { server, env, stopSeconds, allowFileUrls };
    try {
      const executor = await (flags.kubernetes
        ? runner.openKubernetesExecutor({
            ...common,
            image: flags.image,
            namespace: flags.namespace,
            podTemplate: flags.podTemplate && resolve(cwd, flags.podTemplate),
            startSeconds: flags.startSeconds ?? START_SECONDS,
          })
        : runner.openLocalExecutor({
            ...common,
            cli: cliScript(),
            folder: flags.dir ? resolve(cwd, flags.dir) : join(pulumiHome(env), "runner"),
            passEnv: flags.passEnv ?? [],
          }));
      const { name = hostname(), concurrency = flags.kubernetes ? 20 : 2 } = flags;
      const settings = { server, token, executor, runner: name, concurrency, leaseSeconds, pollSeconds, log };
      await withSignals(async (drain, cancel) => {
        drain.onabort = () =>
          log("Stopping, once the runs that are under way have ended. Interrupt again to cancel them.");
        cancel.onabort = () => log("Cancelling the runs that are under way.");
        await runner.takeRuns({ ...settings, drain, cancel });
      });
    } finally {
      await server.close();
    }
  },

  async "runner exec"({ terminal, env }) {
    const { executePodOrder } = await loadRunner();
    const outcome = await withSignals((stop) => executePodOrder({ env, cli: cliScript(), folder: tmpdir() }, stop));
    terminal.print(`The run ${outcome}.`);
  },
} satisfies Partial<Handlers>;

async function loadRunner(): Promise<typeof import("@purlin/runner")> {
  try {
    import.meta.resolve?.("@purlin/runner");
  } catch {
    throw missingPackage("runner");
  }
  return import("@purlin/runner");
}

/** The source of this file is two folders below the package, and its bundle one. */
function cliScript(): string {
  return fileURLToPath(new URL("bin/purlin.js", import.meta.url.replace(/\/(dist|src\/commands)\/[^/]+$/, "/")));
}

async function poolToken(basics: Basics, { tokenFile }: FlagsOf<"runner">): Promise<string> {
  const token = (
    tokenFile === undefined ? basics.env.PURLIN_RUNNER_TOKEN : await readUserFile(basics, tokenFile)
  )?.trim();
  if (token && /^[!-~]+$/.test(token)) return token;
  const problem = tokenFile === undefined ? "a runner needs its pool's token" : `${tokenFile} does not hold a token`;
  throw new PurlinError("LOGIN_REQUIRED", problem, {
    hint: "`purlin runner pool add NAME` prints one. Give it with --token-file, or in PURLIN_RUNNER_TOKEN.",
  });
}

/** Aborts one signal at the first interrupt, and the other at the second. */
async function withSignals<T>(work: (first: AbortSignal, second: AbortSignal) => Promise<T>): Promise<T> {
  const [first, second] = [new AbortController(), new AbortController()];
  let hasTerminated = false;
  function onSignal(name: NodeJS.Signals): void {
    // Process managers send one SIGTERM to the process, and another to its group.
    if (name === "SIGTERM" && hasTerminated) return;
    hasTerminated ||= name === "SIGTERM";
    (first.signal.aborted ? second : first).abort();
  }
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  try {
    return await work(first.signal, second.signal);
  } finally {
    process.off("SIGINT", onSignal).off("SIGTERM", onSignal);
  }
}
