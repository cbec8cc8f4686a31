import { fstatSync, writeSync } from "node:fs";

const DESCRIPTORS = { stdout: 1, stderr: 2 } as const;
/** Far less than a pipe holds, so that a slow reader cannot hold a deployment up. */
const MOST_DIRECT_BYTES = 4096;

/** Standard output or error. Node takes 3 ms to open its stream, so a short answer goes straight to the descriptor. */
export class Output {
  readonly #name: keyof typeof DESCRIPTORS;
  #stream: NodeJS.WriteStream | undefined;
  #directBytes = 0;

  constructor(name: keyof typeof DESCRIPTORS) {
    this.#name = name;
  }

  open(): NodeJS.WriteStream {
    // A reader that goes away, such as `head`, must not stop a deployment.
    return (this.#stream ??= process[this.#name].on("error", () => undefined));
  }

  get isTerminal(): boolean {
    return fstatSync(DESCRIPTORS[this.#name]).isCharacterDevice() && this.open().isTTY;
  }

  write(data: string | Uint8Array): void {
    if (this.#stream) return void this.#stream.write(data);
    const bytes = Buffer.from(data);
    this.#directBytes += bytes.length;
    const written = this.#directBytes > MOST_DIRECT_BYTES ? 0 : this.#writeDirectly(bytes);
    if (written < bytes.length) this.open().write(bytes.subarray(written));
  }

  async flush(): Promise<void> {
    const stream = this.#stream;
    if (stream) await new Promise((resolve) => stream.write("", resolve));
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
