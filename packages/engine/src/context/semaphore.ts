interface Waiter {
  readonly wake: () => void;
  next?: Waiter;
}

/** A counting semaphore that serves callers in order. A caller resumes in its own async context, and so in its own trace. */
export class Semaphore {
  #free: number;
  #first: Waiter | undefined;
  #last: Waiter | undefined;

  constructor(size: number) {
    this.#free = size;
  }

  get hasWaiters(): boolean {
    return this.#first !== undefined;
  }

  /** Takes a permit. Returns a promise only if the caller has to wait for one. */
  acquire(): Promise<void> | undefined {
    if (this.#free > 0) return void this.#free--;
    return new Promise((wake) => {
      const waiter = { wake };
      if (this.#last) this.#last.next = waiter;
      else this.#first = waiter;
      this.#last = waiter;
    });
  }

  release(): void {
    const waiter = this.#first;
    if (!waiter) return void this.#free++;
    this.#first = waiter.next;
    if (!this.#first) this.#last = undefined;
    waiter.wake();
  }
}
