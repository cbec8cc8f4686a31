import type { Terminal } from "./terminal.js";

/** CI runners kill 10 s after their signal. This leaves time to write the state and free the lock before that. */
const UNATTENDED_GRACE_MS = 5000;
/** The journal is durable at every moment, so even this loses nothing. */
const LAST_GRACE_MS = 3000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const CANCELLED = 8;

export interface Interrupts {
  readonly signal: AbortSignal;
  readonly abandonSignal: AbortSignal;
}

/** The first signal starts no further step. The second, or a few seconds with nobody watching, gives up the rest. */
export async function withInterrupts<T>(terminal: Terminal, work: (interrupts: Interrupts) => Promise<T>): Promise<T> {
  const gentle = new AbortController();
  const abandon = new AbortController();
  const giveUp = (): void => {
    abandon.abort();
    setTimeout(() => process.exit(CANCELLED), LAST_GRACE_MS);
  };
  const onSignal = (name: NodeJS.Signals): void => {
    if (gentle.signal.aborted) return giveUp();
    terminal.note("Stopping: no further step starts. Interrupt again to give up the steps in flight.");
    gentle.abort();
    if (name !== "SIGINT" || !terminal.interactive) setTimeout(giveUp, UNATTENDED_GRACE_MS);
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  try {
    return await work({ signal: gentle.signal, abandonSignal: abandon.signal });
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
  }
}
