// A few tests in each language. `npm run conformance` runs them all.
import { rotatingSample } from "../support/sample.js";
import type { LanguageName } from "./languages.js";
import { runLanguage } from "./run.js";

/** The tests that always run, and the step at which others are sampled. */
const SAMPLES: [LanguageName, string[], number][] = [
  ["pcl", ["l2-resource-simple", "l3-component-simple"], 30],
  [
    "python",
    ["policy-simple", "provider-resource-component", "l2-resource-array-or-any-object", "l2-extension-borrowed-type"],
    50,
  ],
  ["nodejs", ["l2-resource-simple"], 90],
  ["go", ["l2-resource-simple", "l2-extension-borrowed-type"], 170],
];

test.each(SAMPLES)(
  "a sample of Pulumi's conformance suite agrees with the list of failures in %s",
  async (language, patterns, step) => {
    const lines: string[] = [];
    const { passed, surprises } = await runLanguage(language, {
      patterns,
      pickMore: (tests) => rotatingSample(tests.toSorted(), step),
      jobs: 1,
      keep: false,
      fullInstall: false,
      log: (line) => lines.push(line),
    });
    if (surprises.length > 0) throw new Error(lines.join("\n"));
    expect(passed).toEqual(expect.arrayContaining(patterns));
  },
  900_000,
);
