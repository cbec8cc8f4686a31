import { once } from "node:events";
import { unescape } from "node:querystring";
import { Client, type ClientDuplexStream, Metadata, type ServiceError, status } from "@grpc/grpc-js";
import type { CallOptions, Channel } from "./channel.js";
import type { LongTrailers } from "./long-trailers.js";
import { asBuffer, asBytes, GRPC_OPTIONS, TOKEN_HEADER, USER_AGENT } from "./socket-common.js";
import { Connection } from "./socket-connection.js";
import { cancelledError, RpcError } from "./status.js";

/** No message of any type begins like this. */
const UNDECODABLE = Uint8Array.of(0xff);

/** `address` is `host:port`, or `token@host:port` for a server that demands a token. */
export function connectSocket(address: string): Channel {
  const [, token, target = address] = /^(\w+)@(.*)$/.exec(address) ?? [];
  const connection = new Connection();
  const { longTrailers } = connection;
  const client = new Client(target, connection, {
    ...GRPC_OPTIONS,
    "grpc.primary_user_agent": USER_AGENT,
    // These calls carry secrets between local processes, so no proxy may see them.
    "grpc.enable_http_proxy": 0,
    // Sending a Create twice would make two objects.
    "grpc.enable_retries": 0,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.service_config_disable_resolution": 1,
    "grpc.initial_reconnect_backoff_ms": 50,
  });
  const headers = ({ metadata = {} }: CallOptions): Metadata => {
    const result = new Metadata();
    for (const [key, value] of Object.entries(metadata)) result.set(key, value);
    if (token) result.set(TOKEN_HEADER, token);
    return result;
  };

  return {
    unary: (path, request, options) =>
      new Promise((resolve, reject) => {
        const { signal } = options;
        if (signal?.aborted) return reject(cancelledError());
        const call = withoutStacks(() =>
          client.makeUnaryRequest(path, asBuffer, asBytes, request, headers(options), (error, response) => {
            connection.countCalls(-1);
            signal?.removeEventListener("abort", cancel);
            if (error) reject(fromServiceError(error, longTrailers));
            else resolve(response ?? new Uint8Array());
          }),
        );
        connection.countCalls(1);
        const cancel = (): void => call.cancel();
        signal?.addEventListener("abort", cancel);
      }),
    async *stream(path, requests, options) {
      if (options.signal?.aborted) throw cancelledError();
      const call = client.makeBidiStreamRequest(path, asBuffer, asBytes, headers(options));
      connection.countCalls(1);
      call.once("status", () => connection.countCalls(-1));
      yield* exchange(call, requests, options.signal, longTrailers);
    },
    close: () => client.close(),
  };
}

/** grpc-js captures a stack trace for each call, which is slow, and our errors never show it. */
function withoutStacks<T>(work: () => T): T {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = limit;
  }
}

async function* exchange(
  call: ClientDuplexStream<Uint8Array, Uint8Array>,
  requests: AsyncIterable<Uint8Array>,
  signal: AbortSignal | undefined,
  longTrailers: LongTrailers,
): AsyncIterable<Uint8Array> {
  let failure: Error | undefined;
  let ended = false;
  let wake = (): void => undefined;
  const cancel = (): void => call.cancel();
  signal?.addEventListener("abort", cancel);
  call.on("readable", () => wake());
  call.on("error", (error: ServiceError) => (failure ??= fromServiceError(error, longTrailers)));
  call.on("status", () => {
    ended = true;
    wake();
  });
  send(call, requests).catch((error: unknown) => {
    failure ??= error as Error;
    // Node ends a stream before it resets it. Send an invalid message, so the server cannot take the stream for complete.
    if (call.writable) call.write(UNDECODABLE, cancel);
    else cancel();
  });
  try {
    // Node's own iterator would drop the messages that are still buffered when an error arrives.
    while (!signal?.aborted) {
      const response = call.read() as Uint8Array | null;
      if (response !== null) yield response;
      else if (ended) break;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
    if (failure) throw failure;
    if (signal?.aborted) throw cancelledError();
  } finally {
    signal?.removeEventListener("abort", cancel);
    if (!ended) cancel();
  }
}

async function send(
  call: ClientDuplexStream<Uint8Array, Uint8Array>,
  requests: AsyncIterable<Uint8Array>,
): Promise<void> {
  for await (const request of requests) {
    if (!call.write(request)) await once(call, "drain");
  }
  call.end();
}

function fromServiceError(error: ServiceError, longTrailers: LongTrailers): RpcError {
  const trailers: Record<string, Buffer> = {};
  for (const [name, value] of Object.entries(error.metadata.getMap())) {
    if (typeof value === "string") continue;
    const long = longTrailers.take(value.toString("base64"));
    trailers[name] = long === undefined ? value : Buffer.from(long, "base64");
  }
  if (error.code === status.CANCELLED) return new RpcError(error.code, cancelledError().message, trailers);
  const long = longTrailers.take(error.details);
  return new RpcError(error.code, long === undefined ? error.details : unescape(long), trailers);
}
