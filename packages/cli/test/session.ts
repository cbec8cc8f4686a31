// Runs command lines in this process, in a temporary project whose program is PCL and whose provider this process serves.
import * as crypto from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { PassThrough } from "node:stream";
import { jest } from "@jest/globals";
import { createNetwork, implement } from "@purlin/protocol";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";

// Deriving a passphrase's key for each command would be most of these tests' time.
jest.unstable_mockModule("node:crypto", () => ({
  ...crypto,
  pbkdf2: (passphrase, salt, _rounds, ...rest) => crypto.pbkdf2(passphrase, salt, 1, ...rest),
}));
// Jest fails when two imports that share modules run at once, as they do in the first command.
await import("@purlin/automation");
const { runCommandLine } = await import("../src/command-line.js");
const { Terminal } = await import("../src/terminal.js");

const root = realpathSync(mkdtempSync(join(tmpdir(), "purlin-test-")));
const TEXT = { text: { type: "string" } };
const SCHEMA = {
  name: "test",
  version: "1.0.0",
  resources: { "test:index:Thing": { inputProperties: TEXT, properties: TEXT } },
};

/** The provider's objects, by ID, which is their first text. */
export const objects = new Map<string, object>();
const provider = await createNetwork().listen(
  [
    implement(ResourceProviderDefinition, {
      getSchema: () => ({ schema: JSON.stringify(SCHEMA) }),
      configure: () => ({}),
      check: ({ news }) => ({ inputs: news }),
      diff: ({ olds, news }) => (olds.text === news.text ? { changes: 1 } : { changes: 2, diffs: ["text"] }),
      create: ({ properties }) => (objects.set(properties.text, properties), { id: properties.text, properties }),
      update: ({ id, news }) => (objects.set(id, news), { properties: news }),
      read: ({ id }) => (objects.has(id) ? { id, properties: objects.get(id), inputs: objects.get(id) } : {}),
      delete: ({ id }) => (objects.delete(id), {}),
    }),
  ],
  "loopback",
);
beforeEach(() => objects.clear());
afterAll(() => provider.close().then(() => rmSync(root, { recursive: true, force: true })));

interface Options {
  input?: string;
  /** With these there is a terminal, and each is typed in turn when a prompt opens. */
  keys?: string[];
}

export class Shell {
  readonly home = mkdtempSync(join(root, "home-"));
  readonly cwd = join(this.home, "project");
  readonly env: Record<string, string> = {
    PATH: `${this.home}/bin:/usr/bin:/bin`,
    HOME: this.home,
    PULUMI_BACKEND_URL: `file://${this.home}`,
    PULUMI_CONFIG_PASSPHRASE: "correct horse",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_DISABLE_CI_DETECTION: "true",
    PURLIN_PLUGIN_MIRROR: join(this.home, "mirror"),
    NO_COLOR: "1",
  };

  constructor() {
    this.write("Pulumi.yaml", "name: p\nruntime: pcl\n");
    this.write(
      "../bin/pulumi-resource-test",
      `#!/bin/sh\necho ${provider.address.split(":").at(-1)}\nexec sleep 60\n`,
      0o755,
    );
  }

  path(path: string) {
    return resolve(this.cwd, path);
  }

  write(path: string, text: string, mode?: number) {
    mkdirSync(dirname(this.path(path)), { recursive: true });
    writeFileSync(this.path(path), text, { mode });
  }

  read(path: string) {
    return readFileSync(this.path(path), "utf8");
  }

  /** Writes a program with one resource for each name, which has that text. */
  program(texts: Record<string, string>, rest = "") {
    const blocks = Object.entries(texts).map(
      ([name, text]) => `resource "${name}" "test:index:Thing" {\n  text = "${text}"\n}\n`,
    );
    this.write("main.pp", blocks.join("") + rest);
  }

  async run(line: string | string[], { input = "", keys }: Options = {}) {
    const result = { stdout: "", stderr: "" };
    const [stdout, stderr] = (["stdout", "stderr"] as const).map((name) => {
      const stream = new PassThrough({ encoding: "utf8" }).on("data", (text) => (result[name] += text));
      return {
        isTerminal: keys !== undefined,
        open: () => stream,
        write: (data) => void stream.write(data),
        flush: async () => undefined,
      };
    });
    const stdin = Object.assign(new PassThrough(), {
      isTTY: keys !== undefined,
      setRawMode: (isRaw: boolean) => isRaw && setImmediate(() => stdin.write(keys.shift() ?? "\x03")),
    });
    if (!keys) stdin.end(input);
    const surroundings = {
      terminal: new Terminal(stdout, stderr, { stdin }),
      env: this.env,
      cwd: this.cwd,
      self: { name: "purlin", version: "1.2.3" },
    };
    const code = await runCommandLine(typeof line === "string" ? line.split(" ") : line, surroundings);
    await new Promise(setImmediate);
    return { code, ...result };
  }

  /** Returns the standard output of a command that has to succeed. */
  async ok(line: string | string[], options?: Options) {
    const { code, stdout, stderr } = await this.run(line, options);
    if (code !== 0) throw new Error(`${line} exited with ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  async json(line: string) {
    return JSON.parse(await this.ok(line));
  }

  /** Returns the standard error of a command that has to fail with this code. */
  async fails(line: string | string[], code = 1, options?: Options) {
    const result = await this.run(line, options);
    expect(result).toMatchObject({ code });
    return result.stderr;
  }
}
