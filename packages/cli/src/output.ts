import { fstatSync, type Stats, writeFileSync } from "node:fs";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";

const DESCRIPTORS = { stdout: 1, stderr: 2 } as const;
/** Any other failure means that the reader has gone away, as `head` does. */
const NO_ROOM = ["ENOSPC", "EDQUOT", "EFBIG"];

/** Standard output or error. A write never throws, since that must not stop a deployment. */
export class Output {
  readonly #name: keyof typeof DESCRIPTORS;
  readonly #target: Stats;
  #stream: NodeJS.WriteStream | undefined;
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
    if (this.#target.isFile()) this.#writeToFile(data);
    else this.open().write(data);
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
