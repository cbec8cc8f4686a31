// Answers requests to compile. A connection starts with a greeting, and each request and each answer is a line of JSON.
import { lstatSync, readdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { compile } from "./compile.js";
import { compileNatively } from "./native.js";
import { Session } from "./session.js";
import { type Compilation, type CompileRequest, GREETING, jsonLine } from "./settings.js";

export interface Residence {
  /** The socket for later runs. Its folder is the owner's alone. */
  readonly socket: string;
  readonly idleMs: number;
}

/** Each holds the parsed types of a project, which take up to 700 MB with a large provider. */
const MOST_RESIDENTS = 3;
const WATCH_INTERVAL_MS = 1000;

/** The process ends by itself once this has no connection and no socket left. */
export class CompilerServer {
  #session: Session | undefined;
  #lastUse = Date.now();
  /** Set while it listens. */
  #resident: { touch(): void; retire(): void } | undefined;

  serve(connection: Socket): void {
    connection.on("error", () => undefined).write(`${GREETING}\n`);
    const lines = createInterface({ input: connection }).on("error", () => undefined);
    lines.on("close", () => connection.end());
    lines.on("line", (line) => {
      if (this.#session?.isOutdated) {
        // The host then starts another process.
        this.#resident?.retire();
        connection.destroy();
        return;
      }
      connection.write(jsonLine(this.compile(JSON.parse(line) as CompileRequest)));
      this.#lastUse = Date.now();
      this.#resident?.touch();
    });
  }

  compile({ settings, root }: CompileRequest): Compilation {
    if (settings.kind === "native") return compileNatively(settings, root);
    return compile(settings, root, (this.#session ??= new Session(settings)));
  }

  /** Takes connections until it has been idle for long, or its socket has been removed or replaced. */
  async listen({ socket, idleMs }: Residence): Promise<void> {
    // Node removes the path that a server was bound to when it closes, and `socket` may be a successor's by then.
    const draft = join(dirname(socket), `.${process.pid}`);
    rmSync(draft, { force: true });
    const server = createServer((connection) => this.serve(connection));
    await new Promise<void>((resolve, reject) => server.once("error", reject).listen(draft, resolve));
    const { ino } = lstatSync(draft);
    renameSync(draft, socket);
    const isOurs = (): boolean => lstatSync(socket, { throwIfNoEntry: false })?.ino === ino;
    const retire = (): void => {
      this.#resident = undefined;
      clearInterval(watch);
      server.close();
      if (isOurs()) rmSync(socket, { force: true });
    };
    const watch = setInterval(() => {
      if (!isOurs() || Date.now() - this.#lastUse > idleMs) retire();
    }, WATCH_INTERVAL_MS);
    this.#resident = { retire, touch: () => isOurs() && utimesSync(socket, new Date(), new Date()) };
    evictOthers(dirname(socket));
  }
}

/** Removes the sockets of the residents that were used longest ago, which makes them exit. */
function evictOthers(folder: string): void {
  const sockets = readdirSync(folder)
    .filter((name) => !name.startsWith("."))
    .map((name) => join(folder, name))
    .map((path) => ({ path, used: lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  for (const { path } of sockets.sort((a, b) => b.used - a.used).slice(MOST_RESIDENTS)) rmSync(path, { force: true });
}
