import { fstatSync, type Stats, writeFileSync, writeSync } from "node:fs";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";

const DESCRIPTORS = { stdout: 1, stderr: 2 } as const;
/** Far less than a pipe holds, so that a slow reader cannot hold a deployment up. */
const MOST_DIRECT_BYTES = 4096;
/** Any other failure means that the reader has gone away, as `head` does. */
const NO_ROOM = ["ENOSPC", "EDQUOT", "EFBIG"];

/**
 * Standard output or error. Node takes 3 ms to open its stream, so a short answer goes straight to the descriptor.
 * A write never throws, since that must not stop a deployment.
 */
export class Output {
  readonly #name: keyof typeof DESCRIPTORS;
  readonly #target: Stats;
  #stream: NodeJS.WriteStream | undefined;
  #directBytes = 0;
  #failure: unknown;

  constructor(name: keyof typeof DESCRIPTORS) {
    this.#name = name;
    this.#target = fstatSync(DESCRIPTORS[name]);
  }

  open(): NodeJS.WriteStream {
    return (this.#stream ??= process[this.#name].on("error", (error: Error) => (this.#failure ??= error)));
  }

  get isTerminal(): boolean {
    return this.#target.isCharacterDevice() && this.open().isTTY;
  }

  write(data: string | Uint8Array): void {
    if (this.#target.isFile()) return this.#writeToFile(data);
    if (this.#stream) return void this.#stream.write(data);
    const bytes = Buffer.from(data);
    this.#directBytes += bytes.length;
    const written = this.#directBytes > MOST_DIRECT_BYTES ? 0 : this.#writeDirectly(bytes);
    if (written < bytes.length) this.open().write(bytes.subarray(written));
  }

  /** Gives an error if there was no room for it all. */
  async flush(): Promise<PurlinError | undefined> {
    const stream = this.#stream;
    if (stream) await new Promise((resolve) => stream.write("", () => setImmediate(resolve)));
    if (!NO_ROOM.includes(errnoOf(this.#failure) ?? "")) return undefined;
    return new PurlinError("FILE_UNWRITABLE", `the output is cut short: ${messageOf(this.#failure)}`, {
      hint: "The command has run to its end. Free some space, and do not rely on what it wrote there.",
    });
  }

  /** Node's stream takes a write that was cut short for a whole one. */
  #writeToFile(data: string | Uint8Array): void {
    try {
      writeFileSync(DESCRIPTORS[this.#name], data);
    } catch (error) {
      this.#failure ??= error;
    }
  }

  #writeDirectly(bytes: Buffer): number {
    try {
      return writeSync(DESCRIPTORS[this.#name], bytes);
    } catch {
      // The stream knows how to wait for a full pipe, and what to do about a closed one.
      return 0;
    }
  }
}
