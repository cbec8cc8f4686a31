// TypeScript projects beside the SDK's own runner, which is what Pulumi's host starts. What runs there has to run here,
// and its functions have to have the same text, since a serialized one ends up in state.
import { execFile } from "node:child_process";
import { cpSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createNetwork, implement } from "@purlin/protocol";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { sampleOf } from "../support/sample.js";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { layOut, nodeOf, type Shape, SHAPES, TOOLCHAINS } from "./typescript-matrix.js";

const service = implement(ResourceMonitorDefinition, {
  supportsFeature: () => ({ hasSupport: true }),
  registerResource: ({ type, name }) => ({ urn: `urn:pulumi:dev::p::${type}::${name}` }),
  registerResourceOutputs: () => ({}),
});
const monitor = await createNetwork().listen([service], "loopback");
afterAll(() => monitor.close());
afterAll(removeSandboxes);

const stack = await Sandbox.create();
const laidOut = new Set<string>();

/** All projects preview one stack, and those of a toolchain share its packages. */
function projectOn(name: string, { files, main, tsconfig, nodeargs, env }: Shape): Sandbox {
  const modules = join(stack.root, name.replace(/\W/g, ""), "node_modules");
  if (!laidOut.has(name)) layOut(TOOLCHAINS[name], modules);
  laidOut.add(name);
  const box = new Sandbox({ ...env, PULUMI_STACK: "dev" });
  box.env.PATH = [dirname(nodeOf(TOOLCHAINS[name])), box.env.PATH].join(delimiter);
  for (const path of ["project/index.js", "node_modules"]) rmSync(join(box.root, path));
  symlinkSync(modules, join(box.project, "node_modules"));
  cpSync(stack.state, box.state, { recursive: true });
  box.write("Pulumi.dev.yaml", stack.read("Pulumi.dev.yaml"));
  box.writeProject(
    JSON.stringify({ name: "nodejs", options: { tsconfig, nodeargs } }),
    main ? `main: ${join(...main)}\n` : "",
  );
  for (const [path, content] of Object.entries(files))
    box.write(path, typeof content === "string" ? content : JSON.stringify(content));
  return box;
}

const resultIn = (output: string) => JSON.parse(/RESULT (\[.*\])$/m.exec(output)?.[1] ?? "null");

/** Gives null if the program fails. */
function underPulumi(box: Sandbox, node: string, { main: [folder, file] = [".", "."], tsconfig, nodeargs }: Shape) {
  const cwd = join(box.project, folder);
  const env = { ...box.env, PULUMI_NODEJS_TYPESCRIPT: "true", PULUMI_NODEJS_TSCONFIG_PATH: tsconfig, TMPDIR: box.root };
  const runner = join(box.project, "node_modules/@pulumi/pulumi/cmd/run");
  const flags = [`--monitor=${monitor.address}`, "--project=p", "--stack=dev", `--pwd=${cwd}`];
  return new Promise((resolve) =>
    execFile(node, [...(nodeargs?.split(" ") ?? []), runner, ...flags, file], { cwd, env }, (error, stdout) =>
      resolve(error ? null : resultIn(stdout)),
    ),
  );
}

async function compare(toolchain: string, name: string) {
  const shape = SHAPES[name];
  const { runsOn = ({ typescript }) => typescript === "typescript" || typescript === "typescript-7" } = shape;
  const box = projectOn(toolchain, shape);
  const theirs = await underPulumi(box, nodeOf(TOOLCHAINS[toolchain]), shape);
  if (!theirs && !runsOn(TOOLCHAINS[toolchain])) {
    // It may run or fail here, but must not succeed without running.
    const { code, all } = await box.run("preview");
    expect(all).toMatch(code === 0 ? /RESULT \["hello"/ : /error/);
    return theirs;
  }
  expect(resultIn((await box.ok("preview")).all)).toEqual(theirs ?? ["hello", expect.any(String)]);
  return theirs;
}

const CASES = Object.keys(SHAPES).flatMap((shape) => Object.keys(TOOLCHAINS).map((toolchain) => [toolchain, shape]));

// The step shares no factor with the number of toolchains, so a sample has several of them.
test.concurrent.each(sampleOf(CASES, 38))("%s: %s", (toolchain, shape) => compare(toolchain, shape));

test.concurrent("the SDK's runner does run programs here, so the comparison is not empty", async () => {
  expect(await compare("SDK 3.200, TypeScript 5.9", "`module: commonjs` alone")).toEqual([
    "hello",
    expect.stringContaining("box?.size ?? lib_1.word"),
  ]);
});

describe("TypeScript 7", () => {
  const on7 = (files: Shape["files"]) => projectOn("the newest SDK, TypeScript 7", { files });
  const tsconfig = { compilerOptions: { strict: true, module: "commonjs", moduleResolution: "node", types: ["node"] } };

  test.concurrent("checks a program, maps its stacks and serializes a dynamic provider", async () => {
    const box = on7({
      "tsconfig.json": { compilerOptions: { ...tsconfig.compilerOptions, baseUrl: ".", paths: { "@/*": ["lib/*"] } } },
      "index.ts": `import * as pulumi from "@pulumi/pulumi";
        import { double } from "@/double";
        const create = async ({ n }: { n: number }) => ({ id: String(double(n)), outs: {} });
        class Doubled extends pulumi.dynamic.Resource {}
        export const id = new Doubled({ create }, "doubled", { n: double(Number(process.env.N)) }).id;`,
      "lib/double.ts": `type N = number;\n\nexport function double(n: N) {\n  if (n < 0) throw new Error("negative");\n  return n * 2;\n}`,
      "unused.ts": "export const wrong: string = 1;",
    });
    await box.up(undefined, "", { env: { N: "3" } });
    expect((await box.ok("stack output id")).stdout).toBe("12\n");
    expect(await box.fails("preview", { env: { N: "-1" } })).toContain(`${join(box.project, "lib/double.ts")}:4:`);
    box.write("lib/double.ts", "export const double = (n: number): string => n;");
    expect(await box.fails("up --skip-preview")).toMatch(/lib\/double\.ts\(1,\d+\): error TS2322/);
  });

  test.concurrent("runs a policy pack", async () => {
    const box = on7({
      "index.js": "",
      "pack/PulumiPolicy.yaml": "runtime: nodejs\n",
      "pack/package.json": { name: "pack", version: "1.0.0" },
      "pack/tsconfig.json": tsconfig,
      "pack/index.ts": `const { PolicyPack } = require("@pulumi/policy");
        const validateStack = (_: unknown, report: (text: string) => void) => report("seen by the pack");
        new PolicyPack("rules", { policies: [{ name: "any", description: "Any", enforcementLevel: "advisory", validateStack }] });`,
    });
    const policy = "node_modules/@pulumi/policy";
    cpSync(join(TOOLS, "templates/policy", policy), join(box.project, "pack", policy), { recursive: true });
    expect((await box.ok("preview --policy-pack pack")).all).toContain("seen by the pack");
  });
});
