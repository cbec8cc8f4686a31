import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";

export type OutputStream = "stdout" | "stderr";

/** Takes whole lines, each with its newline. */
export type OutputSink = (stream: OutputStream, text: string) => void;

/** A longer line is passed on in pieces, so that a process cannot fill our memory. */
const MAX_LINE_CHARACTERS = 1 << 20;

export function lineSplitter(onLine: (line: string) => void): { write(bytes: Uint8Array): void; end(): void } {
  const decoder = new StringDecoder("utf8");
  let partial = "";
  const end = (): void => {
    if (partial !== "") onLine(`${partial}\n`);
    partial = "";
  };
  const write = (bytes: Uint8Array): void => {
    const pieces = decoder.write(bytes).split("\n");
    const rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      onLine(`${partial}${piece}\n`);
      partial = "";
    }
    partial += rest;
    if (partial.length >= MAX_LINE_CHARACTERS) end();
  };
  return { write, end };
}

export function forEachLine(source: Readable, onLine: (line: string) => void): void {
  const lines = lineSplitter(onLine);
  source.on("data", (chunk: Buffer) => lines.write(chunk));
  for (const event of ["end", "close"]) source.on(event, () => lines.end());
}
