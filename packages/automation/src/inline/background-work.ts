// Notes the timers, file operations, processes and HTTP requests that an inline program starts. A program in a process
// of its own keeps Node alive until those have ended, and may declare resources after them.
import { AsyncLocalStorage, createHook } from "node:async_hooks";
import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { ClientRequest, IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

interface Work {
  readonly description: string;
  isOver(): boolean;
  /** Known only for a timer. */
  readonly lastsMs?: number;
}

// Node has no public way to read these fields.
type Timer = NodeJS.Timeout & { _destroyed: boolean; _repeat: unknown; _idleTimeout: number };
type Child = ChildProcess & { _handle?: { hasRef(): boolean } | null };
type HttpRequest = ClientRequest & { res?: IncomingMessage | null };

/** Node's names for operations that call back once. */
const ONE_TIME_OPERATION = /^(FSREQ|FILEHANDLECLOSEREQ|GET\w+INFOREQ|QUERYWRAP|(PBKDF2|SCRYPT|KEY\w*GEN)REQUEST)/;
const POLL_MS = 20;

const current = new AsyncLocalStorage<Set<Work>>();
const openOperations = new Set<number>();
const note = (work: Work): void => void current.getStore()?.add(work);
let watchedPrograms = 0;

const hook = createHook({
  init(id, type, _, resource) {
    if (type === "PROMISE" || !current.getStore()) return;
    if (type === "Timeout") noteTimer(resource as Timer);
    else if (ONE_TIME_OPERATION.test(type)) {
      openOperations.add(id);
      note({ description: "a file or network operation", isOver: () => !openOperations.has(id) });
    }
  },
  after: (id) => void openOperations.delete(id),
});

const CHANNELS: Readonly<Record<string, (message: unknown) => void>> = {
  child_process(message) {
    const { process: child } = message as { process: Child };
    let isClosed = false;
    child.once("close", () => (isClosed = true));
    note({ description: "a child process", isOver: () => isClosed || !child.pid || child._handle?.hasRef() === false });
  },
  "http.client.request.start"(message) {
    const { request } = message as { request: HttpRequest };
    note({ description: "an HTTP request", isOver: () => request.destroyed || request.res?.complete === true });
  },
  "undici:request:create"(message) {
    const { request } = message as { request: { completed: boolean; aborted: boolean } };
    note({ description: "a `fetch`", isOver: () => request.completed || request.aborted });
  },
};

/** An interval never ends, so it is not waited for. */
function noteTimer(timer: Timer): void {
  if (timer._repeat) return;
  const lastsMs = timer._idleTimeout;
  note({ description: `a timer of ${lastsMs} ms`, lastsMs, isOver: () => timer._destroyed || !timer.hasRef() });
}

export class BackgroundWork {
  readonly #started = new Set<Work>();

  /** Starts to watch. Call `close` when the run has ended. */
  constructor() {
    if (watchedPrograms++ > 0) return;
    hook.enable();
    for (const [name, listener] of Object.entries(CHANNELS)) subscribe(name, listener);
  }

  /** Notes what `program` starts, now or later. */
  watch<T>(program: () => T): T {
    return current.run(this.#started, program);
  }

  /**
   * Waits in turn for the SDK and for the program's work, until both are idle. If that work would take longer than
   * `limitMs` in all, it gives up and returns a description of what is still running.
   */
  async finish(waitForSdk: () => Promise<void>, limitMs: number, signal: AbortSignal): Promise<string | undefined> {
    for (let waited = 0; ; waited += POLL_MS) {
      await waitForSdk();
      for (const work of this.#started) if (work.isOver()) this.#started.delete(work);
      const running = [...this.#started];
      if (waited >= limitMs || running.every(({ lastsMs = 0 }) => lastsMs > limitMs)) return running[0]?.description;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  close(): void {
    if (--watchedPrograms > 0) return;
    hook.disable();
    openOperations.clear();
    for (const [name, listener] of Object.entries(CHANNELS)) unsubscribe(name, listener);
  }
}
