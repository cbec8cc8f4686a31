// Opens an environment in files that has 50 imports with 100 values each, a third of them with references.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openEnvironment, Workspace } from "@purlin/automation";

const IMPORTS = 50;
const VALUES_EACH = 100;
const RUNS = 9;
const LIMIT_MS = 200;

function valueAt(part: number, index: number): string {
  if (index % 3 === 0) return `text ${index} of ${part}`;
  return index % 3 === 1 ? `\${pulumiConfig.key${part}x${index - 1}}/more` : String(index);
}

const cwd = mkdtempSync(join(tmpdir(), "purlin-bench-"));
const folder = join(cwd, "environments/bench");
mkdirSync(folder, { recursive: true });
const names = Array.from({ length: IMPORTS }, (_, part) => {
  const lines = Array.from({ length: VALUES_EACH }, (_, index) => `    key${part}x${index}: ${valueAt(part, index)}\n`);
  writeFileSync(join(folder, `part${part}.yaml`), `values:\n  pulumiConfig:\n${lines.join("")}`);
  return `bench/part${part}`;
});
writeFileSync(join(folder, "all.yaml"), `imports: [${names.join(", ")}]\n`);

const times: number[] = [];
await Workspace.use({ cwd, env: { HOME: cwd, PULUMI_BACKEND_URL: `file://${cwd}` } }, async (workspace) => {
  for (let run = 0; run < RUNS; run++) {
    const started = performance.now();
    const { value } = await openEnvironment(workspace, "bench/all", "pulumiConfig");
    times.push(performance.now() - started);
    if (Object.keys(value ?? {}).length !== IMPORTS * VALUES_EACH) throw new Error("values are missing");
  }
});
rmSync(cwd, { recursive: true });

const [first = 0] = times;
const median = times.toSorted((a, b) => a - b)[Math.floor(RUNS / 2)] ?? 0;
console.log(`first, with loading the code: ${first.toFixed(0)} ms, median of ${RUNS}: ${median.toFixed(0)} ms`);
if (median > LIMIT_MS) process.exitCode = 1;
