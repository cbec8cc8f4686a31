import { setMaxListeners } from "node:events";
import { isPurlinError, type Urn } from "@purlin/model";
import { Semaphore } from "./semaphore.js";
import { Spans } from "./spans.js";

/** Work that did not start because the run is ending. The cause is reported elsewhere. */
export class Halted extends Error {
  constructor() {
    super("the deployment is stopping");
  }
}

/** A provider cannot finish a create or an update yet. The run goes on, and a later one tries again. */
export function isAwaiting(error: unknown): boolean {
  return isPurlinError(error, "RESOURCE_AWAITING");
}

/** Decides whether work may start, and knows when all of it has ended. */
export class Control {
  readonly #onError: (error: unknown, urn: Urn | undefined) => void;
  readonly #continueOnError: boolean;
  readonly #slots: Semaphore;
  readonly #running = new Set<Promise<unknown>>();
  readonly #reported = new Set<unknown>();
  /** The first error that is not just a wait. */
  #failure: { readonly error: unknown } | undefined;
  readonly #halt = new AbortController();
  /** The URNs of objects that are deleted and have to be created again, and the chains that are deleting such objects. */
  readonly #replacements = new Set<Urn | object>();
  /** Resolves when no further step will start. */
  readonly whenHalted: Promise<void>;
  interrupted = false;

  constructor(
    onError: (error: unknown, urn: Urn | undefined) => void,
    parallel: number,
    continueOnError: boolean,
    readonly spans: Spans = new Spans(),
  ) {
    this.#onError = onError;
    this.#slots = new Semaphore(parallel);
    this.#continueOnError = continueOnError;
    setMaxListeners(0, this.signal);
    this.whenHalted = new Promise((resolve) => this.signal.addEventListener("abort", () => resolve()));
  }

  get signal(): AbortSignal {
    return this.#halt.signal;
  }

  get halted(): boolean {
    return this.signal.aborted;
  }

  /** Something has failed, or has to wait. */
  get failed(): boolean {
    return this.#reported.size > 0;
  }

  /** Something has failed, and the run goes on only because deleted objects are waiting for their replacements. */
  get isWindingDown(): boolean {
    return this.#failure !== undefined && !this.#continueOnError && !this.halted;
  }

  /** A wait counts only if nothing has failed. */
  get firstError(): unknown {
    return this.#failure ? this.#failure.error : this.#reported.values().next().value;
  }

  /** One resource has failed. With `--continue-on-error` the others go on. */
  fail(error: unknown, urn?: Urn): void {
    this.#report(error, urn);
    if (this.isWindingDown && this.#replacements.size === 0) this.#halt.abort();
  }

  /** Until `endReplacement`, a failure does not stop the run, and only an interrupt stops the steps of this URN. */
  expectReplacement(key: Urn | object): void {
    this.#replacements.add(key);
  }

  awaitsReplacement(urn: Urn): boolean {
    return this.#replacements.has(urn);
  }

  endReplacement(key: Urn | object): void {
    if (this.#replacements.delete(key) && this.#replacements.size === 0 && this.isWindingDown) this.#halt.abort();
  }

  /** The program has ended, so what it has not declared will not be replaced. */
  endAllReplacements(): void {
    for (const key of this.#replacements) this.endReplacement(key);
  }

  /** Nothing can go on. */
  abort(error: unknown, urn?: Urn): void {
    this.#report(error, urn);
    this.#halt.abort();
  }

  interrupt(): void {
    this.interrupted = true;
    this.#halt.abort();
  }

  assertRunning(urn?: Urn): void {
    if (this.halted && (this.interrupted || !urn || !this.awaitsReplacement(urn))) throw new Halted();
  }

  /** Some operation is waiting for one of the `--parallel` slots. */
  get isSaturated(): boolean {
    return this.#slots.hasWaiters;
  }

  /**
   * Runs `work` as one of the `--parallel` operations. It must not wait for another such operation. It may free its slot
   * early, once it has no call left to make.
   */
  async limit<T>(urn: Urn, work: (freeSlot: () => void) => Promise<T>): Promise<T> {
    const turn = this.#slots.acquire();
    await (turn && this.spans.wait("slot", turn));
    let hasSlot = true;
    const freeSlot = (): void => {
      if (hasSlot) this.#slots.release();
      hasSlot = false;
    };
    try {
      this.assertRunning(urn);
      return await work(freeSlot);
    } catch (error) {
      // Before the next in line gets its turn.
      this.fail(error, urn);
      throw error;
    } finally {
      freeSlot();
    }
  }

  /** For a wait that nothing else would end. */
  unlessHalted<T>(waiting: Promise<T>): Promise<T> {
    return Promise.race([waiting, this.whenHalted.then(() => Promise.reject(new Halted()))]);
  }

  track<T>(work: Promise<T>): Promise<T> {
    const forget = (): boolean => this.#running.delete(settled);
    const settled: Promise<unknown> = work.then(forget, forget);
    this.#running.add(settled);
    return work;
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  #report(error: unknown, urn: Urn | undefined): void {
    if (error instanceof Halted || this.#reported.has(error)) return;
    this.#reported.add(error);
    if (!isAwaiting(error)) this.#failure ??= { error };
    this.#onError(error, urn);
  }
}
