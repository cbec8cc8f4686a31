// A server that speaks the runner's protocol, git repositories, and a script in the place of the CLI.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { openLocalExecutor, ServerClient } from "../src/index.js";

export const root = realpathSync(mkdtempSync(join(tmpdir(), "purlin-runner-")));
const closers = [];
afterEach(() => Promise.all(closers.splice(0).map((close) => close())));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(root, "f-"));
export const NEVER = new AbortController().signal;
export const TAKEN = { runId: "r1", version: 7, stack: "acme/p/dev", jobToken: "the-job-token", leaseSeconds: 60 };

export async function until(condition: () => unknown) {
  while (!condition()) await sleep(20);
}

export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  closers.push(() => (server.closeAllConnections(), server.close()));
  return `http://127.0.0.1:${server.address().port}`;
}

/** `answer` gives `[status, body]`. */
export async function jsonServer(answer) {
  return listen(async (request, response) => {
    const [status, body] = await answer(request, JSON.parse((await text(request)) || "{}"));
    response.writeHead(status, { "content-type": "application/json" }).end(body && JSON.stringify(body));
  });
}

export class FakeServer {
  readonly calls = [];
  /** By the last word of a route. One that gives nothing leaves the answer to the default. */
  readonly answers: Record<string, (body) => [number, object?] | undefined> = {};
  cancel = false;
  client: ServerClient;

  static async start(job = {}) {
    const server = new FakeServer();
    const started = {
      ...TAKEN,
      operation: "update",
      phase: "whole",
      secrets: [],
      stackToken: "the-stack-token",
      ...job,
    };
    const url = await jsonServer(({ url, headers }, body) => {
      const route = url.split("/").at(-1);
      const special = server.answers[route]?.(body);
      if (special?.[0] >= 300) return special;
      server.calls.push({ route, token: headers.authorization, body });
      return special ?? { start: [200, started], report: [200, { cancel: server.cancel }] }[route] ?? [204];
    });
    server.client = new ServerClient([url], {});
    closers.push(() => server.client.close());
    return server;
  }

  bodies(route: string) {
    return this.calls.filter((call) => call.route === route).map(({ body }) => body);
  }

  get entries() {
    return this.bodies("report").flatMap(({ entries = [] }) => entries);
  }

  get log() {
    return this.entries.map((entry) => entry.text ?? "").join("");
  }

  get result() {
    return this.bodies("finish").at(-1);
  }
}

export function git(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8" }).trim();
}

export function commit(repository: string, files: Record<string, string>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(repository, path)), { recursive: true });
    writeFileSync(join(repository, path), content);
  }
  git(repository, "add", "-A");
  git(repository, "commit", "--quiet", "--allow-empty", "-m", "A change");
  return git(repository, "rev-parse", "HEAD");
}

export function newRepository(files = {}) {
  const repository = newFolder();
  git(repository, "init", "--quiet", "--initial-branch=main");
  commit(repository, { "Pulumi.yaml": "name: p\nruntime: nodejs\n", ...files });
  return repository;
}

/** Serves a repository through git's own HTTP backend, to whoever has the password. */
export function serveGit(repository: string, credentials: string) {
  return listen(async (request, response) => {
    if (request.headers.authorization !== `Basic ${Buffer.from(credentials).toString("base64")}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    const [PATH_INFO, QUERY_STRING = ""] = request.url.split("?");
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: repository,
      GIT_HTTP_EXPORT_ALL: "1",
      PATH_INFO,
      QUERY_STRING,
    };
    const child = spawn("git", ["http-backend"], {
      env: { ...env, REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers["content-type"] },
    });
    request.pipe(child.stdin);
    const output = Buffer.concat(await child.stdout.toArray());
    const end = output.indexOf("\r\n\r\n");
    response.writeHead(200, { "content-type": /Content-Type: (.*)/.exec(output.subarray(0, end).toString())[1] });
    response.end(output.subarray(end + 4));
  });
}

/** It prints its arguments, and writes the files that they name. $CLI_DOES is code for it to run then. */
export const CLI = join(root, "cli.cjs");
writeFileSync(
  CLI,
  `const fs = require("fs"), args = process.argv.slice(2);
  const flag = (name) => args.find((arg) => arg.startsWith("--" + name + "="))?.split("=")[1];
  console.log("cli " + args.join(" "));
  if (flag("plan")) console.log("by " + fs.readFileSync(flag("plan")));
  if (flag("save-plan")) fs.writeFileSync(flag("save-plan"), "the plan");
  if (flag("event-log")) fs.writeFileSync(flag("event-log"), [
    { sequence: 0, diagnosticEvent: { message: "said " + process.env.HIDDEN, list: [process.env.HIDDEN] } },
    { sequence: 1, summaryEvent: { resourceChanges: { update: 2 } } },
  ].map((event) => JSON.stringify(event) + "\\n").join(""));
  eval(process.env.CLI_DOES ?? "");`,
);

/** Starts one job on a local executor. Nothing is installed unless `options` says so. */
export async function startJob({ source, commands, variables, options, job, runner, taken, shutdown = NEVER, before }) {
  const operationContext = {
    preRunCommands: commands,
    environmentVariables: variables,
    options: { skipInstallDependencies: true, ...options },
  };
  const server = await FakeServer.start({ settings: { sourceContext: { git: source }, operationContext }, ...job });
  before?.(server);
  const folder = runner?.folder ?? newFolder();
  const defaults = { cli: CLI, folder, passEnv: [], allowFileUrls: true, stopSeconds: 60 };
  const env = { PATH: process.env.PATH, ...runner?.env };
  const executor = await openLocalExecutor({ ...defaults, ...runner, env, server: server.client });
  const done = executor.execute({ ...TAKEN, ...taken }, shutdown);
  return { server, done, leftovers: () => readdirSync(join(folder, "runs")) };
}

export async function runJob(settings) {
  const { server, done, leftovers } = await startJob(settings);
  await done;
  expect(leftovers()).toEqual([]);
  return server;
}

/** A process that has ended and is not yet reaped counts as gone. */
export function isAlive(pid: string) {
  try {
    return !/^Z/.test(execFileSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).trim());
  } catch {
    return false;
  }
}

export const read = (path: string) => readFileSync(path, "utf8");
