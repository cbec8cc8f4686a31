import type { Readable } from "node:stream";

export type OutputStream = "stdout" | "stderr";

/** Takes whole lines, each with its newline. */
export type OutputSink = (stream: OutputStream, text: string) => void;

/** A longer line is passed on in pieces, so that a process cannot fill our memory. */
const MAX_LINE_CHARACTERS = 1 << 20;

export function forEachLine(source: Readable, onLine: (line: string) => void): void {
  let partial = "";
  const flush = (): void => {
    if (partial !== "") onLine(`${partial}\n`);
    partial = "";
  };
  source.setEncoding("utf8");
  source.on("data", (chunk: string) => {
    const pieces = chunk.split("\n");
    const rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      onLine(`${partial}${piece}\n`);
      partial = "";
    }
    partial += rest;
    if (partial.length >= MAX_LINE_CHARACTERS) flush();
  });
  source.on("end", flush);
  source.on("close", flush);
}
