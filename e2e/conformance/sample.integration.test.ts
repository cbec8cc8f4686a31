// A few tests of each kind. `npm run conformance` runs them all.
import type { LanguageName } from "./languages.js";
import { runLanguage } from "./run.js";

const EVERY_LANGUAGE = ["l1-builtin-base64", "l2-resource-simple", "l2-invoke-options", "l3-component-simple"];
const SAMPLES: [LanguageName, string[]][] = [
  ["pcl", [...EVERY_LANGUAGE, "l3-range*"]],
  ["python", [...EVERY_LANGUAGE, "policy-simple", "provider-resource-component"]],
  ["nodejs", ["l2-resource-simple", "l3-component-simple", "policy-simple"]],
  ["go", ["l2-resource-simple", "l3-deferred-outputs"]],
];

test.each(SAMPLES)(
  "a sample of Pulumi's conformance suite passes in %s",
  async (language, patterns) => {
    const lines: string[] = [];
    const options = { patterns, jobs: 1, keep: false, fullInstall: false, log: (line: string) => lines.push(line) };
    const { passed, failed, surprises } = await runLanguage(language, options);
    if (surprises.length > 0) throw new Error(lines.join("\n"));
    expect(failed).toEqual([]);
    expect(passed.length).toBeGreaterThanOrEqual(patterns.length);
  },
  900_000,
);
