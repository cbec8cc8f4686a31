import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { createNetwork, implement } from "@purlin/protocol";
import { AnalyzerDefinition } from "@purlin/protocol/pulumi/analyzer";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { bundlePolicyPack, installPolicyPack } from "../src/index.js";
import { Folder } from "./folder.js";

const policies = [{ name: "size", enforcementLevel: 1, severity: 3, configSchema: { required: ["most"] } }];
const analyzer = await createNetwork().listen(
  [implement(AnalyzerDefinition, { getAnalyzerInfo: () => ({ name: "rules", version: "0.0.1", policies }) })],
  "loopback",
);
afterAll(() => analyzer.close());

async function packWith(files: Record<string, string>) {
  const folder = new Folder({ "PulumiPolicy.yaml": "runtime: fake\nversion: 1.0.0", ...files });
  await folder.host({
    async *runPlugin(_, { signal }) {
      yield { output: { $case: "stdout", value: Buffer.from(`${analyzer.address.split(":").at(-1)}\n`) } };
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
    },
  });
  return folder;
}

test("a pack is described by itself, and archived without what is ignored, installed or private", async () => {
  const left = ["a.log", "lib/local", ".env", "lib/.env.prod", ".npmrc", ".git/HEAD", "env/pyvenv.cfg", "env/bin/x"];
  const kept = { ".gitignore": "*.log", "lib/.gitignore": "local", "lib/rules.py": "" };
  const folder = await packWith({ ...Object.fromEntries(left.map((path) => [path, ""])), ...kept });
  const { description, data } = await bundlePolicyPack(await folder.workspace(), {});
  expect(description).toMatchObject({
    name: "rules",
    versionTag: "1.0.0",
    policies: [
      { enforcementLevel: "mandatory", severity: "high", configSchema: { type: "object", required: ["most"] } },
    ],
  });
  const names = execFileSync("tar", ["-tzf", "-"], { input: data, encoding: "utf8" }).trim().split("\n");
  expect(names).toEqual(["PulumiPolicy.yaml", ...Object.keys(kept)].map((path) => `package/${path}`).sort());
});

test("a link to a file outside the pack is refused", async () => {
  const folder = await packWith({ "../private": "hush" });
  symlinkSync("../private", folder.path("link"));
  await expect(bundlePolicyPack(await folder.workspace(), {})).rejects.toThrow("not a file inside the policy pack");
});

test("a pack in Python is installed into a virtual environment of its own, and not the publisher's", async () => {
  const folder = new Folder({ "PulumiPolicy.yaml": "runtime: {name: python, options: {virtualenv: ../../shared}}" });
  folder.write({ "Pulumi.yaml": "name: p\nruntime: fake\nplugins: {languages: [{name: python, path: ../bin}]}" });
  const given: unknown[] = [];
  const host = implement(LanguageRuntimeDefinition, {
    installDependencies: ({ info }) => (given.push(info?.options), []),
  });
  await folder.serve("../bin/pulumi-language-python", host);
  await installPolicyPack(await folder.workspace(), folder.cwd, {});
  expect(given).toEqual([{ virtualenv: "venv" }]);
});
