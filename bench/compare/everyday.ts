// Previews as people meet them: after an edit, in a CI job, on a current Node, and with files that are loaded late.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { readProcessFile, residentsOf, WITH_RESIDENT } from "../../e2e/support/residents.js";
import type { Sandbox } from "../../e2e/support/sandbox.js";
import { CACHES, TOOLS } from "../../e2e/support/tool-paths.js";
import { type Cost, meter } from "../meter.js";
import { clearCaches, deployed, type Field, rounds, UNCHANGED } from "./rounds.js";

export const EVERYDAY_STEPS = {
  kubernetesEdit: "Preview after an edit, with `@pulumi/kubernetes`",
  awsEdit: "Preview after an edit, with `@pulumi/aws`",
  ciRestored: "Preview in a CI job, with `@pulumi/aws`, cache restored",
  ciCold: "Preview in a CI job, with `@pulumi/aws`, no cache",
  node24Warm: "Preview of 10, TypeScript, warm, Node 24",
  requireCold: "Preview of 8 files loaded by `require`, cold",
} as const;

type EverydayField = Field<keyof typeof EVERYDAY_STEPS>;

const TICKS_PER_SECOND = 100;

/** What a sandbox's resident compilers have used so far. They are no children of the command, so the meter misses them. */
function residentCost(box: Sandbox): { cpuSeconds: number; bytes: number } {
  const cost = { cpuSeconds: 0, bytes: 0 };
  for (const pid of residentsOf(box)) {
    const [user, system] = readProcessFile(pid, "stat")
      .replace(/^.*\) /, "")
      .split(" ")
      .slice(11, 13);
    cost.cpuSeconds += (Number(user) + Number(system)) / TICKS_PER_SECOND;
    cost.bytes += Number(/VmRSS:\s*(\d+)/.exec(readProcessFile(pid, "status"))?.[1]) * 1024;
  }
  return cost;
}

/** Changes a number that is exported. */
async function previewAfterEdit(box: Sandbox): Promise<Cost> {
  const edited = box.read("index.ts").replace(/(?<=const size = )\d+/, (size) => String(Number(size) + 1));
  box.write("index.ts", edited);
  const before = residentCost(box);
  const cost = await meter(box, ["preview"]);
  const after = residentCost(box);
  return {
    ...cost,
    cpuSeconds: cost.cpuSeconds + after.cpuSeconds - before.cpuSeconds,
    peakBytes: cost.peakBytes + after.bytes,
  };
}

/** Leaves the folder as a checkout and `npm ci` do: the same content in new files, and no cache of either tool. */
function startJob(box: Sandbox): void {
  clearCaches(box);
  rmSync(join(box.project, "node_modules"), { recursive: true });
  const files = readdirSync(box.project).map((name) => [name, box.read(name)] as const);
  rmSync(box.project, { recursive: true });
  for (const [name, text] of files) box.write(name, text);
  for (const name of ["package.json", "package-lock.json"])
    cpSync(join(TOOLS, "bench/aws", name), join(box.project, name));
  const args = ["ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", args, { cwd: box.project, env: { ...process.env, ...CACHES }, stdio: "pipe" });
}

export const EVERYDAY_CASES: Readonly<Record<string, (field: EverydayField) => Promise<void>>> = {
  async edit(field) {
    for (const program of ["kubernetes", "aws"] as const)
      await rounds(field, 5, await deployed(field, program, WITH_RESIDENT), { [`${program}Edit`]: previewAfterEdit });
  },

  async ci(field) {
    const boxes = await deployed(field, "aws", { ...WITH_RESIDENT, CI: "true" });
    const cacheOf = (box: Sandbox): string => join(box.root, ".pulumi/purlin/typescript");
    const savedOf = (box: Sandbox): string => join(box.root, "saved");
    const isOurs = (box: Sandbox): boolean => box.tool === field.purlin.tool;
    await rounds(field, 3, boxes, {
      async ciCold(box) {
        startJob(box);
        const cost = await meter(box, UNCHANGED);
        if (isOurs(box)) cpSync(cacheOf(box), savedOf(box), { recursive: true });
        return cost;
      },
      ciRestored(box) {
        startJob(box);
        if (isOurs(box)) cpSync(savedOf(box), cacheOf(box), { recursive: true });
        return meter(box, UNCHANGED);
      },
    });
  },

  async node24(field) {
    const boxes = await deployed(field, "typescript");
    for (const box of boxes.values()) {
      box.env.PATH = [join(TOOLS, "node/bin"), box.env.PATH].join(delimiter);
      await box.ok(UNCHANGED);
    }
    await rounds(field, 5, boxes, { node24Warm: (box) => meter(box, UNCHANGED) });
  },

  async require(field) {
    await rounds(field, 3, await deployed(field, "required"), {
      requireCold: (box) => (clearCaches(box), meter(box, UNCHANGED)),
    });
  },
};
