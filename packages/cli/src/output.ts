import { fstatSync, type Stats, writeFileSync } from "node:fs";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";

const DESCRIPTORS = { stdout: 1, stderr: 2 } as const;
/** Any other failure means that the reader has gone away, as `head` does. */
const NO_ROOM = ["ENOSPC", "EDQUOT", "EFBIG"];

const MAX_UNWRITTEN_CHARACTERS = 256 * 1024;
/** Up to this many writes in one tick go out at once. */
const WRITES_OF_A_FLOOD = 8;

/** The stream that is collecting this tick's lines, to write them in one system call. */
let corked: NodeJS.WriteStream | undefined;

function uncork(): void {
  corked?.uncork();
  corked = undefined;
}

/** Standard output or error. A write never throws, since that must not stop a deployment. */
export class Output {
  readonly #name: keyof typeof DESCRIPTORS;
  readonly #target: Stats;
  #stream: NodeJS.WriteStream | undefined;
  #failure: unknown;
  #writesThisTick = 0;
  readonly #endTick = (): void => {
    this.#writesThisTick = 0;
    uncork();
  };

  constructor(name: keyof typeof DESCRIPTORS) {
    this.#name = name;
    this.#target = fstatSync(DESCRIPTORS[name]);
  }

  open(): NodeJS.WriteStream {
    if (!this.#stream) process.once("exit", uncork);
    return (this.#stream ??= process[this.#name].on("error", (error: Error) => (this.#failure ??= error)));
  }

  get isTerminal(): boolean {
    return this.#target.isCharacterDevice() && this.open().isTTY;
  }

  write(data: string | Uint8Array): void {
    // Both outputs may lead to one reader, which has to get their lines in order.
    if (corked !== this.#stream) uncork();
    if (this.#target.isFile()) return this.#writeToFile(data);
    const stream = this.open();
    if (this.#writesThisTick++ === 0) process.nextTick(this.#endTick);
    if (!corked && this.#writesThisTick > WRITES_OF_A_FLOOD) (corked = stream).cork();
    stream.write(data);
  }

  /** Returns a promise while the reader is far behind. It also resolves if the reader goes away. */
  whenReady?(): Promise<void> | undefined {
    const stream = this.#stream;
    if (!stream || stream.writableLength < MAX_UNWRITTEN_CHARACTERS || this.#failure) return undefined;
    return new Promise((resolve) => stream.write("", () => resolve()));
  }

  /** Waits until all is written. Returns an error if the disk had no room for it. */
  async flush(): Promise<PurlinError | undefined> {
    const stream = this.#stream;
    if (stream) await new Promise((resolve) => stream.write("", () => setImmediate(resolve)));
    if (!NO_ROOM.includes(errnoOf(this.#failure) ?? "")) return undefined;
    return new PurlinError("FILE_UNWRITABLE", `the output is cut short: ${messageOf(this.#failure)}`, {
      hint: "The command has run to its end. Free some space, and do not rely on what it wrote there.",
    });
  }

  /** Writes without Node's stream, which reports a partial write to a file as a success. */
  #writeToFile(data: string | Uint8Array): void {
    try {
      writeFileSync(DESCRIPTORS[this.#name], data);
    } catch (error) {
      this.#failure ??= error;
    }
  }
}
