import { Worker } from "node:worker_threads";
import type { Api, CallOptions, Connection } from "./api.js";

export interface Renewal {
  readonly connection: Connection;
  /** The update's path in the API. */
  readonly path: string;
  readonly token: string;
  readonly seconds: number;
}

/** `began` is when the renewal was sent, by this machine's clock. */
export interface Beat {
  readonly token: string;
  readonly began: number;
}

export const RENEWALS_PER_LEASE = 4;

export async function renew(api: Api, { path, token, seconds }: Renewal): Promise<Beat> {
  const began = Date.now();
  const options = {
    lease: token,
    body: { duration: Math.ceil(seconds) },
    isRepeatable: true,
    isVital: true,
    retryForMs: seconds * 1000,
  };
  const renewed = await api.call<{ token?: string }>("POST", `${path}/renew_lease`, options);
  return { token: renewed.token || token, began };
}

/** A thread of its own keeps the lease while the main one is busy, as with an inline program. */
export class Lease {
  readonly #api: Api;
  readonly #worker: Worker;
  #renewal: Renewal;
  #renewedAt: number;

  constructor(api: Api, renewal: Renewal, grantedAt: number) {
    this.#api = api;
    this.#renewal = renewal;
    this.#renewedAt = grantedAt;
    this.#worker = new Worker(new URL(import.meta.resolve("@purlin/backend-http/heartbeat")), {
      workerData: renewal,
      execArgv: [],
    });
    // Without the thread the lease goes stale, and every write then renews it.
    this.#worker.on("message", (beat: Beat) => this.#note(beat)).on("error", () => undefined);
    this.#worker.unref();
  }

  get token(): string {
    return this.#renewal.token;
  }

  /** For as long as a lease lasts, an outage of the server is waited out. */
  get retryForMs(): number {
    return this.#renewal.seconds * 1000;
  }

  call<T = unknown>(method: string, rest: string, options: CallOptions): Promise<T> {
    const leased = { lease: this.token, isRepeatable: true, isVital: true, retryForMs: this.retryForMs };
    return this.#api.call<T>(method, this.#renewal.path + rest, { ...leased, ...options });
  }

  /** Checks the lease again if its renewals have stopped, as they do while this process is suspended. */
  async verifyIfStale(): Promise<void> {
    if (Date.now() - this.#renewedAt > this.retryForMs / 2) this.#note(await renew(this.#api, this.#renewal));
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }

  #note({ token, began }: Beat): void {
    if (began < this.#renewedAt) return;
    this.#renewal = { ...this.#renewal, token };
    this.#renewedAt = began;
  }
}
