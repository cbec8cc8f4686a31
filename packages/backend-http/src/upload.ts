// A body that is too large for one request goes to our server in parts, and is then named by the request.
import { randomUUID } from "node:crypto";
import { compress } from "./api.js";
import type { Lease } from "./lease.js";
import type { Server } from "./server.js";

/** Gives the ID of the upload, or nothing if `json` should be sent as it is, in a request of which it has one of `shares`. */
export async function uploadIfLarge(
  server: Server,
  lease: Lease,
  json: Buffer,
  shares = 1,
): Promise<string | undefined> {
  if (json.length * shares <= server.maxRequestBytes || !server.capabilities.has("purlin-uploads")) return undefined;
  const upload = randomUUID();
  const packed = await compress(json);
  // Base64 adds a third.
  const partBytes = Math.ceil(server.maxRequestBytes / 2);
  for (let part = 0; part * partBytes < packed.length; part++) {
    const data = packed.toString("base64", part * partBytes, (part + 1) * partBytes);
    await lease.call("PUT", `/uploads/${upload}/${part}`, { body: { data } });
  }
  return upload;
}
