export type {
  CallContext,
  CallOptions,
  Channel,
  Listener,
  ListenOptions,
  Metadata,
  Route,
  Service,
} from "./rpc/channel.js";
export { UNENCODED } from "./rpc/channel.js";
export type { Client, Handlers, ServiceDefinition } from "./rpc/definition.js";
export { createNetwork, type Network, type Reach } from "./rpc/network.js";
export { AsyncQueue } from "./rpc/queue.js";
export { ignoreUnimplemented, isRpcError, RpcError, StatusCode } from "./rpc/status.js";
export { createClient, implement } from "./rpc/stubs.js";
export { fromEventMessage, toEventMessage } from "./event-message.js";
export { fromStateChunks, toMessageJson, toStateChunks } from "./state-stream.js";
export {
  ALL_WIRE_FEATURES,
  fromWireProperties,
  fromWireValue,
  toWireProperties,
  toWireValue,
  type WireFeatures,
} from "./wire-values.js";
