/** A write is put off for at most this share of the time that the last one took, and never longer than `MAX_DELAY_MS`. */
const SHARE_OF_A_WRITE = 0.5;
const MAX_DELAY_MS = 50;

/**
 * Keeps steps that shared one write together for the next. Otherwise the first of them to finish starts a write of its
 * own, and the others wait for that write as well as for theirs.
 */
export class Gathering {
  #expected = 0;
  #deadline = 0;
  #arrived = 0;
  #wake: (() => void) | undefined;

  noteIntent(): void {
    if (++this.#arrived >= this.#expected) this.#wake?.();
  }

  /** Runs a write, which takes all the intents so far. */
  async during(write: () => Promise<void>): Promise<void> {
    const started = performance.now();
    this.#expected = this.#arrived;
    this.#arrived = 0;
    await write();
    const ended = performance.now();
    this.#deadline = ended + Math.min((ended - started) * SHARE_OF_A_WRITE, MAX_DELAY_MS);
  }

  /** Waits briefly for as many intents as the last write had. */
  async wait(): Promise<void> {
    const left = this.#deadline - performance.now();
    if (left <= 0 || this.#arrived >= this.#expected) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => (timer = setTimeout((this.#wake = resolve), left)));
    clearTimeout(timer);
    this.#wake = undefined;
  }
}
