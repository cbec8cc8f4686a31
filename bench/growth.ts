// A real Node program on file state at three sizes, with a provider that answers at once.
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { removeSandboxes, REPOSITORY, Sandbox } from "../e2e/support/sandbox.js";

interface Phase {
  readonly name: string;
  readonly command: string;
  /** The body of a loop over `i`. */
  readonly declare?: string;
}

interface Cost {
  readonly seconds: number;
  readonly bytes: number;
}

const SIZES = [250, 1000, 4000] as const;
/** The most that a resource may cost between the larger sizes, in multiples of its cost between the smaller ones. */
const LINEAR_ENOUGH = 1.5;
const UP = "up --skip-preview";
const DESTROY = "destroy --skip-preview";
const plain = `new Thing("r" + i, { filler })`;

const SHAPES: Readonly<Record<string, readonly Phase[]>> = {
  flat: [
    { name: "create", command: UP, declare: plain },
    { name: "no change", command: UP },
    { name: "destroy", command: DESTROY },
    { name: "", command: UP },
    {
      name: "rename all by alias",
      command: UP,
      declare: `new Thing("s" + i, { filler }, { aliases: [{ name: "r" + i }] })`,
    },
    {
      name: "update a tenth by target",
      command: `${UP} --target **::s*7`,
      declare: `new Thing("s" + i, { filler, changed: true })`,
    },
  ],
  chain: [
    { name: "chain: create", command: UP, declare: `last = new Thing("r" + i, { filler }, { dependsOn: last })` },
    { name: "chain: destroy by target", command: `${DESTROY} --target **::r0 --target-dependents` },
  ],
};

async function measure(phases: readonly Phase[], size: number): Promise<Cost[]> {
  const box = await Sandbox.create({ TEST_CLOUD: undefined, TEST_CALLS: undefined });
  const env = { BENCH_BYTES_FILE: join(box.root, "bytes") };
  const costs: Cost[] = [];
  for (const { command, declare } of phases) {
    if (declare) box.program(`const filler = "x".repeat(400); let last; for (let i = 0; i < ${size}; i++) ${declare};`);
    const started = performance.now();
    await box.ok(["--import", join(REPOSITORY, "bench/count-bytes.mjs"), box.tool, ...command.split(" ")], {
      tool: process.execPath,
      env,
    });
    costs.push({
      seconds: (performance.now() - started) / 1000,
      bytes: Number(readFileSync(env.BENCH_BYTES_FILE, "utf8")),
    });
  }
  removeSandboxes();
  return costs;
}

function growth([small = 0, medium = 0, large = 0]: readonly number[]): number {
  return (large - medium) / (SIZES[2] - SIZES[1]) / ((medium - small) / (SIZES[1] - SIZES[0]));
}

/** Gives whether every shape grows linearly. With no name, all shapes are run. */
export async function measureGrowth(chosen: readonly string[]): Promise<boolean> {
  let isLinear = true;
  console.log(
    `Node ${process.version}, ${availableParallelism()} cores. Growth: the cost of an added resource from 1,000 to 4,000, over that from 250 to 1,000.\n`,
  );
  console.log(`| Run | ${SIZES.join(" | ")} | Growth of time | Growth of bytes |\n|---|---|---|---|---|---|`);
  for (const [shape, phases] of Object.entries(SHAPES)) {
    if (chosen.length > 0 && !chosen.includes(shape)) continue;
    const bySize: Cost[][] = [];
    for (const size of SIZES) bySize.push(await measure(phases, size));
    for (const [index, { name }] of phases.entries()) {
      if (name === "") continue;
      const costs = bySize.flatMap((all) => all[index] ?? []);
      const ratios = [growth(costs.map(({ seconds }) => seconds)), growth(costs.map(({ bytes }) => bytes))];
      const cells = costs.map(({ seconds, bytes }) => `${seconds.toFixed(1)} s, ${(bytes / 1e6).toFixed(1)} MB`);
      console.log(`| ${[name, ...cells, ...ratios.map((ratio) => ratio.toFixed(2))].join(" | ")} |`);
      if (!ratios.every((ratio) => ratio <= LINEAR_ENOUGH)) isLinear = false;
    }
  }
  return isLinear;
}
