// Prints the closing line of .ci/run. Arguments: the number of checks that failed, then jest's JSON reports.
import { existsSync, readFileSync } from "node:fs";

interface Report {
  readonly numPassedTests: number;
  readonly numFailedTests: number;
  readonly numPendingTests: number;
  readonly numTodoTests: number;
}

const [failedChecks = "0", ...paths] = process.argv.slice(2);
const reports = paths
  .filter((path) => existsSync(path))
  .map((path) => JSON.parse(readFileSync(path, "utf8")) as Report);
const sum = (count: (report: Report) => number): number => reports.reduce((total, report) => total + count(report), 0);

// A test run that failed is among the failed checks already, so it counts as its failed tests instead.
const failed = Number(failedChecks) + sum((report) => Math.max(report.numFailedTests - 1, 0));
const skipped = sum((report) => report.numPendingTests + report.numTodoTests);
console.log(
  `${sum((report) => report.numPassedTests)} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`,
);
process.exitCode = failed > 0 ? 1 : 0;
