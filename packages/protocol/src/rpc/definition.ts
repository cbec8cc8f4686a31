// Types for the service definitions that ts-proto generates.
import type { BinaryWriter } from "@bufbuild/protobuf/wire";
import type { CallContext, CallOptions } from "./channel.js";

export interface MessageType<Message = unknown> {
  encode(message: Message, writer?: BinaryWriter): { finish(): Uint8Array };
  decode(bytes: Uint8Array): Message;
  fromPartial(partial: never): Message;
}

export interface MethodDefinition {
  readonly name: string;
  readonly requestType: MessageType;
  readonly requestStream: boolean;
  readonly responseType: MessageType;
  readonly responseStream: boolean;
}

export interface ServiceDefinition {
  readonly fullName: string;
  readonly methods: Readonly<Record<string, MethodDefinition>>;
}

type Whole<Type extends MessageType> = ReturnType<Type["decode"]>;
type Part<Type extends MessageType> = Parameters<Type["fromPartial"]>[0];
type Many<Item> = AsyncIterable<Item> | Iterable<Item>;

type ClientMethod<M extends MethodDefinition> = (
  request: M["requestStream"] extends true ? Many<Part<M["requestType"]>> : Part<M["requestType"]>,
  options?: CallOptions,
) => M["responseStream"] extends true ? AsyncIterable<Whole<M["responseType"]>> : Promise<Whole<M["responseType"]>>;

type Handler<M extends MethodDefinition> = (
  request: M["requestStream"] extends true ? AsyncIterable<Whole<M["requestType"]>> : Whole<M["requestType"]>,
  context: CallContext,
) => M["responseStream"] extends true
  ? Many<Part<M["responseType"]>>
  : Promise<Part<M["responseType"]>> | Part<M["responseType"]>;

/** Fields left out of a request get their defaults. */
export type Client<D extends ServiceDefinition> = { readonly [K in keyof D["methods"]]: ClientMethod<D["methods"][K]> };

/** A method that is left out answers UNIMPLEMENTED. */
export type Handlers<D extends ServiceDefinition> = { readonly [K in keyof D["methods"]]?: Handler<D["methods"][K]> };
