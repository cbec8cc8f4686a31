// Each language's own verdict on the SDKs in a sandbox, which are in `<name>/<language>`.
import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import pLimit from "p-limit";
import { REPOSITORY, type Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { toolchainSandbox } from "../support/toolchains.js";

export const NODE_TOOLS: string = join(TOOLS, "codegen/node/node_modules");

export function sdkSandbox(): Sandbox {
  const box = toolchainSandbox({ PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" });
  symlinkSync(NODE_TOOLS, join(box.root, "node_modules"));
  return box;
}

/** What it printed. A failure that prints nothing gives its exit code. */
export function printed(box: Sandbox, folder: string, program: string, ...args: string[]): Promise<string> {
  return new Promise((resolve) =>
    execFile(
      program,
      args,
      { cwd: join(box.project, folder), env: box.env, maxBuffer: 1 << 28 },
      (error, stdout, stderr) => resolve(stdout + stderr || (error?.message ?? "")),
    ),
  );
}

function checkTypeScript(box: Sandbox): Promise<string> {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: "es2022",
    module: "node16",
    types: ["node"],
  };
  box.write("tsconfig.json", JSON.stringify({ compilerOptions, include: ["*/nodejs"] }));
  return printed(box, ".", join(REPOSITORY, "node_modules/.bin/tsc"));
}

async function checkPython(box: Sandbox, names: readonly string[]): Promise<string> {
  const roots = names.map((name) => `${name}/python`);
  const venv = { venvPath: TOOLS, venv: "python" };
  // Each environment would read the core SDK's types again, so all are in one.
  box.write("pyrightconfig.json", JSON.stringify({ include: roots, ...venv, pythonVersion: "3.10" }));
  return (await printed(box, ".", join(NODE_TOOLS, ".bin/pyright"))).replace(/^0 errors, 0 warnings, .*\n/, "");
}

async function checkGo(box: Sandbox, names: readonly string[]): Promise<string> {
  const requirements = readFileSync(join(TOOLS, "codegen/go/go.mod"), "utf8").replace(
    /^(module|replace|.*example\.com\/sdk) .*/gm,
    "",
  );
  const limit = pLimit(2);
  const verdicts = names.map((name) =>
    limit(async () => {
      const folder = join(box.project, name, "go");
      const [module] = readFileSync(join(folder, "go.mod"), "utf8").split("\n");
      writeFileSync(join(folder, "go.mod"), module + requirements);
      cpSync(join(TOOLS, "codegen/go/go.sum"), join(folder, "go.sum"));
      const verdict = await printed(box, `${name}/go`, "go", "vet", "./...");
      return verdict && `${name}: ${verdict}`;
    }),
  );
  const gofmt = join((await printed(box, ".", "go", "env", "GOROOT")).trim(), "bin/gofmt");
  return (await Promise.all(verdicts)).join("") + (await printed(box, ".", gofmt, "-d", "."));
}

/** Each gives its complaints. */
export const CHECKERS: Readonly<Record<string, (box: Sandbox, names: readonly string[]) => Promise<string>>> = {
  "tsc --strict": checkTypeScript,
  pyright: checkPython,
  "go vet and gofmt": checkGo,
};

export const schemasIn = (folder: string): string[] => readdirSync(folder).map((file) => join(folder, file));

/** Gives the warnings of each schema, by the name of its SDKs' folder. */
export async function generateAll(box: Sandbox, schemas: readonly string[]): Promise<Record<string, string>> {
  const limit = pLimit(2);
  const entries = schemas.map((file) =>
    limit(async () => {
      const name = parse(file).name;
      return [name, (await box.ok(["package", "gen-sdk", file, "--out", name])).stderr];
    }),
  );
  return Object.fromEntries(await Promise.all(entries));
}
