// Serves calls inside this process. Only encoded bytes and statuses cross, exactly as over a socket, unless a call is
// `UNENCODED`.
import type { CallContext, CallOptions, Channel, Route, Service } from "./channel.js";
import { cancelledError, RpcError, StatusCode, toRpcError } from "./status.js";

export class MemoryServer {
  readonly #service: Service;
  readonly #calls = new Set<MemoryCall>();
  #closed = false;

  constructor(service: Service) {
    this.#service = service;
  }

  connect(): Channel {
    return {
      isInMemory: true,
      unary: (path, request, options) => this.#unary(path, request, options),
      stream: (path, requests, options) => this.#stream(path, requests, options),
      close: () => undefined,
    };
  }

  close(): void {
    this.#closed = true;
    for (const call of this.#calls) call.cancel();
  }

  async #unary(path: string, request: Uint8Array, options: CallOptions): Promise<Uint8Array> {
    const route = this.#route(path, "unary", options);
    const call = new MemoryCall(options, this.#calls);
    try {
      return await call.unlessCancelled(route.handle(request, call));
    } finally {
      call.end();
    }
  }

  /** The handler runs only while the caller pulls, which is the back-pressure. */
  async *#stream(path: string, requests: AsyncIterable<Uint8Array>, options: CallOptions): AsyncIterable<Uint8Array> {
    const route = this.#route(path, "stream", options);
    const call = new MemoryCall(options, this.#calls);
    const responses = route.handle(cancelOnFailure(requests, call), call)[Symbol.asyncIterator]();
    let finished = false;
    try {
      while (!finished) {
        const next = await call.unlessCancelled(responses.next());
        if (next.done) finished = true;
        else yield next.value;
      }
    } finally {
      if (!finished) {
        call.cancel();
        responses.return?.().catch(() => undefined);
      }
      call.end();
    }
  }

  #route<Kind extends Route["kind"]>(path: string, kind: Kind, options: CallOptions): Extract<Route, { kind: Kind }> {
    if (options.signal?.aborted) throw cancelledError();
    if (this.#closed) throw new RpcError(StatusCode.unavailable, "the server has shut down");
    const route = this.#service.get(path);
    if (route?.kind !== kind) throw new RpcError(StatusCode.unimplemented, `the server does not implement ${path}`);
    return route as Extract<Route, { kind: Kind }>;
  }
}

class MemoryCall implements CallContext {
  readonly metadata: CallContext["metadata"];
  readonly unencoded: boolean | undefined;
  readonly end: () => void;
  /** Made on demand: most handlers never look, and a controller costs more than the rest of a call. */
  #controller: AbortController | undefined;
  #failure: Error | undefined;
  #reject: ((error: Error) => void) | undefined;

  constructor({ signal, metadata = {}, unencoded }: CallOptions, running: Set<MemoryCall>) {
    this.metadata = { ...metadata };
    this.unencoded = unencoded;
    const cancel = (): void => this.cancel();
    signal?.addEventListener("abort", cancel);
    running.add(this);
    this.end = () => {
      signal?.removeEventListener("abort", cancel);
      running.delete(this);
    };
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#failure) this.#controller.abort();
    return this.#controller.signal;
  }

  cancel(failure: Error = cancelledError()): void {
    this.#failure ??= failure;
    this.#reject?.(this.#failure);
    this.#controller?.abort();
  }

  unlessCancelled<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      if (this.#failure) reject(this.#failure);
      work.then(resolve, (error: unknown) => reject(toRpcError(error)));
    });
  }
}

/** The handler must see a broken request stream as a cancellation, and never as its end. */
async function* cancelOnFailure(requests: AsyncIterable<Uint8Array>, call: MemoryCall): AsyncIterable<Uint8Array> {
  try {
    for await (const request of requests) {
      if (call.signal.aborted) break;
      yield request;
    }
  } catch (error) {
    call.cancel(error as Error);
  }
  if (call.signal.aborted) throw cancelledError();
}
