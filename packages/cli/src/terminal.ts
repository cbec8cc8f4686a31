import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { text as readAll } from "node:stream/consumers";
import { PurlinError } from "@purlin/model";
import { type Environment, isEnabled } from "@purlin/plugin-kit";
import type { Globals } from "./command.js";
import { printable } from "./display/values.js";
import { LiveArea } from "./live-area.js";
import { Output } from "./output.js";

const COLORS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, alarm: "1;31" };
export type Color = keyof typeof COLORS;
export type Paint = (color: Color, text: string) => string;

/** The user's side of a command. Results go to stdout, and questions, warnings and errors to stderr. */
export class Terminal {
  readonly stdout: Output = new Output("stdout");
  readonly stderr: Output = new Output("stderr");
  interactive = false;
  isLive = false;
  #colors = false;
  #skipsConfirmations = false;
  #live: LiveArea | undefined;

  configure({ color = "auto", nonInteractive }: Globals, env: Environment): void {
    const { isTerminal } = this.stdout;
    this.interactive = !nonInteractive && isTerminal && process.stdin.isTTY && !env.CI;
    this.isLive = !nonInteractive && isTerminal && !env.CI && env.TERM !== "dumb";
    this.#colors =
      color === "always" || color === "raw" || (color === "auto" && isTerminal && !env.NO_COLOR && env.TERM !== "dumb");
    this.#skipsConfirmations = isEnabled(env, "PULUMI_SKIP_CONFIRMATIONS");
  }

  readonly paint: Paint = (color, text) =>
    this.#colors && text !== "" ? `\x1b[${COLORS[color]}m${text}\x1b[0m` : text;

  print(text = ""): void {
    this.#write(this.stdout, `${text}\n`);
  }

  printJson(value: unknown): void {
    this.print(JSON.stringify(value, null, 2));
  }

  note(text: string): void {
    this.#write(this.stderr, `${text}\n`);
  }

  warn(message: string): void {
    this.note(`${this.paint("yellow", "warning:")} ${printable(message)}`);
  }

  error(message: string, hint?: string): void {
    this.note(`${this.paint("red", "error:")} ${printable(`${message}${hint ? `\n  ${hint}` : ""}`)}`);
  }

  /** Keeps the last lines of the screen up to date, where there is someone to watch them. */
  setLive(draw: ((rows: number) => readonly string[]) | undefined): void {
    this.#live?.close();
    this.#live = draw && this.isLive ? new LiveArea(this.stdout.open(), draw) : undefined;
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

  /** Gives the index of the choice. */
  async choose(what: string, choices: readonly string[], fallback?: string): Promise<number> {
    const listed = choices.map((choice, index) => `  ${index + 1}. ${printable(choice)}`);
    for (this.note([`${what}:`, ...listed].join("\n")); ;) {
      const answer = (await this.ask(`A number or a name${fallback ? ` (${fallback})` : ""}:`)).trim() || fallback;
      const index = choices.findIndex((choice, at) => answer === choice || answer === String(at + 1));
      if (index >= 0) return index;
    }
  }

  async ask(question: string, { hidden = false }: { hidden?: boolean | undefined } = {}): Promise<string> {
    if (!this.interactive)
      throw new PurlinError("CONFIRMATION_REQUIRED", `there is no terminal to ask on: ${question}`);
    const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
    const prompt = createInterface({
      input: process.stdin,
      output: hidden ? silence : this.stderr.open(),
      terminal: true,
    });
    const closed = new Promise<never>((_, reject) =>
      prompt.once("close", () => reject(new PurlinError("CANCELLED", "cancelled"))),
    );
    closed.catch(() => undefined);
    prompt.on("SIGINT", () => prompt.close());
    if (hidden) this.stderr.write(`${question} `);
    try {
      return await Promise.race([closed, prompt.question(`${question} `).catch(() => closed)]);
    } finally {
      prompt.close();
      if (hidden) this.stderr.write("\n");
    }
  }

  async askPassphrase(purpose: "new" | "unlock"): Promise<string> {
    if (purpose === "unlock") return this.ask("Enter the passphrase of the stack's secrets:", { hidden: true });
    for (;;) {
      const passphrase = await this.ask("Enter a passphrase to protect the stack's secrets:", { hidden: true });
      if (passphrase === (await this.ask("Enter it again:", { hidden: true }))) return passphrase;
      this.note("The two differ.");
    }
  }

  /** The first line that is piped in, trimmed as a passphrase file is. Scripts pipe it twice, to answer both prompts. */
  async readPassphrase(): Promise<string> {
    if (!process.stdin.isTTY) {
      try {
        for await (const line of createInterface({ input: process.stdin })) return line.trim();
      } finally {
        // Whatever writes to the pipe may keep it open.
        process.stdin.destroy();
      }
    }
    throw new PurlinError("USAGE", "the new passphrase is missing", {
      hint: "Pipe it in, as one line. An empty line is an empty passphrase.",
    });
  }

  /** What is piped in, without its last line end unless it is wanted `raw`. */
  async readInput(what: string, { raw }: { raw?: boolean | undefined } = {}): Promise<string> {
    if (process.stdin.isTTY)
      throw new PurlinError("USAGE", `${what} is missing`, { hint: "Give it as an argument, or pipe it in." });
    const text = await readAll(process.stdin);
    return raw ? text : text.replace(/\r?\n$/, "");
  }

  #write(output: Output, text: string): void {
    this.#live?.erase();
    output.write(text);
  }
}
