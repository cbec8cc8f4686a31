// A provider sends the state of a half-made object in a trailer. Node's HTTP/2 cannot be set to take one past 64 KB, and
// then never ends the call. So long values are taken out of the frames before Node sees them, and placeholders go through.
import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { MAX_MESSAGE_BYTES } from "./channel.js";
import { decodeHuffman } from "./huffman.js";

const FRAME = { head: 9, maxPayload: 16_384, typeAt: 3, flagsAt: 4 } as const;
const TYPE = { headers: 1, continuation: 9 } as const;
const FLAG = { endStream: 0x1, endHeaders: 0x4, padded: 0x8, priority: 0x20 } as const;
const PRIORITY_BYTES = 5;
const HUFFMAN = 0x80;

/** A placeholder is as long as HPACK's dynamic table, so that it empties that table just as the value would. */
const PLACEHOLDER_LENGTH = 4096;
/** That length, as the prefix of a string that is not coded. */
const PLACEHOLDER_PREFIX = Buffer.from([0x7f, 0x81, 0x1f]);

export class LongTrailers {
  readonly #values = new Map<string, string>();

  /** Returns the value that a placeholder replaced, and forgets it. */
  take(placeholder: string): string | undefined {
    const value = this.#values.get(placeholder);
    this.#values.delete(placeholder);
    return value;
  }

  /** Wraps the client's socket, replacing each long header value that it reads with a placeholder. */
  filter(socket: Socket): Duplex {
    const shorten = frameFilter((block) => this.#shorten(block));
    const filtered = new Duplex({
      read: () => socket.resume(),
      write: (chunk: Buffer, _, done) => socket.write(chunk, done),
      writev(chunks, done) {
        socket.cork();
        for (const [at, { chunk }] of chunks.entries())
          socket.write(chunk as Buffer, at === chunks.length - 1 ? done : undefined);
        socket.uncork();
      },
      final: (done) => socket.end(done),
      destroy: (error, done) => done((socket.destroy(), error)),
    });
    socket.setNoDelay();
    socket.on("data", (chunk: Buffer) => {
      try {
        const bytes = shorten(chunk);
        if (bytes.length > 0 && !filtered.push(bytes)) socket.pause();
      } catch (error) {
        filtered.destroy(error as Error);
      }
    });
    socket.on("end", () => filtered.push(null));
    socket.on("error", (error) => filtered.destroy(error));
    return filtered;
  }

  /** Walks the fields of a block (RFC 7541, section 6). */
  #shorten(block: Buffer): Buffer {
    const parts: Buffer[] = [];
    let kept = 0;
    let at = 0;
    const integer = (bits: number): number => {
      const full = 2 ** bits - 1;
      let value = block.readUInt8(at++) & full;
      for (let scale = 1, goesOn = value === full; goesOn; scale *= 128) {
        const byte = block.readUInt8(at++);
        value += (byte & 0x7f) * scale;
        goesOn = byte > 0x7f;
      }
      return value;
    };
    const string = (): Buffer => {
      const length = integer(7);
      return block.subarray(at, (at += length));
    };

    while (at < block.length) {
      const kind = block.readUInt8(at);
      const isIndexed = kind >= 0x80;
      if (isIndexed || kind >> 5 === 1) {
        integer(isIndexed ? 7 : 5);
        continue;
      }
      const hasName = integer(kind >= 0x40 ? 6 : 4) === 0;
      if (hasName) string();
      const start = at;
      const value = string();
      // A coded symbol takes less than 4 bytes, so a value of this size is past the table's however it is sent.
      if (value.length < 4 * PLACEHOLDER_LENGTH) continue;
      const placeholder = randomBytes((PLACEHOLDER_LENGTH / 4) * 3).toString("base64");
      this.#values.set(placeholder, block.readUInt8(start) & HUFFMAN ? decodeHuffman(value) : value.toString("latin1"));
      parts.push(block.subarray(kept, start), PLACEHOLDER_PREFIX, Buffer.from(placeholder));
      kept = at;
    }
    return Buffer.concat([...parts, block.subarray(kept)]);
  }
}

/** Passes whole frames on. A block of headers that takes several is held until it ends, and then rewritten. */
function frameFilter(rewrite: (block: Buffer) => Buffer): (chunk: Buffer) => Buffer {
  let unfinished: Buffer = Buffer.alloc(0);
  const held: Buffer[] = [];
  return (chunk) => {
    const bytes = unfinished.length > 0 ? Buffer.concat([unfinished, chunk]) : chunk;
    const parts: Buffer[] = [];
    let kept = 0;
    let at = 0;
    while (at + FRAME.head <= bytes.length) {
      const end = at + FRAME.head + bytes.readUIntBE(at, 3);
      if (end > bytes.length) break;
      const type = bytes.readUInt8(at + FRAME.typeAt);
      const endsBlock = (bytes.readUInt8(at + FRAME.flagsAt) & FLAG.endHeaders) !== 0;
      if (type === TYPE.continuation || (type === TYPE.headers && !endsBlock)) {
        if (held.push(bytes.subarray(at, end)) * FRAME.maxPayload > MAX_MESSAGE_BYTES)
          throw new Error("the trailers are larger than a message may be");
        parts.push(bytes.subarray(kept, at));
        if (endsBlock) parts.push(reframe(held.splice(0), rewrite));
        kept = end;
      }
      at = end;
    }
    unfinished = bytes.subarray(at);
    return parts.length > 0 ? Buffer.concat([...parts, bytes.subarray(kept, at)]) : bytes.subarray(0, at);
  };
}

function reframe([first = Buffer.alloc(0), ...rest]: readonly Buffer[], rewrite: (block: Buffer) => Buffer): Buffer {
  const flags = first.readUInt8(FRAME.flagsAt);
  const isPadded = (flags & FLAG.padded) !== 0;
  const start = FRAME.head + Number(isPadded) + (flags & FLAG.priority ? PRIORITY_BYTES : 0);
  const opening = first.subarray(start, first.length - (isPadded ? first.readUInt8(FRAME.head) : 0));
  const block = rewrite(Buffer.concat([opening, ...rest.map((frame) => frame.subarray(FRAME.head))]));

  const frames: Buffer[] = [];
  for (let at = 0; at < block.length; at += FRAME.maxPayload) {
    const payload = block.subarray(at, at + FRAME.maxPayload);
    const isLast = at + payload.length === block.length;
    const head = Buffer.from(first.subarray(0, FRAME.head));
    head.writeUIntBE(payload.length, 0, 3);
    head[FRAME.typeAt] = at === 0 ? TYPE.headers : TYPE.continuation;
    head[FRAME.flagsAt] = (at === 0 ? flags & FLAG.endStream : 0) | (isLast ? FLAG.endHeaders : 0);
    frames.push(head, payload);
  }
  return Buffer.concat(frames);
}
