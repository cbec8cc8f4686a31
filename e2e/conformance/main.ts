// Runs Pulumi's language conformance suite against our hosts. CONTRIBUTING.md describes the arguments.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { isLanguage, type LanguageName, LANGUAGES } from "./languages.js";
import { runLanguage } from "./run.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    jobs: { type: "string", default: "2" },
    keep: { type: "boolean", default: false },
    "full-install": { type: "boolean", default: false },
  },
});
const jobs = Number(values.jobs);
if (!Number.isInteger(jobs) || jobs < 1) {
  console.error("--jobs takes a whole number above 0.");
  process.exit(2);
}

const areas = ["conformance-sdks", ...(process.env.PURLIN_CONFORMANCE_SUITE ? [] : ["conformance-suite"])];
const installer = fileURLToPath(new URL("../../tools/install-test-tools.ts", import.meta.url));
execFileSync(process.execPath, [...process.execArgv, installer, ...areas], { stdio: "inherit" });

const named = positionals.filter(isLanguage);
const patterns = positionals.filter((word) => !isLanguage(word));
for (const language of named.length > 0 ? named : (Object.keys(LANGUAGES) as LanguageName[])) {
  const options = { patterns, jobs, keep: values.keep, fullInstall: values["full-install"], log: console.log };
  const { surprises } = await runLanguage(language, options);
  if (surprises.length > 0) process.exitCode = 1;
}
