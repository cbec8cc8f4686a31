import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { Http2Server } from "node:http2";
import {
  Metadata,
  type sendUnaryData,
  Server,
  ServerCredentials,
  type ServerDuplexStream,
  type ServerUnaryCall,
  type StatusObject,
} from "@grpc/grpc-js";
import { widenWhenStalled } from "./call-window.js";
import type { CallContext, Listener, ListenOptions, Route, Service } from "./channel.js";
import { asBuffer, asBytes, GRPC_OPTIONS, TOKEN_HEADER, USER_AGENT } from "./socket-common.js";
import { cancelledError, RpcError, StatusCode, toRpcError } from "./status.js";

type UnaryCall = ServerUnaryCall<Uint8Array, Uint8Array>;
type StreamCall = ServerDuplexStream<Uint8Array, Uint8Array>;

const HOST = "127.0.0.1";
/** Time for replies that are already written to leave, before connections are cut. */
const DRAIN_MS = 100;
/** The limit on trailers for clients other than ours. Pulumi's Node SDK hangs on trailers of 64 KB. */
const FOREIGN_TRAILER_BYTES = 40_000;
const FOREIGN_MESSAGE_LENGTH = 4_000;

/** Listens on a free loopback port. With `demandToken`, only a caller that knows the whole address gets in. */
export async function listenSocket(
  service: Service,
  demandToken: boolean,
  { callsAtOnce }: ListenOptions = {},
): Promise<Listener> {
  const token = demandToken ? randomBytes(24).toString("hex") : undefined;
  const server = new Server({ ...GRPC_OPTIONS, ...(callsAtOnce && { "grpc.max_concurrent_streams": callsAtOnce }) });
  for (const [path, route] of service) {
    if (route.kind === "unary") {
      const handler = (call: UnaryCall, reply: sendUnaryData<Uint8Array>): void =>
        void serveUnary(route, call, reply, token);
      server.register(path, handler, asBuffer, asBytes, "unary");
    } else {
      server.register(path, (call: StreamCall) => void serveStream(route, call, token), asBuffer, asBytes, "bidi");
    }
  }
  const port = await new Promise<number>((resolve, reject) => {
    server.bindAsync(`${HOST}:0`, ServerCredentials.createInsecure(), (error, bound) =>
      error ? reject(error) : resolve(bound),
    );
  });
  if (callsAtOnce) {
    // This field is private to grpc-js, so package.json pins its exact version.
    for (const http2 of (server as unknown as { http2Servers: Map<Http2Server, unknown> }).http2Servers.keys())
      http2.on("session", (session) => widenWhenStalled(session, callsAtOnce));
  }
  return { address: `${token ? `${token}@` : ""}${HOST}:${port}`, close: () => shutDown(server) };
}

async function serveUnary(
  route: Extract<Route, { kind: "unary" }>,
  call: UnaryCall,
  reply: sendUnaryData<Uint8Array>,
  token: string | undefined,
): Promise<void> {
  const context = new SocketCall(call);
  try {
    authenticate(context, token);
    const response = await route.handle(call.request, context);
    context.finish();
    reply(null, response);
  } catch (error) {
    context.finish();
    reply(toStatus(error, context));
  }
}

async function serveStream(
  route: Extract<Route, { kind: "stream" }>,
  call: StreamCall,
  token: string | undefined,
): Promise<void> {
  const context = new SocketCall(call);
  try {
    authenticate(context, token);
    for await (const response of route.handle(receive(call), context)) {
      if (call.cancelled) return;
      if (!call.write(response)) await once(call, "drain", { signal: context.signal });
    }
    context.finish();
    call.end();
  } catch (error) {
    context.finish();
    call.emit("error", toStatus(error, context));
  }
}

async function* receive(call: StreamCall): AsyncIterable<Uint8Array> {
  yield* call.iterator({ destroyOnReturn: false }) as AsyncIterable<Uint8Array>;
  // A caller that cancels or dies also ends the stream, and the cancellation is reported just after the end.
  await new Promise(setImmediate);
  if (call.cancelled) throw cancelledError();
}

class SocketCall implements CallContext {
  readonly #call: UnaryCall | StreamCall;
  #controller: AbortController | undefined;
  readonly #abort = (): void => this.#controller?.abort();

  constructor(call: UnaryCall | StreamCall) {
    this.#call = call;
    call.on("cancelled", this.#abort);
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#call.cancelled) this.#abort();
    return this.#controller.signal;
  }

  get metadata(): CallContext["metadata"] {
    const headers = Object.entries(this.#call.metadata.getMap());
    return Object.fromEntries(headers.filter((header): header is [string, string] => typeof header[1] === "string"));
  }

  /** grpc-js reports every closed stream as cancelled, even one that was answered. */
  finish(): void {
    this.#call.off("cancelled", this.#abort);
  }
}

function authenticate(context: CallContext, token: string | undefined): void {
  if (token === undefined) return;
  const given = Buffer.from(context.metadata[TOKEN_HEADER] ?? "");
  if (given.length === token.length && timingSafeEqual(given, Buffer.from(token))) return;
  throw new RpcError(StatusCode.unauthenticated, "this service needs the token from its address");
}

function toStatus(error: unknown, context: CallContext): StatusObject {
  const { status: code, message, trailers } = toRpcError(error);
  // Half of a surrogate pair cannot be percent-encoded, and a trip through UTF-8 replaces it.
  const sendable = (text: string): string => Buffer.from(text).toString();
  const details = sendable(message);
  const metadata = new Metadata();
  const size = Object.values(trailers).reduce((sum, { length }) => sum + length, encodeURI(details).length);
  if (size > FOREIGN_TRAILER_BYTES && !context.metadata["user-agent"]?.startsWith(USER_AGENT))
    return { code, details: `${sendable(details.slice(0, FOREIGN_MESSAGE_LENGTH))}…`, metadata };
  for (const [key, value] of Object.entries(trailers)) metadata.set(key, asBuffer(value));
  return { code, details, metadata };
}

function shutDown(server: Server): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      server.forceShutdown();
      resolve();
    }, DRAIN_MS);
    server.tryShutdown(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
