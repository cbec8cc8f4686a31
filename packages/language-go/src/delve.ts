import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { debuggerAddress, type Job, requireExecutable } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { type Environment, type ExitStatus, startProcess } from "@purlin/plugin-kit";

interface StateReply {
  readonly error?: string | null;
  readonly result?: { readonly State?: { readonly exited?: boolean; readonly exitStatus?: number } | null } | null;
}

const POLL_MS = 50;
const STOP_GRACE_MS = 1000;

/** Delve's own messages go to stderr, because a plugin's first line on stdout is its port. */
export async function underDelve(
  job: Job,
  binary: string,
  args: readonly string[],
): Promise<{ command: string; args: string[]; address: string }> {
  const command = await requireExecutable(
    job,
    ["dlv"],
    "Run `go install github.com/go-delve/delve/cmd/dlv@latest`, and put Go's bin folder on PATH.",
  );
  const address = (await debuggerAddress(job, (host, port) => ({ type: "go", mode: "remote", host, port }))) ?? "";
  return {
    command,
    address,
    args: ["exec", "--headless", "--accept-multiclient", "--log-dest=2", `--listen=${address}`, binary, "--", ...args],
  };
}

/** Delve exits with 0 however the program has ended, so it is asked. Without an answer the run fails. */
export async function debugProgram(job: Job, binary: string, env: Environment): Promise<ExitStatus> {
  const { address, ...start } = await underDelve(job, binary, []);
  const delve = await startProcess({ ...start, label: "Delve", cwd: job.programDirectory, env, output: job.output });
  let hasEnded = false;
  void delve.exited.then(() => (hasEnded = true));
  try {
    while (!hasEnded && !job.signal.aborted) {
      const code = await awaitExit(address, job.signal).catch(() => undefined);
      if (code !== undefined) return { code, signal: null };
      await sleep(POLL_MS);
    }
  } finally {
    await delve.stop(STOP_GRACE_MS);
  }
  throw new PurlinError("PROGRAM_INCOMPLETE", "the debugger ended before the program did, so nothing is deleted", {
    hint: "Let the program run to its end before you disconnect.",
  });
}

async function awaitExit(address: string, signal: AbortSignal): Promise<number | undefined> {
  const [host, port] = address.split(":");
  const socket = connect({ host, port: Number(port), signal });
  const ask = (): boolean =>
    socket.write(`${JSON.stringify({ id: 1, method: "RPCServer.State", params: [{ NonBlocking: true }] })}\n`);
  try {
    await once(socket, "connect");
    const lines = createInterface({ input: socket });
    socket.on("error", () => undefined).on("close", () => lines.close());
    ask();
    for await (const line of lines) {
      const { error, result } = JSON.parse(line) as StateReply;
      const status = /has exited with status (-?\d+)/.exec(error ?? "")?.[1];
      if (status !== undefined || result?.State?.exited) return Number(status ?? result?.State?.exitStatus ?? 1);
      await sleep(POLL_MS);
      ask();
    }
    return undefined;
  } finally {
    socket.destroy();
  }
}
