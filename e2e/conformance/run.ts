// Runs the tests of one language, and holds the outcomes against its list in `failing`.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Language, type LanguageName, LANGUAGES } from "./languages.js";
import { withSession } from "./session.js";

export interface RunOptions {
  /** Names of tests, in which `*` stands for anything. Without any, all are run. */
  readonly patterns: readonly string[];
  /** Picks more tests to run, from all that the language has. */
  readonly pickMore?: (tests: readonly string[]) => readonly string[];
  readonly jobs: number;
  /** The projects and the logs stay, as they do after a surprise. */
  readonly keep: boolean;
  readonly fullInstall: boolean;
  log(line: string): void;
}

export interface Tally {
  readonly passed: readonly string[];
  readonly failed: readonly string[];
  /** Whatever differs from the list. */
  readonly surprises: readonly string[];
}

const SHOWN_LINES = 25;
/** The suite's engine would download something for them. They count as failures. */
const NEED_THE_INTERNET = ["l2-resource-asset-archive"];

export async function runLanguage(language: LanguageName, options: RunOptions): Promise<Tally> {
  const { patterns, jobs, keep, fullInstall, log } = options;
  const { leavesOut }: Language = LANGUAGES[language];
  const listed = readList(language);
  const root = realpathSync(mkdtempSync(join(tmpdir(), `purlin-conformance-${language}-`)));
  mkdirSync(join(root, "logs"));
  log(`${language}: working in ${root}`);
  const [passed, failed, surprises]: [string[], string[], string[]] = [[], [], []];
  await withSession({ language, root, fullInstall }, async (session) => {
    const tests = session.tests.filter((test) => !leavesOut?.test(test));
    for (const name of [...listed, ...patterns]) {
      if (!tests.some((test) => matches(name, test))) surprises.push(`${name} names no test`);
    }
    const wanted = [...patterns, ...(options.pickMore?.(tests) ?? [])];
    const waiting = tests.filter((test) => wanted.length === 0 || wanted.some((each) => matches(each, test)));
    async function work(): Promise<void> {
      for (let test = waiting.shift(); test; test = waiting.shift()) {
        const start = Date.now();
        const outcome = NEED_THE_INTERNET.includes(test)
          ? { passed: false, report: "It was not run." }
          : await session.run(test);
        writeFileSync(join(root, "logs", `${test}.log`), outcome.report);
        (outcome.passed ? passed : failed).push(test);
        const seconds = Math.round((Date.now() - start) / 1000);
        log(`${outcome.passed ? "pass" : "FAIL"} ${test} (${seconds} s${listed.has(test) ? ", listed" : ""})`);
        if (outcome.passed !== listed.has(test)) continue;
        surprises.push(outcome.passed ? `${test} passes: take it out of failing/${language}.txt` : `${test} fails`);
        if (!outcome.passed) log(excerpt(outcome.report));
      }
    }
    await Promise.all(Array.from({ length: jobs }, work));
  });
  log([`${language}: ${passed.length} passed, ${failed.length} failed`, ...surprises].join("\n  "));
  if (!keep && surprises.length === 0) rmSync(root, { recursive: true });
  else log(`The projects and the logs are in ${root}`);
  return { passed, failed, surprises };
}

/** A line has the name of a test, and then its reason. */
function readList(language: LanguageName): Set<string> {
  const lines = readFileSync(new URL(`failing/${language}.txt`, import.meta.url), "utf8").split("\n");
  const entries = lines.map((line) => line.trim()).filter((line) => line && !line.startsWith("#"));
  return new Set(
    entries.map((line) => {
      const name = /^([\w-]+):?\s+\S/.exec(line)?.[1];
      if (!name) throw new Error(`failing/${language}.txt gives no reason for ${line}`);
      return name;
    }),
  );
}

function matches(pattern: string, test: string): boolean {
  return new RegExp(`^${pattern.replace(/[^\w*-]/g, "\\$&").replaceAll("*", ".*")}$`).test(test);
}

function excerpt(report: string): string {
  const lines = report.split("\n").filter((line) => line.trim());
  return lines
    .slice(0, SHOWN_LINES)
    .map((line) => `    ${line.slice(0, 300)}`)
    .join("\n");
}
