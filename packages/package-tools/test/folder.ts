// A temporary folder to run the tools in, with plugins that this process serves.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { PurlinError } from "@purlin/model";
import { createNetwork, implement } from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { findProject } from "@purlin/workspace";
import type { ToolWorkspace } from "../src/index.js";

const cleanUps: (() => unknown)[] = [];
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

export class Folder {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "purlin-test-")));
  readonly cwd = join(this.root, "project");
  readonly notices: string[] = [];
  readonly env: Record<string, string> = {
    PATH: `${this.root}/bin:/usr/bin:/bin`,
    HOME: this.root,
    PULUMI_HOME: join(this.root, "home"),
    // With a mirror, no plugin is looked for on the internet.
    PURLIN_PLUGIN_MIRROR: join(this.root, "mirror"),
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
  };

  constructor(files: Record<string, string> = {}) {
    cleanUps.push(() => rmSync(this.root, { recursive: true, force: true }));
    mkdirSync(this.cwd);
    this.write(files);
  }

  path(path: string) {
    return resolve(this.cwd, path);
  }

  write(files: Record<string, string | Uint8Array>, mode?: number) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(path)), { recursive: true });
      writeFileSync(this.path(path), text, { mode });
    }
  }

  read(path: string) {
    return readFileSync(this.path(path), "utf8");
  }

  /** The text of each file below `path`, by its relative path. */
  contents(path: string): Record<string, string> {
    const files = readdirSync(this.path(path), { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const paths = files.map(({ parentPath, name }) => join(parentPath, name));
    return Object.fromEntries(paths.map((file) => [relative(this.path(path), file), this.read(file)]));
  }

  async workspace(folder = "."): Promise<ToolWorkspace> {
    const { env } = this;
    const cwd = this.path(folder);
    const project = await findProject(cwd);
    const notify = (message: string) => void this.notices.push(message);
    return {
      options: { cwd, env },
      project,
      context: { cwd, env, args: [], network: createNetwork(), output: (_, text) => notify(text.trimEnd()) },
      requireProject() {
        if (project) return project;
        throw new PurlinError("PROJECT_NOT_FOUND", "no project");
      },
      resolve: (path) => resolve(cwd, path),
      notify,
    };
  }

  /** Writes an executable that only announces the port of `service`. */
  async serve(executable: string, service: ReturnType<typeof implement>) {
    const listener = await createNetwork().listen([service], "loopback");
    cleanUps.push(() => listener.close());
    this.write({ [executable]: `#!/bin/sh\necho ${listener.address.split(":").at(-1)}\nexec sleep 60\n` }, 0o755);
  }

  /** Puts a language host for the runtime `fake` on PATH. */
  host(handlers: Parameters<typeof implement<typeof LanguageRuntimeDefinition>>[1]) {
    return this.serve("../bin/pulumi-language-fake", implement(LanguageRuntimeDefinition, handlers));
  }

  provider(
    name: string,
    handlers: Parameters<typeof implement<typeof ResourceProviderDefinition>>[1],
    folder = "../bin",
  ) {
    return this.serve(`${folder}/pulumi-resource-${name}`, implement(ResourceProviderDefinition, handlers));
  }
}

export function schemaWith(...resources: string[]): string {
  const size = { size: { type: "integer", description: "In litres.\n\nMore." } };
  return JSON.stringify({
    name: "shop",
    version: "1.2.3",
    description: "Sells things.",
    resources: Object.fromEntries(
      resources.map((token) => [
        `shop:${token}`,
        { inputProperties: size, requiredInputs: ["size"], properties: size },
      ]),
    ),
    functions: { "shop:index:count": { outputs: { type: "integer" } } },
  });
}
