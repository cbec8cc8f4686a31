// The client and the server of the compiler's process. The server runs in this process, and `node` is a script.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Project } from "../../language-kit/test/harness.js";
import { CompilerClient } from "../src/typescript/compiler-client.js";
import { CompilerServer } from "../src/typescript/compiler-server.js";
import { residentSocket } from "../src/typescript/resident.js";
import { GREETING, jsonLine } from "../src/typescript/settings.js";
import { settingsFor } from "./settings.js";

/** It answers with its mode as the error, unless a file says that it crashes in that mode. */
const NODE = `env > "$3.env"; [ -e "$3.crashes" ] && { echo "out of memory" >&2; exit 3; }
echo '${GREETING}' >&3
while read -r request <&3; do echo "{\\"code\\":{},\\"errors\\":\\"$3\\"}" >&3; done`;

function setUp(env: Record<string, string> = {}) {
  const project = new Project({
    "compiler.cjs": "",
    "tsconfig.json": `{ "compilerOptions": { "noLib": true, "types": [] } }`,
    "index.ts": "export const one = `\u2028\u2029`;",
  }).tool("node", NODE);
  Object.assign(project.env, env);
  const settings = settingsFor(project, { node: project.path(".bin/node"), cacheDirectory: "/dev/null/none" });
  async function answer(): Promise<string> {
    const client = new CompilerClient(settings, project.env);
    const { errors } = await client.compile(project.path("index.ts")).finally(() => client.close());
    return errors || "compiled";
  }
  return { project, settings, answer, socket: residentSocket(settings, project.env)! };
}

async function removed(path: string): Promise<void> {
  while (existsSync(path)) await sleep(50);
}

test("a resident is started without the run's variables", async () => {
  const { project, answer } = setUp({ AWS_SECRET_ACCESS_KEY: "hush", PULUMI_CONFIG_PASSPHRASE: "hush" });
  expect(await answer()).toBe("resident");
  expect(project.read("resident.env")).not.toContain("hush");
});

test.each([
  [{ CI: "true" }, "serve"],
  [{ JENKINS_URL: "http://127.0.0.1" }, "serve"],
  [{ PURLIN_DISABLE_RESIDENT_COMPILER: "1" }, "serve"],
  [{ PULUMI_HOME: "/dev/null" }, "serve"],
  [{ PULUMI_HOME: `/dev/null/${"x".repeat(100)}` }, "serve"],
  [{ CI: "false" }, "resident"],
])("with %j, the compiler starts as `%s`", async (env, mode) => {
  expect(await setUp(env).answer()).toBe(mode);
});

test("a resident that listens is used, until Purlin has been updated", async () => {
  const { project, answer, socket } = setUp();
  await new CompilerServer().listen({ socket, idleMs: 60_000 });
  expect([await answer(), await answer(), project.calls()]).toEqual(["compiled", "compiled", []]);
  project.write({ "compiler.cjs": "// newer" });
  expect([await answer(), existsSync(socket)]).toEqual(["resident", false]);
});

test("a resident leaves when it is idle, and three at most have a socket", async () => {
  const { project, socket } = setUp();
  const folder = project.path(".pulumi/purlin/compilers");
  for (const name of ["a", "b", "c"]) writeFileSync(`${folder}/${name}`, "");
  await sleep(20);
  await new CompilerServer().listen({ socket, idleMs: 0 });
  expect([existsSync(socket), readdirSync(folder).length]).toEqual([true, 3]);
  await removed(socket);
});

test.each<[string, (connection: Socket) => unknown]>([
  ["hangs up", (connection) => connection.destroy()],
  ["says nothing", () => undefined],
  ["speaks another version", (connection) => connection.end(`purlin-compiler 0\n{"code":{},"errors":""}\n`)],
  ["sends half an answer", (connection) => connection.end(`${GREETING}\n{"code":{`)],
  ["sends something else", (connection) => connection.end(`${GREETING}\n{}\n`)],
])("a resident that %s is replaced", async (_, behave) => {
  const { answer, socket } = setUp();
  const server = createServer((connection) => behave(connection.on("error", () => undefined).resume())).listen(socket);
  expect(await answer().finally(() => server.close())).toBe("resident");
});

test("if a new resident fails too, a process of the run's own compiles, and its failure is reported", async () => {
  const { project, answer, socket } = setUp();
  mkdirSync(socket);
  project.write({ "resident.crashes": "" });
  expect(await answer()).toBe("serve");
  project.write({ "serve.crashes": "" });
  await expect(answer()).rejects.toThrow(/exited with code 3\nout of memory/);
  rmSync(project.path(".bin/node"));
  await expect(answer()).rejects.toThrow("could not start the TypeScript compiler");
});

test("a message is one line for every version of Node", () => {
  expect(jsonLine("a\n\u2028\u2029")).toBe(`"a\\n\\u2028\\u2029"\n`);
});

test("one process compiles all the files of a run", async () => {
  const { project, settings } = setUp({ CI: "1" });
  const client = new CompilerClient(settings, project.env);
  await Promise.all(["a", "b", "c"].map((name) => client.compile(name)));
  await client.close();
  expect(project.calls()).toHaveLength(1);
  await expect(client.compile("d")).rejects.toThrow("cancelled");
});
