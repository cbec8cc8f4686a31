// Turns a generated definition into a typed client, or typed handlers into a service.
import { BinaryWriter } from "@bufbuild/protobuf/wire";
import type { CallContext, CallOptions, Channel, Route, Service } from "./channel.js";
import type { Client, Handlers, MessageType, MethodDefinition, ServiceDefinition } from "./definition.js";
import { restoreCodedError, RpcError, StatusCode } from "./status.js";

type AnyHandler = (request: unknown, context: CallContext) => unknown;

/** Reused between messages, because a new writer has to grow its buffer several times. */
let idleWriter: BinaryWriter | undefined;
/** One that has grown past this is kept only until the next garbage collection. */
let largeWriter: WeakRef<BinaryWriter> | undefined;
const MAX_KEPT_BYTES = 1 << 20;

/** Takes the place of a message's bytes in an `UNENCODED` call. */
class Envelope extends Uint8Array {
  static readonly #empty = new ArrayBuffer(0);

  constructor(readonly message: unknown) {
    super(Envelope.#empty);
  }
}

export function createClient<D extends ServiceDefinition>(definition: D, channel: Channel): Client<D> {
  const methods = Object.entries(definition.methods).map(([key, method]) => [
    key,
    clientMethod(pathOf(definition, method), method, channel),
  ]);
  return Object.fromEntries(methods) as Client<D>;
}

/** `handlers` may be an instance of a class: its methods keep their `this`. */
export function implement<D extends ServiceDefinition>(definition: D, handlers: Handlers<D>): Service {
  const routes = new Map<string, Route>();
  for (const [key, method] of Object.entries(definition.methods)) {
    const handler = (handlers as Readonly<Record<string, AnyHandler | undefined>>)[key];
    if (handler) routes.set(pathOf(definition, method), route(method, handler.bind(handlers)));
  }
  return routes;
}

function clientMethod(path: string, method: MethodDefinition, channel: Channel): unknown {
  const { requestType, responseType } = method;
  if (!method.requestStream && !method.responseStream) {
    return async (request: unknown, options: CallOptions = {}) => {
      try {
        const subject = (request as { urn?: string }).urn;
        const bytes = encode(requestType, request, options.unencoded && channel.isInMemory);
        return decode(responseType, await channel.unary(path, bytes, { ...options, subject }));
      } catch (error) {
        throw restoreCodedError(error);
      }
    };
  }
  async function* responses(request: unknown, options: CallOptions = {}): AsyncIterable<unknown> {
    const requests = encodeAll(
      requestType,
      method.requestStream ? request : [request],
      options.unencoded && channel.isInMemory,
    );
    try {
      yield* decodeAll(responseType, channel.stream(path, requests, options));
    } catch (error) {
      throw restoreCodedError(error);
    }
  }
  return method.responseStream
    ? responses
    : (request: unknown, options?: CallOptions) => only(responses(request, options));
}

function route(method: MethodDefinition, handler: AnyHandler): Route {
  const { requestType, responseType } = method;
  if (!method.requestStream && !method.responseStream) {
    return {
      kind: "unary",
      handle: async (request, context) =>
        encode(responseType, await handler(decode(requestType, request), context), context.unencoded),
    };
  }
  return {
    kind: "stream",
    async *handle(bytes, context) {
      const requests = decodeAll(requestType, bytes);
      const result = await handler(method.requestStream ? requests : await only(requests), context);
      yield* encodeAll(responseType, method.responseStream ? result : [result], context.unencoded);
    },
  };
}

function pathOf(service: ServiceDefinition, method: MethodDefinition): string {
  return `/${service.fullName}/${method.name}`;
}

function encode(type: MessageType, partial: unknown, unencoded = false): Uint8Array {
  if (unencoded) return new Envelope(type.fromPartial(partial as never));
  const writer = idleWriter ?? largeWriter?.deref() ?? new BinaryWriter();
  const isLarge = !idleWriter && largeWriter?.deref() !== undefined;
  // A writer that throws holds half a message, so it is put back only after success.
  idleWriter = largeWriter = undefined;
  const bytes = type.encode(type.fromPartial(partial as never), writer).finish();
  if (isLarge || bytes.length > MAX_KEPT_BYTES) largeWriter = new WeakRef(writer);
  else idleWriter = writer;
  return bytes;
}

function decode(type: MessageType, bytes: Uint8Array): unknown {
  return bytes instanceof Envelope ? bytes.message : type.decode(bytes);
}

async function* encodeAll(type: MessageType, messages: unknown, unencoded?: boolean): AsyncIterable<Uint8Array> {
  for await (const message of messages as AsyncIterable<unknown>) yield encode(type, message, unencoded);
}

async function* decodeAll(type: MessageType, stream: AsyncIterable<Uint8Array>): AsyncIterable<unknown> {
  for await (const bytes of stream) yield decode(type, bytes);
}

/** Reads to the end, because a call's status comes after its last message. */
async function only(stream: AsyncIterable<unknown>): Promise<unknown> {
  const messages: unknown[] = [];
  for await (const message of stream) messages.push(message);
  if (messages.length !== 1) throw new RpcError(StatusCode.internal, `expected one message, got ${messages.length}`);
  return messages[0];
}
