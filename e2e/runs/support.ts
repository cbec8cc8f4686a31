// A server with a stack, a git repository of its program, and runners.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Run } from "@purlin/model";
import { ADMIN_TOKEN, sandboxOn, serve, stopProcesses } from "../server/support/processes.js";
import { type Env, eventually, removeSandboxes, type Sandbox } from "../support/sandbox.js";

type Started = ReturnType<Sandbox["start"]>;

const started: Started[] = [];

export async function stopAll(): Promise<void> {
  await Promise.all(started.splice(0).map(({ child, done }) => (child.kill("SIGKILL"), done)));
  await stopProcesses();
  removeSandboxes();
}

export class Team {
  /** Its project's folder is the repository, and the stack `dev` is selected. */
  readonly box: Sandbox;
  readonly url: string;
  readonly repository: string;

  private constructor(url: string) {
    this.url = url;
    this.box = sandboxOn(url, { npm_config_offline: "true" });
    this.repository = pathToFileURL(this.box.project).href;
    this.git("init", "--quiet", "--initial-branch=main");
  }

  static async create(): Promise<Team> {
    const team = new Team((await serve()).url);
    await team.box.ok("stack init dev");
    return team;
  }

  git(...args: string[]): string {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    const { project: cwd, env } = this.box;
    return execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8" }).trim();
  }

  /** Returns the commit's hash. */
  commit(program?: string): string {
    if (program !== undefined) this.box.program(program);
    this.git("add", "-A");
    this.git("commit", "--quiet", "--allow-empty", "-m", "Change the program");
    return this.git("rev-parse", "HEAD");
  }

  async api<T>(method: string, path: string, body?: object, token = ADMIN_TOKEN): Promise<T> {
    const headers = { authorization: `token ${token}`, ...(body && { "content-type": "application/json" }) };
    const response = await fetch(`${this.url}/api/${path}`, {
      method,
      headers,
      ...(body && { body: JSON.stringify(body) }),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return JSON.parse(text || "{}") as T;
  }

  /** Calls a route below the stack's `deployments`. */
  runs<T>(method: string, path = "", body?: object, token?: string): Promise<T> {
    return this.api(method, `stacks/admin/p/dev/deployments${path}`, body, token);
  }

  /** Makes the default pool, and settings that name the repository. Returns the pool's token. */
  async prepare(): Promise<string> {
    const pool = await this.api<{ tokenValue: string }>("POST", "orgs/admin/agent-pools", { name: "default" });
    await this.runs("PUT", "/settings", {
      sourceContext: { git: { repoUrl: this.repository, branch: "main" } },
      operationContext: { options: { skipInstallDependencies: true } },
    });
    return pool.tokenValue;
  }

  /** Returns the run's number. */
  async queue(operation: string, settings: object = {}): Promise<number> {
    return (await this.runs<Run>("POST", "", { operation, ...settings })).version;
  }

  /** Waits until a run is in one of these states, or has ended. */
  async settled(version: number, ...states: string[]): Promise<Run> {
    let run: Run | undefined;
    await eventually(
      async () => {
        run = await this.runs<Run>("GET", `/version/${version}`).catch(() => undefined);
        return run && (states.includes(run.purlin.state) || /failed|succeeded/.test(run.status));
      },
      `run ${version} is ${states.join(" or ") || "over"}`,
    );
    return run as Run;
  }

  /** Returns the token of a new user who has this role in the organization. */
  async addUser(name: string, role: string): Promise<string> {
    const { token } = await this.api<{ token: string }>("POST", "admin/users", { name });
    await this.api("PUT", `admin/organizations/admin/roles/${name}`, { role });
    return token;
  }

  /** Starts a command that `stopAll` ends. */
  start(args: readonly string[], env: Env = {}): Started {
    const running = this.box.start([...args], { env });
    started.push(running);
    return running;
  }

  startRunner(token: string, ...flags: string[]): Started {
    const defaults = [
      "--allow-file-urls",
      "--pass-env=TEST_*",
      "--pass-env=npm_config_offline",
      "--poll-interval=100ms",
    ];
    return this.start(["runner", ...defaults, ...flags], {
      PURLIN_RUNNER_TOKEN: token,
      PULUMI_ACCESS_TOKEN: undefined,
    });
  }

  untilCreated(id: string): Promise<void> {
    return eventually(() => existsSync(join(this.box.cloud, `${id}.json`)), `${id} exists`);
  }
}
