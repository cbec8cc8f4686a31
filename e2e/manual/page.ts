// A page of the manual, whose `sh` blocks a test runs one after the other, as a reader would.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Env, eventually, PURLIN, REPOSITORY, type RunOptions, type Sandbox } from "../support/sandbox.js";

export interface Block {
  readonly language: string;
  /** The file that the block is the content of. */
  readonly title: string | undefined;
  readonly text: string;
}

type Started = ReturnType<Sandbox["start"]>;

const BLOCK = /^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$/gms;
/** The packages of this checkout stand in for those of a registry. */
const INSTALL = /^npm install .*@purlin\/.*\n/gm;
const REMOTE_URL = /\b(?!file:)\w+:\/\/(?!127\.0\.0\.1[:/]|\$)\S+/;

const started: Started[] = [];

export async function stopCommands(): Promise<void> {
  await Promise.all(started.splice(0).map(({ child, done }) => (child.kill("SIGKILL"), done)));
}

/** `name` is a path from `docs`. */
export function blocksOf(name: string): Block[] {
  const page = readFileSync(join(REPOSITORY, "docs", name), "utf8");
  return [...page.matchAll(BLOCK)].map(([, language = "", title, text = ""]) => ({ language, title, text }));
}

/** Gives the text of each block in this language. */
export function textsOf(name: string, language: string): string[] {
  return blocksOf(name).flatMap((block) => (block.language === language ? [block.text] : []));
}

export class Page {
  /** The page's examples of hosts, IDs and the like, each with what the test has in its place. */
  readonly standIns: Record<string, string>;
  readonly #box: Sandbox;
  readonly #blocks: Block[];
  readonly #env: Env;

  constructor(name: string, box: Sandbox, standIns: Record<string, string> = {}) {
    this.standIns = standIns;
    this.#box = box;
    this.#blocks = blocksOf(name);
    const [bin, keys] = [join(box.root, "manual/bin"), join(box.root, "manual/keys")];
    mkdirSync(keys, { recursive: true });
    const remember = `NODE_OPTIONS=--require=${join(REPOSITORY, "e2e/support/remember-keys.cjs")}`;
    box.write(join(bin, "purlin"), `#!/bin/sh\n${remember} TEST_DERIVED_KEYS=${keys} exec ${PURLIN} "$@"\n`, 0o755);
    // The reader would answer yes to each preview, so none is made.
    this.#env = {
      PATH: [bin, box.env.PATH].join(delimiter),
      PULUMI_SKIP_CONFIRMATIONS: "true",
      PULUMI_OPTION_SKIP_PREVIEW: "true",
    };
  }

  /** The `sh` blocks that have not been taken. A test ends by expecting none. */
  get remaining(): string[] {
    return this.#blocks.flatMap(({ language, text }) => (language === "sh" ? [text] : []));
  }

  /** Gives the next `sh` block without running it, and writes the files that the page shows before it. */
  take(): string {
    for (let block = this.#blocks.shift(); block; block = this.#blocks.shift()) {
      if (block.title) this.#box.write(block.title, block.text);
      else if (block.language === "sh") return block.text;
    }
    throw new Error("the page has no further block of commands");
  }

  /** Runs the next `sh` block, and gives its output. */
  follow(options?: RunOptions): Promise<string> {
    return this.run(this.take(), options);
  }

  async run(commands: string, options: RunOptions = {}): Promise<string> {
    return (await this.#box.ok(["-ec", this.#script(commands)], this.#inShell(options))).all;
  }

  /** Starts a block whose last command keeps running, and gives its output once that matches `ready`. */
  async start(commands: string, ready: RegExp, options: RunOptions = {}): Promise<string> {
    // Bash gives its process to the last command, so that one gets the signal of `stopCommands`.
    const running = this.#box.start(["-c", this.#script(commands).trim()], this.#inShell(options));
    started.push(running);
    const { child } = running;
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream?.on("data", (text: string) => (output += text));
    await eventually(() => ready.test(output) || child.exitCode !== null, `the output matches ${String(ready)}`);
    if (!ready.test(output)) throw new Error(`${commands} has ended:\n${output}`);
    return output;
  }

  #inShell(options: RunOptions): RunOptions {
    return { ...options, tool: "/bin/bash", env: { ...this.#env, ...options.env } };
  }

  #script(commands: string): string {
    for (const [, name = ""] of commands.matchAll(/@purlin\/([\w-]+)/g))
      if (!existsSync(join(REPOSITORY, "packages", name))) throw new Error(`there is no package @purlin/${name}`);
    let script = commands.replace(INSTALL, "");
    for (const [example, standIn] of Object.entries(this.standIns)) script = script.replaceAll(example, standIn);
    const remote = REMOTE_URL.exec(script.replace(/ # .*/g, ""));
    if (remote) throw new Error(`${remote[0]} needs a stand-in on loopback`);
    return script;
  }
}

/** Makes a git repository of a folder, with one commit on `main`, and tags that commit. */
export function commitAll(box: Sandbox, folder: string, tag = "first"): void {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  for (const args of ["init --quiet --initial-branch=main", "add --all", "commit --quiet --message=All", `tag ${tag}`])
    execFileSync("git", [...identity, ...args.split(" ")], { cwd: join(box.project, folder), env: box.env });
}
