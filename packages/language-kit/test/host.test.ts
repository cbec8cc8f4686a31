import { choicePrompt, debuggerAddress, type Language, languageHost } from "../src/index.js";
import { Project, transcript } from "./harness.js";

const hostOf = (language: Partial<Language>, project = new Project()) =>
  project.host(languageHost(() => language as Language));

test("Cancel ends a plugin that is running, whose output has been streamed", async () => {
  const args = ["-c", "echo $WORD; exec /bin/sleep 600"];
  const host = await hostOf({
    pluginCommand: async ({ env }) => ({ label: "sh", command: "/bin/sh", args, cwd: "/", env }),
  });
  const seen: string[] = [];
  for await (const { output } of host.runPlugin({ env: ["WORD=a=b"] })) {
    seen.push(output?.$case === "exitcode" ? `exit ${output.value}` : Buffer.from(output?.value ?? []).toString());
    await host.cancel({});
  }
  expect(seen).toEqual(["a=b\n", "exit 130"]);
});

test("a job comes from `info`, or from the fields of older callers", async () => {
  const jobs: unknown[] = [];
  const host = await hostOf({ run: async (job) => (jobs.push(job), {}) });
  const info = { rootDirectory: "/a", programDirectory: "/a/b", entryPoint: "main.x", options: { fast: true } };
  await host.handshake({ engineAddress: "engine" });
  await host.run({ info, pwd: "/ignored" });
  await host.run({ pwd: "/old" });
  expect(jobs).toMatchObject([
    { ...info, engineAddress: "engine" },
    { rootDirectory: "/old", programDirectory: "/old", entryPoint: ".", options: {} },
  ]);
});

test("an installation streams its output, and then its failure", async () => {
  const host = await hostOf({
    async install({ output }, { isPlugin }) {
      output("stdout", "one ");
      output("stderr", "two");
      if (isPlugin) throw new Error("no network");
    },
  });
  expect(await transcript(host.installDependencies({}))).toBe("one two");
  await expect(transcript(host.installDependencies({ isPlugin: true }))).rejects.toThrow("no network");
});

test("a prompt's first choice is its default", async () => {
  const host = await hostOf({ prompts: async () => [choicePrompt("tool", "The tool", ["a", "b"])] });
  expect((await host.runtimeOptionsPrompts({})).prompts).toMatchObject([
    { key: "tool", choices: [{ stringValue: "a" }, { stringValue: "b" }], default: { stringValue: "a" } },
  ]);
});

test("a debugger gets a port on loopback, and the engine is told", async () => {
  const project = new Project();
  const run = async (job) => ({ error: (await debuggerAddress(job, (_, port) => ({ port }))) ?? "none" });
  const host = await hostOf({ run }, project);
  expect((await host.run({})).error).toBe("none");
  expect((await host.run({ attachDebugger: true })).error).toBe(`127.0.0.1:${project.debuggers[0]?.port}`);
});

test("SDKs are linked by absolute path and under the name of their parameterization", async () => {
  const link = async (_, sdks) => sdks.map(({ name, version, path }) => `${name} ${version} ${path}`);
  const host = await hostOf({ sdks: { emitter: "none", link, pack: async (_, into) => `${into}/sdk.tgz` } });
  const bridged = { name: "bridge", version: "1.0.0", parameterization: { name: "cloud", version: "2.0.0" } };
  const packages = [
    { path: "", package: { name: "pulumi" } },
    { path: "sdks/cloud", package: bridged },
  ];
  const { importInstructions } = await host.link({ info: { rootDirectory: "/project" }, packages });
  expect(importInstructions).toBe("cloud 2.0.0 /project/sdks/cloud\n");

  const project = new Project();
  expect((await host.pack({ destinationDirectory: project.path("a/b") })).artifactPath).toBe(
    project.path("a/b/sdk.tgz"),
  );
  expect(project.has("a/b")).toBe(true);
});
