// A project in a temporary folder, on the real engine and file backend. This process serves its language host and its provider.
import * as crypto from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { jest } from "@jest/globals";
import { createClient, createNetwork, implement } from "@purlin/protocol";
import { LanguageRuntimeDefinition, type RunRequest } from "@purlin/protocol/pulumi/language";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";

// The real million rounds would be most of these tests' time.
jest.unstable_mockModule("node:crypto", () => ({
  ...crypto,
  pbkdf2: (passphrase, salt, _rounds, ...rest) => crypto.pbkdf2(passphrase, salt, 1, ...rest),
}));
export const purlin = await import("../src/index.js");

const cleanUps: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

export const THING = "test:index:Thing";
export const urnOf = (name: string, stack = "dev") => `urn:pulumi:${stack}::p::${THING}::${name}`;

type Declare = (name: string, inputs?: object, options?: object) => Promise<{ urn: string; id: string }>;

export class Project {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "purlin-test-")));
  readonly cwd = join(this.root, "project");
  readonly notices: string[] = [];
  /** The provider's objects, by ID, which is the resource's name. */
  readonly objects = new Map<string, object>();
  readonly env: Record<string, string> = {
    PATH: `${this.root}/bin:/usr/bin:/bin`,
    HOME: this.root,
    PULUMI_HOME: join(this.root, "home"),
    PULUMI_BACKEND_URL: `file://${this.root}/state`,
    PULUMI_CONFIG_PASSPHRASE: "correct horse",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PURLIN_PLUGIN_MIRROR: join(this.root, "mirror"),
  };
  /** Declares resources, and may return the stack's outputs. */
  program: (declare: Declare, request: RunRequest) => unknown = () => undefined;

  static async create(): Promise<Project> {
    const project = new Project();
    cleanUps.push(() => rmSync(project.root, { recursive: true, force: true }));
    mkdirSync(join(project.root, "state"));
    project.write("Pulumi.yaml", "name: p\nruntime: fake\n");
    const listener = await createNetwork().listen([project.#host(), project.#provider()], "loopback");
    cleanUps.push(() => listener.close());
    const port = listener.address.split(":").at(-1);
    for (const plugin of ["language-fake", "resource-test"])
      project.write(`../bin/pulumi-${plugin}`, `#!/bin/sh\necho ${port}\nexec sleep 60\n`, 0o755);
    return project;
  }

  write(path: string, text: string, mode?: number) {
    mkdirSync(dirname(resolve(this.cwd, path)), { recursive: true });
    writeFileSync(resolve(this.cwd, path), text, { mode });
  }

  read(path: string) {
    return readFileSync(resolve(this.cwd, path), "utf8");
  }

  async open(env: Record<string, string> = {}, options = {}) {
    const onNotice = (message: string) => void this.notices.push(message);
    const workspace = await purlin.Workspace.open({
      cwd: this.cwd,
      env: { ...this.env, ...env },
      onNotice,
      ...options,
    });
    cleanUps.push(() => workspace.close());
    return workspace;
  }

  #host() {
    return implement(LanguageRuntimeDefinition, {
      getRequiredPackages: () => ({ packages: [{ kind: "resource", name: "test" }] }),
      about: () => ({ version: "1.0", executable: "fake" }),
      getProgramDependencies: () => ({ dependencies: [{ name: "lib", version: "2.0.0" }] }),
      run: async (request) => {
        const channel = createNetwork().connect(request.monitorAddress);
        const monitor = createClient(ResourceMonitorDefinition, channel);
        try {
          const { urn } = await monitor.registerResource({
            type: "pulumi:pulumi:Stack",
            name: `${request.project}-${request.stack}`,
          });
          const declare: Declare = (name, object = {}, options = {}) =>
            monitor.registerResource({
              type: THING,
              name,
              custom: true,
              parent: urn,
              object,
              acceptSecrets: true,
              ...options,
            });
          await monitor.registerResourceOutputs({ urn, outputs: (await this.program(declare, request)) ?? {} });
          return {};
        } catch (error) {
          return { error: String(error) };
        } finally {
          channel.close();
        }
      },
    });
  }

  #provider() {
    const store = (id: string, properties: object, preview: boolean) => (
      preview || this.objects.set(id, properties),
      { id, properties }
    );
    return implement(ResourceProviderDefinition, {
      getSchema: () => ({
        schema: JSON.stringify({
          name: "test",
          resources: { [THING]: { inputProperties: { size: { type: "integer" } } } },
        }),
      }),
      configure: () => ({ acceptSecrets: true }),
      check: ({ news }) => ({ inputs: news }),
      diff: ({ olds, news }) => ({ changes: isDeepStrictEqual(olds, news) ? 1 : 2 }),
      create: ({ urn, properties, preview }) => store(urn.split("::")[3], properties, preview),
      update: ({ id, news, preview }) => store(id, news, preview),
      read: ({ id }) =>
        this.objects.has(id) ? { id, properties: this.objects.get(id), inputs: this.objects.get(id) } : {},
      delete: ({ id }) => (this.objects.delete(id), {}),
    });
  }
}

/** A project with its stack `dev` selected. */
export async function withStack() {
  const project = await Project.create();
  const workspace = await project.open();
  const stack = await purlin.createStack(workspace, "dev");
  await purlin.selectStack(workspace, stack);
  return { project, workspace, stack };
}
