import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createNetwork, implement, type Service } from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { CodegenDefinition } from "@purlin/protocol/purlin/v1/codegen";
import { ComponentDefinition } from "@purlin/protocol/purlin/v1/component";
import {
  checkRequest,
  launchPlugin,
  PluginHost,
  type PluginHostOptions,
  resolveFirstParty,
  sourceInfo,
  startComponent,
  THIS_PLATFORM,
  withEmitter,
  writeGenerated,
} from "../src/index.js";
import { archive, sha256, temporaryFolder, write } from "./support.js";

const X = { kind: "resource", name: "x", version: "1.0.0" } as const;
const release = await archive({ name: "pulumi-resource-x", content: '#!/bin/sh\necho 1234\necho "$@" >&2\n' });
const LOCKED = [{ ...X, source: "", checksums: { [THIS_PLATFORM]: sha256(release) } }];

/** A project with a mirror that has the provider `x`. */
function world() {
  const cwd = temporaryFolder();
  write(join(cwd, `mirror/pulumi-resource-x-v1.0.0-${THIS_PLATFORM}.tar.gz`), release);
  const env = { PULUMI_HOME: cwd, PURLIN_PLUGIN_MIRROR: "mirror" };
  const lines: string[] = [];
  const output = (stream: string, text: string) => void lines.push(`${stream} ${text}`);
  const network = createNetwork();
  const host = (options: Partial<PluginHostOptions> = {}) =>
    new PluginHost({ cwd, network, projectDirectory: cwd, overrides: [], ...options, env: { ...env, ...options.env } });
  const start = { engineAddress: "127.0.0.1:1", output, env, label: "the plugin" };
  return { cwd, lines, host, start, network, context: { cwd, env, network, output, args: [] } };
}

/** Installs `@purlin/<name>` in the project, as a component that serves `services` in memory. */
function installComponent(cwd: string, name: string, services: Service[], main = ""): void {
  const folder = join(cwd, "node_modules/@purlin", name);
  const exports = { "./component": "./component.mjs", "./main": "./main.mjs" };
  Object.assign(globalThis, { [folder]: { services, capabilities: ["fast"] } });
  write(join(folder, "package.json"), JSON.stringify({ name: `@purlin/${name}`, version: "7.0.0", exports }));
  write(join(folder, "component.mjs"), `export const component = () => globalThis[${JSON.stringify(folder)}];`);
  write(join(folder, "main.mjs"), main);
}

describe("acquiring", () => {
  const manual = { env: { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" } };

  test("installs a missing plugin, unless that is switched off and nobody asked", async () => {
    const { host, start } = world();
    await expect(host(manual).acquire(X, start)).rejects.toMatchObject({
      code: "PLUGIN_NOT_FOUND",
      hint: "Run `purlin plugin install resource x 1.0.0`.",
    });
    expect(await host(manual).acquire(X, start, true)).toMatchObject({ source: "cache", version: "1.0.0" });
    await expect(host(manual).acquire({ ...X, version: "2.0.0" }, start)).rejects.toThrow("the cache has 1.0.0");
  });

  test("fetches a published language host at its known version, unless the lock file has another", async () => {
    const { cwd, host, start } = world();
    const bytes = await archive({ name: "pulumi-language-java" });
    for (const version of ["1.0.0", "1.36.1", "9.0.0"])
      write(join(cwd, `mirror/pulumi-language-java-v${version}-${THIS_PLATFORM}.tar.gz`), bytes);
    const java = { kind: "language", name: "java" } as const;
    await expect(host(manual).acquire(java, start)).rejects.toMatchObject({
      hint: "Run `purlin plugin install language java 1.36.1`.",
    });
    expect((await host().acquire(java, start)).version).toBe("1.36.1");
    const locked = [{ ...java, version: "1.0.0", source: "", checksums: { [THIS_PLATFORM]: sha256(bytes) } }];
    expect((await host({ locked }).acquire(java, start)).version).toBe("1.0.0");
    write(
      join(cwd, `mirror/pulumi-language-own-v2.0.0-${THIS_PLATFORM}.tar.gz`),
      await archive({ name: "pulumi-language-own" }),
    );
    expect((await host().acquire({ ...java, name: "own" }, start)).version).toBe("2.0.0");
  });

  test("takes the version from the lock file, and replaces a cached plugin of another checksum", async () => {
    const { cwd, host, start } = world();
    await host().install(X, start, { file: write(join(cwd, "forged"), "forged", 0o755) });
    await expect(host({ ...manual, locked: LOCKED }).acquire(X, start)).rejects.toMatchObject({
      code: "PLUGIN_CHECKSUM_MISMATCH",
    });
    const { command } = await host({ locked: LOCKED }).acquire({ kind: "resource", name: "x" }, start);
    expect(readFileSync(command!, "utf8")).toContain("echo 1234");
  });

  test.each([
    ["is not in the lock file", [], X],
    ["comes from another source", LOCKED, { ...X, server: "http://127.0.0.1:1" }],
    ["has no checksum", [{ ...LOCKED[0]!, checksums: {} }], X],
  ])("when frozen, refuses a plugin that %s, even if PATH has it", async (cause, locked, request) => {
    const { cwd, host, start } = world();
    write(join(cwd, "bin/pulumi-resource-x"), "", 0o755);
    const frozen = host({ frozen: true, locked, env: { PATH: join(cwd, "bin") } });
    await expect(frozen.acquire(request, start)).rejects.toThrow(cause);
  });
});

test.each([
  [{ name: "../x" }, "PLUGIN_NAME_INVALID"],
  [{ version: "1.0" }, "INVALID_VERSION"],
  [{ version: "1.0.0/../.." }, "INVALID_VERSION"],
])("the request %j is refused", (change, code) => {
  expect(() => checkRequest({ ...X, ...change })).toThrow(expect.objectContaining({ code }));
});

test("an installed provider is asked for its schema once, and again when the cached file is damaged", async () => {
  const { cwd, host, start } = world();
  await host().acquire(X, start);
  let reads = 0;
  const schema = (parameters?: object) => host().schema(X, parameters, async () => `schema ${++reads}`);
  expect([await schema(), await schema()]).toEqual(["schema 1", "schema 1"]);
  const [file] = readdirSync(join(cwd, "purlin/schemas"));
  writeFileSync(join(cwd, "purlin/schemas", file!), "more", { flag: "a" });
  expect([await schema(), await schema({ other: 1 }), await schema()]).toEqual(["schema 2", "schema 3", "schema 2"]);
});

describe("launching", () => {
  test("reads the port, and passes the engine's address and the flags for logs", async () => {
    const { host, start, lines } = world();
    const logging = host({ env: { PURLIN_LOG_FLOW: "1", PURLIN_LOG_LEVEL: "9" } });
    const plugin = await logging.launch(await logging.acquire(X, start), X, start);
    await plugin.exited;
    expect([plugin.address, lines]).toEqual(["127.0.0.1:1234", ["stderr --logtostderr -v=9 127.0.0.1:1\n"]]);
  });

  test.each([
    ["echo broken >&2; exit 3", {}, "exited with code 3 before it printed a port\nbroken"],
    ["echo hello; exec /bin/sleep 60", {}, 'printed "hello" where its port should be'],
    ["exec /bin/sleep 60", { PURLIN_PLUGIN_START_TIMEOUT: "0.05" }, "printed no port within 0.05 s"],
  ])("explains a plugin that runs `%s`", async (script, env, cause) => {
    const { start } = world();
    await expect(launchPlugin({ ...start, env, cwd: "/", command: "/bin/sh", args: ["-c", script] })).rejects.toThrow(
      cause,
    );
  });

  test("has the language host install and run a plugin's source", async () => {
    const { cwd, host, start, lines } = world();
    const language = implement(LanguageRuntimeDefinition, {
      installDependencies: ({ isPlugin }) => [
        { stdout: Buffer.from("plugin: ") },
        { stdout: Buffer.from(`${isPlugin}`) },
      ],
      runPlugin: ({ args }) => [
        { output: { $case: "stdout", value: Buffer.from(`4321\n${args.join()}\n`) } },
        { output: { $case: "exitcode", value: 5 } },
      ],
    });
    installComponent(cwd, "language-go", [language]);
    write(join(cwd, "source/PulumiPlugin.yaml"), "runtime: go\n");
    await host().install(X, start, { file: join(cwd, "source") });
    const plugin = await host().launch(await host().acquire(X, start), X, start);
    expect([plugin.address, await plugin.exited]).toEqual(["127.0.0.1:4321", { code: 5, signal: null }]);
    expect(lines).toEqual(["stdout plugin: true\n", "stdout 127.0.0.1:1\n"]);
    await plugin.stop();
  });
});

test("an older language host is asked for plugins instead of packages, and its failures get a code", async () => {
  const { cwd, host, start } = world();
  const language = implement(LanguageRuntimeDefinition, {
    getRequiredPlugins: ({ project }) => ({ plugins: [{ name: project }] }),
    installDependencies() {
      throw new Error("no compiler");
    },
  });
  installComponent(cwd, "language-go", [language]);
  const running = await host().languageHost("go", sourceInfo(cwd, {}), start);
  expect(await running.requiredPackages("p")).toMatchObject([{ name: "p" }]);
  await expect(running.installDependencies(start)).rejects.toMatchObject({
    code: "LANGUAGE_HOST_FAILED",
    message: "the language host failed: no compiler",
  });
  await running.stop();
});

describe("a component", () => {
  test("starts in memory, and tells its capabilities", async () => {
    const { cwd, context } = world();
    installComponent(cwd, "codegen-fake", []);
    const running = await startComponent("codegen-fake", context);
    expect(running).toMatchObject({ address: expect.stringMatching(/^memory:/), capabilities: ["fast"] });
    await running.stop();
    expect(Object.keys(await withEmitter("fake", context, async (client) => client))).toEqual(
      Object.keys(CodegenDefinition.methods),
    );
    await expect(startComponent("absent", context)).rejects.toThrow("@purlin/absent is not installed");
  });

  test("in a process of its own is refused when it speaks another version of the protocol", async () => {
    const { cwd, context, network } = world();
    const handshake = () => ({ minProtocolVersion: 2, maxProtocolVersion: 3 });
    const listener = await network.listen([implement(ComponentDefinition, { handshake })], "token");
    installComponent(cwd, "fake", [], `console.log("${listener.address}"); setInterval(() => {}, 1000);`);
    await expect(startComponent("fake", { ...context, env: { PURLIN_ISOLATE: "1" } })).rejects.toThrow(
      "@purlin/fake 7.0.0 is too new",
    );
    await listener.close();
  });

  test("comes from the project, unless it is the engine or a backend", () => {
    const { cwd } = world();
    for (const name of ["backend-fake", "language-fake"]) installComponent(cwd, name, []);
    expect(resolveFirstParty("language-fake/main", {}, cwd)).toContain(cwd);
    expect(resolveFirstParty("backend-fake/main", {}, cwd)).toBeUndefined();
    expect(resolveFirstParty("backend-fake/main", { PURLIN_PACKAGE_PATH: cwd }, "/")).toContain(cwd);
  });
});

test("generated files are written inside their folder, and nowhere else", async () => {
  const cwd = temporaryFolder();
  await writeGenerated(join(cwd, "sdk"), [{ path: "a/b.txt", text: "b" }]);
  await expect(writeGenerated(join(cwd, "sdk"), [{ path: "../sdk2/c", text: "" }])).rejects.toThrow(
    "would lie outside",
  );
  expect(readdirSync(cwd, { recursive: true }).sort()).toEqual(["sdk", "sdk/a", "sdk/a/b.txt"]);
});
