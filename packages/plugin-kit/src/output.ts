import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";

export type OutputStream = "stdout" | "stderr";

/** Takes whole lines, each with its newline. */
export interface OutputSink {
  (stream: OutputStream, text: string): void;
  /** Returns a promise while the sink is behind. A process's output is not read until it resolves. */
  readonly whenReady?: (() => Promise<void> | undefined) | undefined;
}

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

export function forEachLine(
  source: Readable,
  onLine: (line: string) => void,
  whenReady?: OutputSink["whenReady"],
): void {
  const lines = lineSplitter(onLine);
  source.on("data", (chunk: Buffer) => {
    lines.write(chunk);
    const ready = whenReady?.();
    if (!ready) return;
    source.pause();
    void ready.then(() => source.resume());
  });
  for (const event of ["end", "close"]) source.on(event, () => lines.end());
}
