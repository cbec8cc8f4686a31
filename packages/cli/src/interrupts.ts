import { closeSync } from "node:fs";
import type { Terminal } from "./terminal.js";

/** CI runners kill 10 s after their signal. This leaves time to write the state and free the lock before that. */
const UNATTENDED_GRACE_MS = 5000;
/** By then the outcomes are in the journal, or on the local disk if the backend is not answering. */
const LAST_GRACE_MS = 3000;
const CANCELLED = 8;

export interface Interrupts {
  readonly signal: AbortSignal;
  readonly abandonSignal: AbortSignal;
}

/**
 * Lets a command that writes to no terminal outlive a hang-up. `nohup` asks for that by ignoring the signal, which Node
 * undoes when it starts. But `nohup` also takes both outputs off the terminal, and that can be seen.
 */
export function ignoreHangUpsWithoutTerminal({ stdout, stderr }: Terminal): void {
  if (!stdout.isTerminal && !stderr.isTerminal) process.on("SIGHUP", outliveHangUp);
}

function outliveHangUp(): void {
  process.off("exit", closeStandardStreams).on("exit", closeStandardStreams);
}

/** At its exit Node restores the settings of each terminal that it has open, and aborts if that one is gone. */
function closeStandardStreams(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
}

/**
 * The first signal starts no further step. A second, or a few seconds with nobody watching, gives up the steps in
 * flight. A terminal that closes is followed by no kill, so its hang-up lets those steps finish.
 */
export async function withInterrupts<T>(
  terminal: Terminal,
  work: (interrupts: Interrupts) => Promise<T>,
  graceMs: number = UNATTENDED_GRACE_MS,
): Promise<T> {
  const gentle = new AbortController();
  const abandon = new AbortController();
  const received = new Set<NodeJS.Signals>();
  const giveUp = (): void => {
    abandon.abort();
    setTimeout(() => process.exit(CANCELLED), LAST_GRACE_MS);
  };
  const onSignal = (name: NodeJS.Signals): void => {
    // `timeout` and process managers send one SIGTERM to the process, and another to its group.
    if (name === "SIGTERM" && received.has(name)) return;
    const isSecond = received.size > 0;
    received.add(name);
    if (isSecond) return giveUp();
    terminal.note("Stopping: no further step starts. Interrupt again to give up the steps in flight.");
    gentle.abort();
    if (name !== "SIGINT" || !terminal.interactive) setTimeout(giveUp, graceMs);
  };
  const ignoresHangUps = process.listeners("SIGHUP").includes(outliveHangUp);
  const onHangUp = (): void => {
    outliveHangUp();
    if (!ignoresHangUps) gentle.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal).on("SIGHUP", onHangUp);
  try {
    return await work({ signal: gentle.signal, abandonSignal: abandon.signal });
  } finally {
    process.off("SIGINT", onSignal).off("SIGTERM", onSignal).off("SIGHUP", onHangUp);
  }
}
