// Starts and stops the process of a Terraform provider.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PurlinError } from "@purlin/model";
import { awaitAnnouncement } from "@purlin/plugin-host";
import { type ComponentContext, describeExit, startProcess } from "@purlin/plugin-kit";
import { type Channel, createClient } from "@purlin/protocol";
import { GRPCControllerDefinition, GRPCStdioDefinition } from "@purlin/protocol/terraform/plugin";

export interface ProviderProcess {
  readonly protocol: 5 | 6;
  readonly channel: Channel;
  /** Waits briefly for the exit, and describes it with the last output. Returns undefined if the process still runs. */
  exitReport(): Promise<string | undefined>;
  readonly hasEnded: boolean;
  stop(): Promise<void>;
}

const HANDSHAKE = {
  TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
  PLUGIN_PROTOCOL_VERSIONS: "5,6",
};
/** Without these, a provider spends time on a trace log that includes secrets and that nobody reads. */
const QUIET = { TF_LOG_SDK: "off", TF_LOG_SDK_PROTO: "off", TF_LOG_SDK_FRAMEWORK: "off" };
/** The handshake line, such as `1|5|unix|/tmp/plugin1|grpc|`. */
const HANDSHAKE_LINE = /^1\|([56])\|(?:unix\|(\/[^|]+)|tcp\|(127\.0\.0\.1:\d+))\|grpc(?:\|.*)?$/;
const LOG_LINE = /^(\{"@|(\d{4}[/-]\S+ (\S+ )?)?\[(TRACE|DEBUG|INFO|WARN)\])/;
const CRASH_LINE = /^(panic|fatal error):/;
const TAIL_LINES = 20;
const EXIT_WAIT_MS = 2000;
/** The path of a Unix socket is limited to about 100 bytes. */
const MAX_TEMPORARY_PATH_BYTES = 60;

export async function startProvider(
  command: string,
  label: string,
  { cwd, env, network }: ComponentContext,
): Promise<ProviderProcess> {
  // The socket carries secrets, and only its owner can enter this folder.
  const sockets = await mkdtemp(
    join(Buffer.byteLength(tmpdir()) > MAX_TEMPORARY_PATH_BYTES ? "/tmp" : tmpdir(), "purlin-"),
  );
  const removeSockets = (): Promise<void> => rm(sockets, { recursive: true, force: true });
  const outputTail = new OutputTail();
  const spec = {
    label,
    command,
    cwd,
    args: [],
    env: { ...QUIET, ...env, ...HANDSHAKE, PLUGIN_UNIX_SOCKET_DIR: sockets },
  };
  const { plugin, announced } = await awaitAnnouncement(
    { ...spec, output: (_, line) => outputTail.add(line) },
    (output) =>
      startProcess({ ...spec, output: (stream, line) => (LOG_LINE.test(line) ? undefined : output(stream, line)) }),
    HANDSHAKE_LINE,
  ).catch(async (error: unknown) => {
    await removeSockets();
    if (!(error instanceof PurlinError) || error.code !== "PLUGIN_NO_PORT") throw error;
    throw new PurlinError(error.code, error.message, {
      hint: "It has to be a Terraform provider of protocol 5 or 6, built for this platform.",
    });
  });

  const [, protocol, socket, port = ""] = announced;
  const channel = network.connect(socket ? `unix:${socket}` : port);
  void discardPrinted(channel);
  let hasEnded = false;
  const ended = plugin.exited.then((exit) => {
    hasEnded = true;
    return `${label} ${describeExit(exit)}${outputTail.text}`;
  });
  const exitTimeout = (): Promise<undefined> => sleep(EXIT_WAIT_MS, undefined, { ref: false });
  return {
    protocol: protocol === "6" ? 6 : 5,
    channel,
    exitReport: () => Promise.race([ended, exitTimeout()]),
    get hasEnded() {
      return hasEnded;
    },
    async stop() {
      // A provider ignores SIGINT, so call Shutdown. It exits before it answers, so that call's error is expected.
      const shutdown = createClient(GRPCControllerDefinition, channel).shutdown({});
      shutdown.catch(() => undefined);
      await Promise.race([ended, exitTimeout()]);
      channel.close();
      await plugin.stop(0);
      await removeSockets();
    },
  };
}

async function discardPrinted(channel: Channel): Promise<void> {
  try {
    for await (const printed of createClient(GRPCStdioDefinition, channel).streamStdio({})) void printed;
  } catch {
    // The stream ends with the process, and an old provider does not have it.
  }
}

/** Keeps the start of a crash report, or else the last lines of output. */
class OutputTail {
  #lines: string[] = [];
  #hasCrashed = false;

  add(line: string): void {
    if (!this.#hasCrashed && CRASH_LINE.test(line)) {
      this.#hasCrashed = true;
      this.#lines = [];
    }
    if (this.#lines.push(line) <= TAIL_LINES) return;
    if (this.#hasCrashed) this.#lines.pop();
    else this.#lines.shift();
  }

  get text(): string {
    return this.#lines.length > 0 ? `:\n${this.#lines.join("").trimEnd()}` : "";
  }
}
