// Runs a language host in memory, on a temporary project whose tools are shell scripts. Each host's tests use it.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { JsonObject } from "@purlin/model";
import type { Component } from "@purlin/plugin-kit";
import { createClient, createNetwork, implement } from "@purlin/protocol";
import { EngineDefinition } from "@purlin/protocol/pulumi/engine";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";

const cleanups: (() => unknown)[] = [];

afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A folder that is removed after the tests. */
export class Folder {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "purlin-host-")));

  constructor(files: Record<string, string> = {}) {
    cleanups.push(() => rmSync(this.root, { recursive: true, force: true }));
    this.write(files);
  }

  path(name: string): string {
    return resolve(this.root, name);
  }

  write(files: Record<string, string | Buffer>, mode?: number): this {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content, { mode });
    }
    return this;
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  has(name: string): boolean {
    return existsSync(this.path(name));
  }
}

export class Project extends Folder {
  /** Nothing but the fake tools is on PATH. */
  readonly env: Record<string, string> = { PATH: this.path(".bin"), HOME: this.root };
  options: JsonObject = {};
  entryPoint = ".";
  /** What the host and its processes have printed. */
  printed = "";
  readonly debuggers: JsonObject[] = [];

  /** Adds a fake tool, which records its arguments and then runs `script`. A plain name goes on PATH. */
  tool(name: string, script = ""): this {
    const text = `#!/bin/sh\nPATH=/usr/bin:/bin\necho "\${0##*/} $*" >> '${this.path(".calls")}'\n${script}\n`;
    return this.write({ [name.includes("/") ? name : `.bin/${name}`]: text }, 0o755);
  }

  /** The calls of fake tools since this was last asked, with `~` for the project's folder. */
  calls(): string[] {
    const text = this.has(".calls") ? this.read(".calls") : "";
    this.write({ ".calls": "" });
    return text
      .replaceAll(this.root, "~")
      .split("\n")
      .filter(Boolean)
      .map((line) => line.trimEnd());
  }

  get info() {
    const { root, entryPoint, options } = this;
    return { rootDirectory: root, programDirectory: root, entryPoint, options };
  }

  async host(component: Component) {
    const network = createNetwork();
    const engine = implement(EngineDefinition, { startDebugging: ({ config }) => (this.debuggers.push(config), {}) });
    const { services, close } = await component({
      network,
      env: this.env,
      cwd: this.root,
      args: [(await network.listen([engine], "memory")).address],
      output: (_, text) => void (this.printed += text),
    });
    if (close) cleanups.push(close);
    return createClient(LanguageRuntimeDefinition, network.connect((await network.listen(services, "memory")).address));
  }
}

/** Reads a stream of `InstallDependencies` or `RunPlugin` to its end, as text. */
export async function transcript(responses: AsyncIterable<object>): Promise<string> {
  let text = "";
  for await (const { stdout, stderr, output } of responses) {
    if (output?.$case === "exitcode") text += `exit ${output.value}`;
    else for (const bytes of [stdout, stderr, output?.value]) text += Buffer.from(bytes ?? []).toString();
  }
  return text;
}
