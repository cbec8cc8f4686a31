// The byte level, which both transports implement and which knows nothing of message types.

export type Metadata = Readonly<Record<string, string>>;

export interface CallOptions {
  readonly signal?: AbortSignal | undefined;
  readonly metadata?: Metadata | undefined;
  /** The URN that the call is about, for logs and traces. It is not sent. */
  readonly subject?: string | undefined;
  /** See `UNENCODED`. */
  readonly unencoded?: boolean | undefined;
}

/**
 * For a call whose messages carry large JSON texts. Within one process, each message is copied field by field and never
 * becomes bytes, so the texts are not copied at all. Over a socket it changes nothing.
 */
export const UNENCODED: CallOptions = { unencoded: true };

export interface CallContext {
  /** Aborts when the caller cancels or goes away. */
  readonly signal: AbortSignal;
  readonly metadata: Metadata;
  /** The caller is in this process, and has asked for `UNENCODED` replies. */
  readonly unencoded?: boolean | undefined;
}

/** The caller's end of a connection. A failed call throws an `RpcError`. */
export interface Channel {
  readonly isInMemory?: boolean | undefined;
  unary(path: string, request: Uint8Array, options: CallOptions): Promise<Uint8Array>;
  /** Any call that streams in either direction. Leaving the loop early cancels it. */
  stream(path: string, requests: AsyncIterable<Uint8Array>, options: CallOptions): AsyncIterable<Uint8Array>;
  close(): void;
}

export type Route =
  | { readonly kind: "unary"; handle(request: Uint8Array, context: CallContext): Promise<Uint8Array> }
  | {
      readonly kind: "stream";
      handle(requests: AsyncIterable<Uint8Array>, context: CallContext): AsyncIterable<Uint8Array>;
    };

/** The server's end: routes by path, such as `/pulumirpc.Engine/Log`. */
export type Service = ReadonlyMap<string, Route>;

export interface ListenOptions {
  /** Further calls on one connection wait in its client. The limit grows whenever those that are open stall. */
  readonly callsAtOnce?: number | undefined;
}

export interface Listener {
  readonly address: string;
  /** Cancels the calls that are still running. */
  close(): Promise<void>;
}

export function mergeServices(services: readonly Service[]): Service {
  return new Map(services.flatMap((service) => [...service]));
}

/** The limit that Pulumi's SDKs and plugins use. */
export const MAX_MESSAGE_BYTES: number = 400 * 1024 * 1024;
