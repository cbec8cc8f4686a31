import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { errnoOf, MAX_VALUE_DEPTH, parseJsonBytes } from "@purlin/model";
import { badRequest, Refusal, tooLarge } from "../refusal.js";

/** A request puts a few levels of its own around the values. */
const MAX_DEPTH = MAX_VALUE_DEPTH + 16;
const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\[]{}');

/** The limit holds before and after unpacking. */
export async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const { "content-encoding": encoding = "identity", "content-length": length } = request.headers;
  if (encoding !== "identity" && encoding !== "gzip")
    throw new Refusal(415, "Unsupported Media Type: a body is plain or gzipped");
  if (Number(length) > maxBytes) throw tooLarge(maxBytes);
  const chunks: Buffer[] = [];
  await new Promise((resolve, reject) => {
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
      else if (bytes - chunk.length <= maxBytes) reject(tooLarge(maxBytes));
    });
    finished(request).then(resolve, () => reject(badRequest("the body was cut off")));
  });
  const raw = Buffer.concat(chunks.splice(0));
  return encoding === "identity" || raw.length === 0 ? raw : unpackBody(raw, maxBytes);
}

export function unpackBody(raw: Buffer, maxBytes: number): Promise<Buffer> {
  return promisify(gunzip)(raw, { maxOutputLength: maxBytes, chunkSize: 256 * 1024 }).catch((error: unknown) => {
    throw errnoOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge(maxBytes) : badRequest("the body is not valid gzip");
  });
}

export function parseText(body: Buffer): string {
  if (isUtf8(body)) return new TextDecoder().decode(body);
  throw badRequest("the body is not text in UTF-8");
}

/** An empty body is an empty object. */
export function parseJson(body: Buffer): unknown {
  if (body.length === 0) return {};
  checkDepth(body);
  try {
    if (isUtf8(body)) return parseJsonBytes(body);
  } catch {
    // The parser's message would quote the body, which may have secrets.
  }
  throw badRequest("the body is not valid JSON");
}

/** Checks the nesting before parsing, so that a body which is too deep is never built. */
function checkDepth(body: Buffer): void {
  let depth = 0;
  let isInText = false;
  for (let at = 0; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) isInText = !isInText;
    else if (isInText) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_LIST || byte === CLOSE_MAP) depth--;
    else if ((byte === OPEN_LIST || byte === OPEN_MAP) && ++depth > MAX_DEPTH)
      throw badRequest(`the body is nested more than ${MAX_DEPTH} levels deep`);
  }
}
