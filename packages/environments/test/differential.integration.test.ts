// Generated documents, opened by us and by the evaluator in Pulumi's Go module.
import { spawnSync } from "node:child_process";
import { tool } from "../../../e2e/conformance/tools.js";
import { IS_LONG } from "../../../e2e/support/sample.js";
import { evaluate, isError, parseJson, toJson, toPlain } from "../src/index.js";
import { generateDocuments } from "./generate.js";

const FIRST_SEED = IS_LONG ? Math.floor(Math.random() * 2 ** 30) : 0;
const SEEDS = Array.from({ length: IS_LONG ? 50_000 : 2000 }, (_, index) => FIRST_SEED + index);

function open(documents: Record<string, string>) {
  const host = {
    resolve: (name: string) => name,
    load: async (name: string) => ({ name, text: documents[name]! }),
    providers: { echo: { inputs: true, outputs: true, open: async ({ inputs }) => inputs } },
    context: {},
  };
  return evaluate({ name: "root", text: documents.root! }, host, { mode: "open" });
}

/** Returns a line of JSON for each case, or undefined where Pulumi crashes, as a few merges make it do. */
function openWithPulumi(cases: readonly object[]): (string | undefined)[] {
  const lines: (string | undefined)[] = [];
  while (lines.length < cases.length) {
    const input = cases
      .slice(lines.length, lines.length + 2000)
      .map((documents) => JSON.stringify(documents))
      .join("\n");
    const { stdout, status, error } = spawnSync(tool("evaluator/bin/evaluator"), {
      input,
      encoding: "utf8",
      maxBuffer: Infinity,
    });
    if (status === null) throw error;
    lines.push(...stdout.split("\n").slice(0, -1), ...(status === 0 ? [] : [undefined]));
  }
  return lines;
}

/** Purlin may mask more than Pulumi, but never less. The keys of a secret map may show. */
function showsWhatTheyMask(ours, theirs): boolean {
  if (ours === "[secret]") return false;
  if (theirs === "[secret]") return JSON.stringify(ours).replace(/"\[secret\]"|"[^"]*":|[[\]{},]/g, "") !== "";
  return typeof ours === "object" && Object.keys(ours ?? {}).some((key) => showsWhatTheyMask(ours[key], theirs[key]));
}

test("both give the same values or both refuse, and what Pulumi keeps secret is secret", async () => {
  const cases = SEEDS.map(generateDocuments);
  const differences: string[] = [];
  let compared = 0;
  for (const [index, line] of openWithPulumi(cases).entries()) {
    if (line === undefined) continue;
    const theirs = parseJson(line) as Record<string, never>;
    const { value, diagnostics } = await open(cases[index]!);
    const errors = diagnostics.filter(isError).map(({ summary }) => summary);
    const differs = (what: string, ours: string, other: string) =>
      differences.push(
        `seed ${SEEDS[index]}: ${what}\n${Object.values(cases[index]!).join("---\n")}ours:   ${ours}\ntheirs: ${other}`,
      );
    if (theirs.error || errors.length > 0) {
      if (!theirs.error || errors.length === 0) differs("one refuses", errors.join("; "), theirs.error);
      continue;
    }
    compared++;
    const [shown, masked] = [toJson(toPlain(value!, true)), toJson(toPlain(value!, false))];
    if (shown !== toJson(theirs.shown)) differs("values", shown, toJson(theirs.shown));
    else if (showsWhatTheyMask(JSON.parse(masked), JSON.parse(line).masked))
      differs("secrets", masked, toJson(theirs.masked));
  }
  const shortest = differences.sort((a, b) => a.length - b.length).slice(0, 6);
  if (shortest.length > 0)
    throw new Error([`${differences.length} of ${cases.length} differ`, ...shortest].join("\n\n"));
  expect(compared).toBeGreaterThan(cases.length * 0.7);
}, 900_000);
