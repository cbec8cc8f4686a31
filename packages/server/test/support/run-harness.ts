// A stack with a runner pool of its own, and the calls that a runner makes.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { StartedJob } from "@purlin/model";
import { keepUp } from "../../src/runs/upkeep.js";
import { adding, Harness, type NewDatabase, ROOT } from "./harness.js";

export const REPOSITORY = "https://git.example.com/infra.git";
export const COMMIT = "a".repeat(40);
export const source = (git: object) => ({ sourceContext: { git } });
export const variables = (environmentVariables: object) => ({ operationContext: { environmentVariables } });
export const options = (given: object) => ({ operationContext: { options: given } });

let stacks = 0;

export class RunServer {
  harness!: Harness;
  /** A receiver for webhooks. */
  hookUrl!: string;
  writer!: string;
  approver!: string;

  /** Starts it for the tests of the enclosing `describe`. */
  constructor(newDatabase: NewDatabase) {
    const receiver = createServer((request, response) => request.resume().on("end", () => response.end()));
    beforeAll(async () => {
      await once(receiver.listen(0, "127.0.0.1"), "listening");
      this.hookUrl = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
      this.harness = await Harness.create(newDatabase, { webhookNetworks: ["127.0.0.1"] });
      this.writer = await this.harness.newUser("writer", "write");
      this.approver = await this.harness.newUser("approver", "admin");
    });
    afterEach(() => expect(this.harness.logged).toEqual([]));
    afterAll(async () => {
      await this.harness.close();
      receiver.close().closeAllConnections();
    });
  }

  /** The server's own connection: a second one to a SQLite file would block this process while the server writes. */
  get db() {
    return this.harness.server.instance.database.db;
  }

  /** A round of upkeep, without the wait for the server's next. */
  keepUp(): Promise<void> {
    return keepUp(this.harness.server.instance);
  }

  stack(settings: object = {}): Promise<RunStack> {
    return RunStack.create(this.harness, settings, this.writer);
  }

  /** Lets the deadline of a run pass. */
  async expire({ id }: { id: string }): Promise<void> {
    await this.db.updateTable("runs").set({ due: 1 }).where("id", "=", id).execute();
    await this.keepUp();
  }
}

export class RunStack {
  constructor(
    readonly harness: Harness,
    public path: string,
    readonly pool: { id: string; tokenValue: string },
    readonly requester: string,
  ) {}

  static async create(harness: Harness, settings: object = {}, requester = ROOT): Promise<RunStack> {
    const name = `runs-${++stacks}`;
    const pool = await harness.ok("POST /api/orgs/acme/agent-pools", { name });
    const stack = new RunStack(harness, await harness.newStack(name), pool, requester);
    await stack.ok("PUT /settings", { agentPoolID: name, ...source({ repoUrl: REPOSITORY, branch: "main" }) });
    await stack.ok("POST /settings", settings);
    return stack;
  }

  /** `call` has a path below the stack's `deployments`. */
  send(call: string, body?: unknown, as = ROOT, headers = {}) {
    return this.harness.send(
      call.replace(/ \/?/, ` ${this.path}/deployments/`).replace(/\/(\?|$)/, "$1"),
      body,
      as,
      headers,
    );
  }

  async ok(call: string, body?: unknown, as = ROOT) {
    const { status, text } = await this.send(call, body, as);
    if (status >= 300) throw new Error(`${call}: ${status} ${text}`);
    return JSON.parse(text);
  }

  /** Gives the status and the message, like `409 Conflict: …`. */
  async refusal(call: string, body?: unknown, as = ROOT): Promise<string> {
    const { status, text } = await this.send(call, body, as);
    return `${status} ${JSON.parse(text).message}`;
  }

  queue(operation = "update", request: object = {}): Promise<{ id: string; version: number }> {
    return this.ok("POST /", { operation, ...request }, this.requester);
  }

  async state({ id }: { id: string }) {
    return (await this.ok(`GET /${id}`)).purlin;
  }

  async log({ id }: { id: string }): Promise<string> {
    const { lines } = await this.ok(`GET /${id}/logs`);
    return lines.map(({ header, line }: Record<string, string>) => line ?? `[${header}]\n`).join("");
  }

  async take(): Promise<TestJob | undefined> {
    const taken = await this.harness.ok(
      "POST /api/runner/take",
      { runner: "one", leaseSeconds: 900 },
      `token ${this.pool.tokenValue}`,
    );
    return taken.runId && new TestJob(this, taken);
  }

  async start(): Promise<TestJob> {
    return (await this.take())!.start();
  }
}

export class TestJob {
  readonly id: string;
  readonly version: number;
  started!: StartedJob;
  #sequence = 0;

  constructor(
    readonly stack: RunStack,
    readonly taken: { runId: string; version: number; jobToken: string },
  ) {
    this.id = taken.runId;
    this.version = taken.version;
  }

  get token(): string {
    return `token ${this.started.stackToken}`;
  }

  status(verb: string, body: object = {}): Promise<number> {
    return this.stack.harness.status(`POST /api/runner/${verb}`, body, `token ${this.taken.jobToken}`);
  }

  ok(verb: string, body: object = {}) {
    return this.stack.harness.ok(`POST /api/runner/${verb}`, body, `token ${this.taken.jobToken}`);
  }

  async start(): Promise<this> {
    this.started = await this.ok("start", { attempt: "first" });
    return this;
  }

  report(contents: object) {
    return this.ok("report", { sequence: ++this.#sequence, ...contents });
  }

  finish(result: object = {}) {
    return this.ok("finish", { status: "succeeded", commit: COMMIT, ...result });
  }

  /** Starts an update as the job's CLI would, and records a resource of each name. */
  async begin(kind = "update", ...names: string[]) {
    const { harness, path } = this.stack;
    const update = await harness.begin(path, { kind, as: this.token });
    const entries = names.map((name, index) => adding(index + 1, name));
    await harness.ok(`PATCH ${update.path}/journalentries`, { entries }, update.lease);
    return {
      ...update,
      complete: (status = "succeeded") =>
        harness.ok(`POST ${update.path}/complete`, { status, resourceChanges: { create: names.length } }, update.lease),
    };
  }
}
