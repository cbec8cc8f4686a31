import { randomInt } from "node:crypto";
import { createInterface } from "node:readline";
import { text as readAll } from "node:stream/consumers";
import { PurlinError } from "@purlin/model";
import { type Environment, isEnabled } from "@purlin/plugin-kit";
import type { GLOBAL_OPTIONS, ValuesOf } from "@purlin/spec";
import { printable, printableJson } from "./display/values.js";
import { type Draw, LiveArea } from "./live-area.js";
import { Output } from "./output.js";

export type Color = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "alarm";
export type Paint = (color: Color, text: string) => string;

type Sink = Pick<Output, keyof Output>;

/** `paint` adds this to its colour codes, so that they can be told from codes in a user's or a provider's text. */
const OWN_COLOR = Array.from({ length: 4 }, () => `;${randomInt(1000, 10_000)}`).join("");
const ESCAPED_OWN_COLOR = new RegExp(String.raw`\\x1b(\[\d+)${OWN_COLOR}m`, "g");

/** Escapes every control character but those of `paint`. */
function harmless(text: string): string {
  return printable(text).replace(ESCAPED_OWN_COLOR, "\x1b$1m");
}

/**
 * The user's side of a command. Results go to stdout, and questions, warnings and errors to stderr. No text that is
 * printed here can steer a terminal.
 */
export class Terminal {
  /** Whether questions can be asked. */
  interactive = false;
  /** Whether someone is watching, and lines can be redrawn. */
  isLive = false;
  #colors: Readonly<Record<Color, (text: string) => string>> | undefined;
  #skipsConfirmations = false;
  #live: LiveArea | undefined;
  readonly #streams: { readonly stdin: NodeJS.ReadStream };

  constructor(
    readonly stdout: Sink = new Output("stdout"),
    readonly stderr: Sink = new Output("stderr"),
    streams: { readonly stdin: NodeJS.ReadStream } = process,
  ) {
    this.#streams = streams;
  }

  /** Node opens it on first use. */
  get stdin(): NodeJS.ReadStream {
    return this.#streams.stdin;
  }

  async configure(
    { color = "auto", nonInteractive }: ValuesOf<typeof GLOBAL_OPTIONS>,
    env: Environment,
  ): Promise<void> {
    const { isTerminal } = this.stdout;
    const isWatched = !nonInteractive && isTerminal && !(await isInCi(env));
    this.interactive = isWatched && this.stdin.isTTY;
    this.isLive = isWatched && env.TERM !== "dumb";
    this.#skipsConfirmations = isEnabled(env, "PULUMI_SKIP_CONFIRMATIONS");
    if (color === "never" || (color === "auto" && (!isTerminal || env.NO_COLOR || env.TERM === "dumb"))) return;
    const colors = (await import("picocolors")).default.createColors(true);
    this.#colors = { ...colors, alarm: (text) => colors.bold(colors.red(text)) };
  }

  readonly paint: Paint = (color, text) => {
    if (!this.#colors || text === "") return text;
    const [start = "", end = ""] = this.#colors[color](" ").replaceAll("m", `${OWN_COLOR}m`).split(" ");
    return start + text + end;
  };

  print(text = ""): void {
    this.#write(this.stdout, harmless(text));
  }

  /** Prints a value that a script may read. Only a terminal gets its control characters escaped. */
  printValue(text = ""): void {
    this.#write(this.stdout, this.stdout.isTerminal ? printable(text) : text);
  }

  printJson(value: unknown, indent = 2): void {
    this.#write(this.stdout, printableJson(JSON.stringify(value, null, indent)));
  }

  /** Prints a JSON file, which may be too large for a string. Only a terminal gets its control characters escaped. */
  printJsonFile(data: string | Uint8Array): void {
    this.stdout.write(this.stdout.isTerminal ? printableJson(Buffer.from(data).toString()) : data);
  }

  note(text: string): void {
    this.#write(this.stderr, harmless(text));
  }

  warn(message: string): void {
    this.note(`${this.paint("yellow", "warning:")} ${message}`);
  }

  error(message: string, hint?: string): void {
    this.note(`${this.paint("red", "error:")} ${message}${hint ? `\n  ${hint}` : ""}`);
  }

  /** Keeps the last lines of the screen up to date, where there is someone to watch them. */
  setLive(draw: Draw | undefined): void {
    this.#live?.close();
    this.#live = draw && this.isLive ? new LiveArea(this.stdout.open(), (size) => draw(size).map(harmless)) : undefined;
  }

  /** Whether a question has to be asked. Where nobody could answer it, this fails before any work is done. */
  needsConfirmation(yes: boolean | undefined): boolean {
    if (yes || this.#skipsConfirmations) return false;
    if (this.interactive) return true;
    throw new PurlinError(
      "CONFIRMATION_REQUIRED",
      "--yes must be passed in to proceed when running in non-interactive mode",
    );
  }

  async confirm(question: string): Promise<void> {
    if (!/^y(es)?$/i.test((await this.ask(`${question} [y/N]`)).trim()))
      throw new PurlinError("DECLINED", "confirmation declined, so nothing was changed");
  }

  /** Asks for one of the choices, and returns its index. */
  async choose(what: string, choices: readonly string[], fallback?: string): Promise<number> {
    const listed = choices.map((choice, index) => `  ${index + 1}. ${choice}`);
    for (this.note([`${what}:`, ...listed].join("\n")); ;) {
      const answer = (await this.ask(`A number or a name${fallback ? ` (${fallback})` : ""}:`)).trim() || fallback;
      const index = choices.findIndex((choice, at) => answer === choice || answer === String(at + 1));
      if (index >= 0) return index;
    }
  }

  async ask(question: string, { hidden = false }: { hidden?: boolean | undefined } = {}): Promise<string> {
    if (!this.interactive)
      throw new PurlinError("CONFIRMATION_REQUIRED", `there is no terminal to ask on: ${question}`);
    const { read } = await import("read");
    const { stdin: input } = this;
    try {
      return await new Promise<string>((resolve, reject) => {
        read({ prompt: harmless(question), silent: hidden, input, output: this.stderr.open(), terminal: true }).then(
          resolve,
          reject,
        );
        // `read` never settles after Ctrl-D. The input is paused when the prompt closes, with or without an answer.
        input.once("pause", () => setImmediate(reject, new Error("the prompt was closed")));
      });
    } catch {
      throw new PurlinError("CANCELLED", "cancelled");
    } finally {
      if (hidden) this.stderr.write("\n");
    }
  }

  async askPassphrase(purpose: "new" | "unlock", stack?: string): Promise<string> {
    if (purpose === "unlock")
      return this.ask(`Enter the passphrase of ${stack ?? "the stack's secrets"}:`, { hidden: true });
    for (;;) {
      const passphrase = await this.ask("Enter a passphrase to protect the stack's secrets:", { hidden: true });
      if (passphrase === (await this.ask("Enter it again:", { hidden: true }))) return passphrase;
      this.note("The two differ.");
    }
  }

  /** The first line that is piped in, trimmed as a passphrase file is. Scripts pipe it twice, to answer both prompts. */
  async readPassphrase(): Promise<string> {
    if (!this.stdin.isTTY) {
      try {
        for await (const line of createInterface({ input: this.stdin })) return line.trim();
      } finally {
        // Whatever writes to the pipe may keep it open.
        this.stdin.destroy();
      }
    }
    throw new PurlinError("USAGE", "the new passphrase is missing", {
      hint: "Pipe it in, as one line. An empty line is an empty passphrase.",
    });
  }

  /** Reads what is piped in. Its last line end is dropped, unless `raw` is set. */
  async readInput(what: string, { raw }: { raw?: boolean | undefined } = {}): Promise<string> {
    if (this.stdin.isTTY)
      throw new PurlinError("USAGE", `${what} is missing`, { hint: "Give it as an argument, or pipe it in." });
    const text = await readAll(this.stdin);
    return raw ? text : text.replace(/\r?\n$/, "");
  }

  #write(output: Sink, line: string): void {
    this.#live?.erase();
    output.write(`${line}\n`);
  }
}

async function isInCi(env: Environment): Promise<boolean> {
  return !isEnabled(env, "PULUMI_DISABLE_CI_DETECTION") && (await import("ci-info")).default.isCI;
}
