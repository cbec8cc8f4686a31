// A project, a home folder, a backend and a simulated cloud in one temporary folder.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { StoredDeployment, StoredResource } from "@purlin/model";

export const REPOSITORY: string = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
export const FIXTURES: string = join(REPOSITORY, "e2e/fixtures");
export const PURLIN: string = join(REPOSITORY, "node_modules/.bin/purlin");
const REMEMBER_KEYS = join(REPOSITORY, "e2e/support/remember-keys.cjs");

export type Env = Record<string, string | undefined>;

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams. */
  all: string;
}

export interface Call {
  method: string;
  name: string;
  id?: string;
  preview?: boolean;
  inputs?: Record<string, unknown>;
  [detail: string]: unknown;
}

export interface RunOptions {
  env?: Env;
  input?: string;
  /** In a session of its own. A stopped process gets SIGHUP if its group loses its parent. */
  detached?: boolean;
  /** The executable. */
  tool?: string;
}

/** Nothing that a test starts may look for credentials or updates outside this machine. */
export const OFFLINE: Env = {
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
  PULUMI_SKIP_UPDATE_CHECK: "true",
  PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
  // `install` fetches a missing language host all the same. This source is refused without a request.
  PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES: "^github://api.github.com/pulumi/pulumi-(yaml|java|dotnet|hcl)$=offline:",
  CHECKPOINT_DISABLE: "1",
};

const made: Sandbox[] = [];

export function removeSandboxes(): void {
  for (const { root } of made.splice(0)) rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}

export class Sandbox {
  readonly root: string = realpathSync(mkdtempSync(join(tmpdir(), "purlin-test-")));
  readonly project: string = join(this.root, "project");
  readonly state: string = join(this.root, "state");
  readonly cloud: string = join(this.root, "cloud");
  readonly #keys = join(this.root, "derived-keys");
  readonly env: Env;
  tool: string = PURLIN;

  constructor(env: Env = {}) {
    made.push(this);
    for (const folder of [this.project, this.state, this.cloud, this.#keys]) mkdirSync(folder);
    symlinkSync(join(REPOSITORY, "node_modules"), join(this.root, "node_modules"));
    this.env = {
      ...OFFLINE,
      PATH: [dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter),
      HOME: this.root,
      PULUMI_HOME: join(this.root, ".pulumi"),
      USER: "tester",
      // It would outlive the command. The tests that are about it switch it on.
      PURLIN_DISABLE_RESIDENT_COMPILER: "1",
      PURLIN_ISOLATE: process.env.PURLIN_ISOLATE,
      PULUMI_BACKEND_URL: `file://${this.state}`,
      PULUMI_CONFIG_PASSPHRASE: "correct horse",
      TEST_CLOUD: this.cloud,
      TEST_CALLS: join(this.root, "calls.jsonl"),
      ...env,
    };
    this.writeProject("{name: nodejs, options: {typescript: false}}");
    this.write("package.json", "{}");
    this.program("");
  }

  /** With the stack `dev`, selected. */
  static async create(env: Env = {}): Promise<Sandbox> {
    const sandbox = new Sandbox(env);
    await sandbox.ok("stack init dev");
    return sandbox;
  }

  writeProject(runtime: string, rest = ""): void {
    const plugins = ["test", "kit"].map(
      (name) => `    - {name: ${name}, path: ${JSON.stringify(join(FIXTURES, "plugins"))}}\n`,
    );
    this.write("Pulumi.yaml", `name: p\nruntime: ${runtime}\nplugins:\n  providers:\n${plugins.join("")}${rest}`);
  }

  write(path: string, content: string | Buffer, mode?: number): void {
    mkdirSync(dirname(resolve(this.project, path)), { recursive: true });
    writeFileSync(resolve(this.project, path), content, { mode });
  }

  read(path: string): string {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  /** The exports of fixtures/lib.cjs are in scope. */
  program(source: string): this {
    this.write(
      "index.js",
      `const { pulumi, Thing, Provider, Group, Pair, config, never } = require(${JSON.stringify(join(FIXTURES, "lib.cjs"))});\n${source}\n`,
    );
    return this;
  }

  /** A string is split at its spaces. */
  start(
    args: string | string[],
    { env, input = "", tool = this.tool, detached }: RunOptions = {},
  ): { child: ChildProcess; done: Promise<Result> } {
    const given = { ...this.env, ...env };
    const remembering = { NODE_OPTIONS: `--require=${JSON.stringify(REMEMBER_KEYS)}`, TEST_DERIVED_KEYS: this.#keys };
    const child = spawn(tool, typeof args === "string" ? args.split(" ") : args, {
      cwd: this.project,
      detached,
      env: tool === PURLIN && !given.NODE_OPTIONS ? { ...given, ...remembering } : given,
    });
    const result: Result = { code: null, stdout: "", stderr: "", all: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => ((result[stream] += text), (result.all += text)));
    }
    child.stdin.on("error", () => undefined).end(input);
    return { child, done: once(child, "close").then(([code]) => ({ ...result, code: code as number | null })) };
  }

  run(args: string | string[], options?: RunOptions): Promise<Result> {
    return this.start(args, options).done;
  }

  async ok(args: string | string[], options?: RunOptions): Promise<Result> {
    const result = await this.run(args, options);
    if (result.code !== 0) throw new Error(`${String(args)} exited with ${result.code}:\n${result.all}`);
    return result;
  }

  /** Gives the output of a command that has to fail, and to do so without a stack trace of ours. */
  async fails(args: string | string[], options?: RunOptions & { code?: number }): Promise<string> {
    const { code, all } = await this.run(args, options);
    if (code !== (options?.code ?? 1) || /at .*packages\/(?!language-nodejs)[^/]+\/dist/.test(all))
      throw new Error(`${String(args)} exited with ${code}:\n${all}`);
    return all;
  }

  /** Gives the mutations that it made. */
  async up(source?: string, flags = "", options?: RunOptions): Promise<string[]> {
    if (source !== undefined) this.program(source);
    this.calls();
    await this.ok(`up --yes --skip-preview ${flags}`.trim(), options);
    return this.mutations();
  }

  /** The provider's calls since this was last asked. */
  calls(): Call[] {
    const path = this.env.TEST_CALLS ?? "";
    if (!existsSync(path)) return [];
    // Moved away first, so that a line which a running provider adds meanwhile starts a new file and is not lost.
    const taken = `${path}.taken`;
    renameSync(path, taken);
    const lines = readFileSync(taken, "utf8").split("\n").filter(Boolean);
    rmSync(taken);
    return lines.map((line) => JSON.parse(line) as Call);
  }

  mutations(): string[] {
    return this.calls()
      .filter(isMutation)
      .map(({ method, name, id }) => `${method} ${id ?? name}`);
  }

  objects(): string[] {
    return readdirSync(this.cloud)
      .filter((name) => name.endsWith(".json"))
      .map((name) => name.slice(0, -".json".length))
      .sort();
  }

  async export(flags = ""): Promise<StoredDeployment> {
    return (JSON.parse((await this.ok(`stack export ${flags}`.trim())).stdout) as { deployment: StoredDeployment })
      .deployment;
  }

  async resource(name: string): Promise<StoredResource> {
    return JSON.parse((await this.ok(["state", "get", name])).stdout) as StoredResource;
  }

  get checkpoint(): string {
    return join(this.state, ".pulumi/stacks/p/dev.json");
  }
}

export function isMutation({ method, preview }: Call): boolean {
  return ["Create", "Update", "Delete"].includes(method) && !preview;
}

export function faults(byCall: Record<string, string>): RunOptions {
  return { env: { TEST_FAULTS: JSON.stringify(byCall) } };
}

export function urnOf(name: string, type = "test:index:Thing"): string {
  return `urn:pulumi:dev::p::${type}::${name}`;
}

export function filesUnder(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile());
}

export async function eventually(condition: () => unknown, what: string): Promise<void> {
  for (
    const deadline = Date.now() + 90_000;
    !(await condition());
    await new Promise((resolve) => setTimeout(resolve, 25))
  ) {
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${what}`);
  }
}
