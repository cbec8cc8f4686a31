// A preview with no changes of 30 stacks, and a selection among 300 projects. The argument is the path of a Pulumi.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";

const PURLIN = resolve("packages/cli/bin/purlin.js");
const LIMITS = { timesFaster: 4, growthOfMemory: 1.5, selectionSeconds: 2 };
const pulumi = process.argv[2] && resolve(process.argv[2]);
const root = mkdtempSync(join(tmpdir(), "purlin-bench-"));
const env = {
  PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
  HOME: root,
  USER: "bench",
  PULUMI_BACKEND_URL: `file://${root}`,
  PULUMI_CONFIG_PASSPHRASE: "bench",
  PULUMI_SKIP_UPDATE_CHECK: "true",
  PULUMI_STACK: "dev",
};
symlinkSync(resolve("node_modules"), join(root, "node_modules"));

/** The projects form a tree, in which each refers to its parent. */
function writeProjects(folder: string, count: number): string[] {
  const names = Array.from({ length: count }, (_, index) => `${folder}${index}`);
  mkdirSync(join(root, folder));
  for (const [index, name] of names.entries()) {
    const parent = `new pulumi.StackReference("organization/${names[Math.floor((index - 1) / 3)]}/dev").getOutput("id")`;
    const files = {
      "Pulumi.yaml": `name: ${name}\nruntime: nodejs\n`,
      "package.json": "{}",
      "tsconfig.json": JSON.stringify({ compilerOptions: { strict: true, types: [], skipLibCheck: true } }),
      "index.ts": `import * as pulumi from "@pulumi/pulumi";
for (let at = 0; at < 10; at++) new pulumi.ComponentResource("bench:index:Part", \`part\${at}\`);
export const id = ${index === 0 ? '"first"' : parent};\n`,
    };
    mkdirSync(join(root, folder, name));
    for (const [file, text] of Object.entries(files)) writeFileSync(join(root, folder, name, file), text);
  }
  return names;
}

async function createStacks(folder: string, names: readonly string[]): Promise<void> {
  const { createStack, Workspace } = await import("@purlin/automation");
  const [first = ""] = names;
  const create = (name: string): Promise<unknown> =>
    Workspace.use({ cwd: join(root, folder, name), env }, (workspace) => createStack(workspace, "dev"));
  await create(first);
  // With the key of the first, no further one has to be derived.
  for (const name of names.slice(1)) {
    copyFileSync(join(root, folder, first, "Pulumi.dev.yaml"), join(root, folder, name, "Pulumi.dev.yaml"));
    await create(name);
  }
}

/** The sum over a process and all below it. */
function megabytesOf(pid: number | undefined): number {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((row) => row.trim().split(/ +/).map(Number));
  const family = new Set([pid]);
  for (const parent of family) for (const [child, above] of rows) if (above === parent) family.add(child);
  return rows.reduce((sum, [own, , kilobytes = 0]) => sum + (family.has(own) ? kilobytes / 1024 : 0), 0);
}

async function measure(command: string, folder: string, args: string): Promise<{ seconds: number; megabytes: number }> {
  const started = performance.now();
  const child = spawn(command, args.split(" "), {
    cwd: join(root, folder),
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  let megabytes = 0;
  const sampler = setInterval(() => (megabytes = Math.max(megabytes, megabytesOf(child.pid))), 500);
  const [code] = (await once(child, "exit")) as [number];
  clearInterval(sampler);
  if (code !== 0) throw new Error(`${args} exited with ${code}`);
  return { seconds: (performance.now() - started) / 1000, megabytes };
}

try {
  const names = writeProjects("run", 30);
  await createStacks("run", names);
  await measure(PURLIN, "run", "up --all --yes --skip-preview");
  const all = await measure(PURLIN, "run", "preview --all --expect-no-changes");
  const few = await measure(PURLIN, "run", "preview --all --filter run? --expect-no-changes");
  console.log(
    `30 stacks: ${all.seconds.toFixed(1)} s, ${all.megabytes.toFixed(0)} MB. 10 of them: ${few.megabytes.toFixed(0)} MB`,
  );
  if (all.megabytes > few.megabytes * LIMITS.growthOfMemory) process.exitCode = 1;
  if (pulumi) {
    let seconds = 0;
    for (const name of names) seconds += (await measure(pulumi, join("run", name), "preview --stack dev")).seconds;
    console.log(
      `A loop of Pulumi's previews: ${seconds.toFixed(1)} s, ${(seconds / all.seconds).toFixed(1)} times as long`,
    );
    if (seconds < all.seconds * LIMITS.timesFaster) process.exitCode = 1;
  }

  await createStacks("many", writeProjects("many", 300));
  for (const args of ["init --quiet", "add .", "-c user.name=bench -c user.email=bench@test commit --quiet -m first"])
    await measure("git", "many", args);
  writeFileSync(join(root, "many/many7/new.txt"), "");
  const { seconds } = await measure(PURLIN, "many", "graph --changed-since HEAD --filter !many9");
  console.log(`Selecting among 300 projects: ${seconds.toFixed(2)} s`);
  if (seconds > LIMITS.selectionSeconds) process.exitCode = 1;
} finally {
  rmSync(root, { recursive: true, force: true });
}
