// Strings with `${…}` in them.
import type { Range, Report } from "../values/diagnostics.js";
import type { Expression, Reference, Step } from "./expression.js";

const STEP = /\.?([^.[}\s]+)|\[(?:([-+]?\d+)|"((?:\\"|\\(?!")|[^"\\])+)")\]/y;
const UNQUOTED_KEY = /\[[^"[\]]*\]/y;
const SPELLING = 'Write a reference like ${a.b[0]["c.d"]}, and $$ for a dollar sign.';

/** `rangeOf` gives the range of a part of the text. */
export function parseTemplate(
  text: string,
  range: Range,
  rangeOf: (from: number, to: number) => Range,
  report: Report,
): Expression {
  if (!text.includes("$")) return { kind: "literal", range, data: text };
  const parts: (string | Reference)[] = [];
  const marker = /\$[${]/g;
  let done = 0;
  for (let found; (found = marker.exec(text)); marker.lastIndex = done) {
    const isEscape = found[0] === "$$";
    parts.push(text.slice(done, found.index + Number(isEscape)));
    done = marker.lastIndex;
    if (isEscape) continue;
    const steps: Step[] = [];
    for (let step; (STEP.lastIndex = done), (step = STEP.exec(text)); done = STEP.lastIndex) {
      const [, name, index, quoted = ""] = step;
      const key = name ?? (index === undefined ? quoted.replaceAll('\\"', '"') : Number(index));
      steps.push({ key, range: rangeOf(done, STEP.lastIndex) });
    }
    if (text[done] !== "}" || steps.length === 0) {
      UNQUOTED_KEY.lastIndex = done;
      if (UNQUOTED_KEY.test(text))
        report(rangeOf(done + 1, UNQUOTED_KEY.lastIndex), "an index is a number, or a key in quotes", SPELLING);
      else report(rangeOf(done, done), "this reference is malformed, or is not closed", SPELLING);
      return { kind: "invalid", range };
    }
    parts.push(steps);
    done++;
  }
  const filled = [...parts, text.slice(done)].filter((part) => part !== "");
  const [first] = filled;
  if (filled.length === 1 && typeof first === "object") return { kind: "reference", range, steps: first };
  if (filled.every((part) => typeof part === "string")) return { kind: "literal", range, data: filled.join("") };
  return { kind: "template", range, parts: filled };
}
