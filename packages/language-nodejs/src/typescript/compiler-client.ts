// Gets a run's compilations: from the cache, from the resident compiler, or else from a process that ends with the run.
import { connect } from "node:net";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { PurlinError } from "@purlin/model";
import { describeExit, type Environment, startProcess } from "@purlin/plugin-kit";
import { readCached, writeCached } from "./cache.js";
import { COMPILER_FLAGS, residentSocket, startResident } from "./resident.js";
import {
  type Compilation,
  compileFailure,
  type CompileRequest,
  type CompileSettings,
  GREETING,
  jsonLine,
} from "./settings.js";

/** A resident that does not greet within this time is stopped or busy, and another takes its place. */
const GREETING_TIMEOUT_MS = 2000;
const GREETING_STEP_MS = 250;
/** A program loads its files at its start. The compiler's memory is not held for the rest of a long update. */
const RELEASE_AFTER_MS = 10_000;

class Connection {
  readonly #stream: Duplex;
  readonly #lines: AsyncIterator<string, undefined>;
  #greeting: Promise<string | undefined> | undefined;

  constructor(stream: Duplex) {
    const lines = createInterface({ input: stream }).on("error", () => undefined);
    this.#stream = stream.on("error", () => undefined).on("close", () => lines.close());
    this.#lines = lines[Symbol.asyncIterator]();
  }

  /** Returns undefined if the other side has gone, is late with its greeting, or does not speak as we do. */
  async ask(request: CompileRequest, greetingTimeoutMs = Infinity): Promise<Compilation | undefined> {
    // The time is counted in steps, so that a stretch in which this process was busy does not count against the other.
    let steps = 0;
    const timer = setInterval(() => ++steps * GREETING_STEP_MS >= greetingTimeoutMs && this.close(), GREETING_STEP_MS);
    try {
      const greeting = await (this.#greeting ??= this.#nextLine()).finally(() => clearInterval(timer));
      if (greeting !== GREETING) return undefined;
      this.#stream.write(jsonLine(request));
      const answer = JSON.parse((await this.#nextLine()) ?? "") as Partial<Compilation>;
      return typeof answer.errors === "string" && answer.code ? (answer as Compilation) : undefined;
    } catch {
      return undefined;
    }
  }

  close(): void {
    this.#stream.destroy();
  }

  async #nextLine(): Promise<string | undefined> {
    return (await this.#lines.next()).value;
  }
}

export class CompilerClient {
  readonly settings: CompileSettings;
  readonly #env: Environment;
  #connection: Connection | undefined;
  #stopProcess: (() => Promise<void>) | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #releasing: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(settings: CompileSettings, env: Environment) {
    this.settings = settings;
    this.#env = env;
  }

  /** Checks and emits `root`, and the files that importing it loads. Calls take turns. */
  compile(root: string): Promise<Compilation> {
    const result = this.#queue.then(async () => readCached(this.settings, root) ?? (await this.#compileAnew(root)));
    this.#queue = result.catch(() => undefined);
    return result;
  }

  /** Fails a compilation that is under way. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#releasing);
    await this.#release();
  }

  async #compileAnew(root: string): Promise<Compilation> {
    const { settings } = this;
    const request = { settings, root };
    clearTimeout(this.#releasing);
    const compilation =
      (await this.#connection?.ask(request)) ??
      (await this.#askResident(request)) ??
      (await this.#askOwnProcess(request));
    this.#releasing = setTimeout(() => void this.#release(), RELEASE_AFTER_MS).unref();
    writeCached(settings, root, compilation);
    return compilation;
  }

  async #askResident(request: CompileRequest): Promise<Compilation | undefined> {
    const socket = residentSocket(this.settings, this.#env);
    if (!socket) return undefined;
    return (
      (await this.#open(() => connect(socket)).ask(request, GREETING_TIMEOUT_MS)) ??
      this.#open(() => startResident(this.settings, this.#env, socket)).ask(request)
    );
  }

  async #askOwnProcess(request: CompileRequest): Promise<Compilation> {
    const { node, compiler, compileScript, programDirectory } = this.settings;
    let printed = "";
    this.#assertOpen();
    const running = await startProcess({
      label: "the TypeScript compiler",
      command: node,
      args: [...COMPILER_FLAGS, compileScript, "serve"],
      cwd: programDirectory,
      env: this.#env,
      output: (_, text) => (printed += text),
      extraPipes: 1,
    });
    try {
      const connection = this.#open(() => running.child.stdio[3] as Duplex);
      this.#stopProcess = () => running.stop(0);
      const compilation = await connection.ask(request);
      if (compilation) return compilation;
      connection.close();
      this.#assertOpen();
    } catch (error) {
      await running.stop(0);
      throw error;
    }
    const exit = await running.exited;
    throw new PurlinError("COMPILE_FAILED", compileFailure(`${compiler} ${describeExit(exit)}\n${printed}`), {
      hint: "Use TypeScript 3.8 or later, or compile the program yourself and set the runtime option `typescript: false`.",
    });
  }

  /** Replaces the connection. */
  #open(dial: () => Duplex): Connection {
    this.#assertOpen();
    void this.#release();
    return (this.#connection = new Connection(dial()));
  }

  async #release(): Promise<void> {
    const stop = this.#stopProcess;
    this.#connection?.close();
    this.#connection = this.#stopProcess = undefined;
    await stop?.();
  }

  #assertOpen(): void {
    if (this.#isClosed) throw new PurlinError("CANCELLED", "the TypeScript compiler was cancelled");
  }
}
