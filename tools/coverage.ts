// Runs each package's own tests alone, and fails when they fail or cover too few of its lines.
// `npm run coverage -- [--outputFile=PATH] [package…]`. The file gets the numbers of tests, as in jest's JSON report.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { publishedWorkspaces } from "./workspaces.js";

interface Outcome {
  readonly name: string;
  readonly problem: string | undefined;
  readonly percent: number;
  readonly seconds: number;
  readonly counts: Partial<Record<(typeof COUNTS)[number], number>>;
}

const MIN_PERCENT = 75;
const COUNTS = ["numPassedTests", "numFailedTests", "numPendingTests", "numTodoTests"] as const;
const JEST = ["--experimental-vm-modules", "--disable-warning=ExperimentalWarning", "node_modules/jest/bin/jest.js"];

function readJson<T>(path: string): T | undefined {
  return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as T) : undefined;
}

async function measure(name: string, folder: string): Promise<Outcome> {
  const args = [
    "--runInBand",
    "--selectProjects=unit",
    `--testPathPatterns=packages/${name}/test/`,
    "--coverage",
    "--coverageProvider=v8",
    "--coverageReporters=json-summary",
    "--coverageReporters=text",
    `--coverageDirectory=${folder}`,
    `--collectCoverageFrom=packages/${name}/src/**/*.ts`,
    "--collectCoverageFrom=!**/generated/**",
    "--json",
    `--outputFile=${folder}.json`,
  ];
  const started = performance.now();
  const [hasFailed, output] = await new Promise<[boolean, string]>((resolve) => {
    execFile(process.execPath, [...JEST, ...args], { maxBuffer: Infinity }, (error, stdout, stderr) =>
      resolve([error !== null, stderr + stdout]),
    );
  });
  const seconds = (performance.now() - started) / 1000;
  const summary = readJson<{ total: { lines: { pct: unknown } } }>(join(folder, "coverage-summary.json"));
  const percent = Number(summary?.total.lines.pct) || 0;
  const problem = hasFailed ? "its tests fail" : percent < MIN_PERCENT ? `below ${MIN_PERCENT}%` : undefined;
  if (problem) console.error(`== ${name}: ${problem}\n${output}`);
  return { name, problem, percent, seconds, counts: readJson<Outcome["counts"]>(`${folder}.json`) ?? {} };
}

function row(name: string, tests: string, lines: string, time: string, problem = ""): string {
  return `${name.padEnd(30)}${tests.padStart(6)}${lines.padStart(8)}${time.padStart(9)}  ${problem}`.trimEnd();
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { outputFile: { type: "string" } } });
const names = positionals.length > 0 ? positionals : publishedWorkspaces().map(({ folder }) => basename(folder));
const scratch = mkdtempSync(join(tmpdir(), "purlin-coverage-"));
const limit = pLimit(availableParallelism());
const outcomes = await Promise.all(names.map((name) => limit(() => measure(name, join(scratch, name)))));
rmSync(scratch, { recursive: true });

console.log(row("Package", "Tests", "Lines", "Time"));
for (const { name, counts, percent, seconds, problem } of outcomes)
  console.log(
    row(name, String(counts.numPassedTests ?? 0), `${percent.toFixed(1)}%`, `${seconds.toFixed(1)} s`, problem),
  );
const totals = COUNTS.map((key) => [key, outcomes.reduce((sum, { counts }) => sum + (counts[key] ?? 0), 0)]);
if (values.outputFile) writeFileSync(values.outputFile, JSON.stringify(Object.fromEntries(totals)));
process.exitCode = outcomes.some(({ problem }) => problem) ? 1 : 0;
