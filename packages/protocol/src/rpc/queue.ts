/** Feeds a response stream from callbacks. It has one reader, and holds what that reader has not taken yet. */
export class AsyncQueue<T> implements AsyncIterable<T> {
  #items: T[] = [];
  #ended = false;
  #failure: { readonly error: unknown } | undefined;
  #wake: (() => void) | undefined;
  #unread = 0;
  #emptied: { readonly promise: Promise<void>; readonly resolve: () => void } | undefined;

  /** For a writer that can wait. With over `limit` items unread, it resolves once the reader has caught up or has left. */
  whenReady(limit: number): Promise<void> | undefined {
    if (this.#unread <= limit || this.#ended) return undefined;
    if (!this.#emptied) {
      let resolve = (): void => undefined;
      this.#emptied = { promise: new Promise((wake) => (resolve = wake)), resolve };
    }
    return this.#emptied.promise;
  }

  /** Does nothing once the queue has ended. */
  push(item: T): void {
    if (this.#ended) return;
    this.#items.push(item);
    this.#unread++;
    this.#wake?.();
  }

  end(): void {
    this.#ended = true;
    this.#wake?.();
  }

  /** The reader gets the error after the items that are already queued. */
  fail(error: unknown): void {
    if (!this.#ended) this.#failure = { error };
    this.end();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<T> {
    try {
      while (this.#items.length > 0 || !this.#ended) {
        // Each item is let go of as it is taken, since it may be large.
        const batch = this.#items.reverse();
        this.#items = [];
        if (batch.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
        while (batch.length > 0) {
          if (--this.#unread === 0) this.#wakeWriters();
          yield batch.pop() as T;
        }
      }
      if (this.#failure) throw this.#failure.error;
    } finally {
      this.#ended = true;
      this.#wakeWriters();
    }
  }

  #wakeWriters(): void {
    this.#emptied?.resolve();
    this.#emptied = undefined;
  }
}
