// Sends a job's output to the server, keeps its lease, and learns when the job has to stop.
import { setTimeout as sleep } from "node:timers/promises";
import {
  isPurlinError,
  type JobReport,
  type JobResult,
  type JsonObject,
  messageOf,
  type ReportAnswer,
  type ReportEntry,
  type TakenJob,
} from "@purlin/model";
import type { ServerClient } from "./server-client.js";

type Item = { readonly size: number } & ({ readonly entry: ReportEntry } | { readonly event: JsonObject });

const TICK_MS = 250;
/** A cancellation is noticed within this time. */
const LONGEST_SILENCE_MS = 1500;
const REPORT_CHARACTERS = 256 * 1024;
const REPORT_ITEMS = 500;
const MAX_LOG_CHARACTERS = 16 * 1024 ** 2;

export class Reporter {
  readonly #server: ServerClient;
  readonly #job: TakenJob;
  readonly #cancelled = new AbortController();
  readonly #lost = new AbortController();
  readonly #closed = new AbortController();
  readonly #queue: Item[] = [];
  readonly #sending: Promise<void>;
  #logged = 0;
  #sequence = 0;
  /** The commit that is checked out. */
  commit: string | undefined;

  constructor(server: ServerClient, job: TakenJob) {
    this.#server = server;
    this.#job = job;
    this.#sending = this.#sendUntilClosed().catch((error: unknown) => this.#lost.abort(messageOf(error)));
  }

  /** Somebody has cancelled the run. */
  get cancelled(): AbortSignal {
    return this.#cancelled.signal;
  }

  /** The job is no longer ours, or the server has been silent for a whole lease. Its reason is a text. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Takes text in which secrets are masked already. */
  log(text: string): void {
    if (this.#logged > MAX_LOG_CHARACTERS) return;
    this.#logged += text.length;
    const kept = this.#logged > MAX_LOG_CHARACTERS ? "The log is over 16 MiB, and the rest is left out.\n" : text;
    for (let at = 0; at < kept.length; at += REPORT_CHARACTERS) this.#addText(kept.slice(at, at + REPORT_CHARACTERS));
  }

  event(event: JsonObject): void {
    this.#queue.push({ event, size: JSON.stringify(event).length });
  }

  /** Shows `work` as a step of the run. */
  async step<T>(step: string, work: () => Promise<T>): Promise<T> {
    const mark = (status: "running" | "succeeded" | "failed"): void =>
      void this.#queue.push({ entry: { step, status }, size: step.length });
    mark("running");
    try {
      const result = await work();
      mark("succeeded");
      return result;
    } catch (error) {
      mark("failed");
      throw error;
    }
  }

  /** Sends what is left, and stops renewing the lease. */
  close(): Promise<void> {
    this.#closed.abort();
    return this.#sending;
  }

  /** Ends the job on the server, unless it is lost. Returns the outcome in words. */
  async finish(result: JobResult): Promise<string> {
    const { jobToken: token, leaseSeconds } = this.#job;
    await this.close();
    if (this.lost.aborted) return `was stopped, because ${String(this.lost.reason)}`;
    try {
      await this.#server.insist(
        { path: "runner/finish", token, body: { commit: this.commit, ...result } },
        leaseSeconds,
      );
    } catch (error) {
      if (result.status !== "succeeded" || !isPurlinError(error, "REQUEST_REFUSED")) throw error;
      // A plan may be too large. The run would otherwise wait for its lease, and then blame the runner.
      return this.finish({ status: "failed", reason: `the job's result was refused: ${error.message}` });
    }
    if (result.status === "failed") return `failed: ${result.reason}`;
    return result.status === "cancelled" ? "is cancelled" : "is done";
  }

  #addText(text: string): void {
    const last = this.#queue.at(-1);
    const size = (last?.size ?? 0) + text.length;
    if (last && "entry" in last && "text" in last.entry && size <= REPORT_CHARACTERS)
      this.#queue.splice(-1, 1, { entry: { text: last.entry.text + text }, size });
    else this.#queue.push({ entry: { text }, size: text.length });
  }

  async #sendUntilClosed(): Promise<void> {
    const { jobToken: token, leaseSeconds } = this.#job;
    const { signal: closed } = this.#closed;
    let hasBacklog = false;
    for (let answered = Date.now(); !closed.aborted || this.#queue.length > 0;) {
      if (!hasBacklog) await sleep(TICK_MS, undefined, { signal: closed }).catch(() => undefined);
      if (this.#queue.length === 0 && Date.now() - answered < LONGEST_SILENCE_MS) continue;
      const body = this.#nextReport();
      hasBacklog = this.#queue.length > 0;
      const answer = await this.#server.insist<ReportAnswer>({ path: "runner/report", token, body }, leaseSeconds);
      answered = Date.now();
      if (answer?.cancel) this.#cancelled.abort();
    }
  }

  #nextReport(): JobReport {
    if (this.#queue.length === 0) return {};
    let total = 0;
    const end = this.#queue.findIndex(({ size }, at) => (total += size) > REPORT_CHARACTERS || at === REPORT_ITEMS);
    const items = this.#queue.splice(0, end < 0 ? REPORT_ITEMS : Math.max(end, 1));
    return {
      sequence: ++this.#sequence,
      entries: items.flatMap((item) => ("entry" in item ? [item.entry] : [])),
      events: items.flatMap((item) => ("event" in item ? [item.event] : [])),
      commit: this.commit,
    };
  }
}
