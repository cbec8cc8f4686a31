import type { ChannelOptions } from "@grpc/grpc-js";
import { MAX_MESSAGE_BYTES } from "./channel.js";

export const TOKEN_HEADER = "purlin-token";
export const USER_AGENT = "purlin";

export const GRPC_OPTIONS: ChannelOptions = {
  "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
  "grpc.max_send_message_length": MAX_MESSAGE_BYTES,
  "grpc.enable_channelz": 0,
  // Node ends an HTTP/2 session that buffers over 10 MB, which a burst of large calls does.
  "grpc-node.max_session_memory": Number.MAX_SAFE_INTEGER,
};

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
export const asBytes = (buffer: Buffer): Uint8Array => buffer;
