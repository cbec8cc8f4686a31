// Formats a preview as a comment on a pull request. Users' names and values stay inside code fences, so they are not
// markup.
import { outputCounts, outputLines } from "./outputs.js";
import type { Ending } from "./report.js";
import { EMOJI, type Style } from "./wording.js";

/** GitHub refuses a comment of more than 65,536 characters. There are three short parts, and the steps. */
const MOST_IN_A_PART = 10_000;
const MOST_IN_STEPS = 30_000;
/** A `diff` block is coloured by the first character of each line. */
const MARGINS: Readonly<Record<string, string>> = { "+": "+", "~": "!", "!": "!", "-": "-", "±": "-", "✗": "-" };

/** `steps` is the plain report up to its ending. */
export function toMarkdown(stack: string, steps: readonly string[], ending: Ending, style: Style): string {
  const { result, counts, errors, notes } = ending;
  const outputs = ending.outputs.filter(({ kind }) => kind !== "same");
  const verdict =
    result === "succeeded"
      ? `: ${[counts || "no changes", outputCounts(outputs)].filter(Boolean).join(", ")}`
      : ` ${result === "canceled" ? "was cancelled" : "failed"}`;
  const title = `### ${style.emoji ? EMOJI[result] : ""}Preview of ${stackCode(stack)}`;
  const parts = [errors, notes, outputLines(outputs, style.paint, style.showFullOutput === true)];
  return [
    title + verdict.replace(/[^\p{L}\d ,:]/gu, ""),
    ...parts.map((lines) => fenced(lines, MOST_IN_A_PART)),
    `<details open>\n<summary>${result === "succeeded" ? "Steps" : "Steps until then"}</summary>`,
    fenced(steps, MOST_IN_STEPS),
    "</details>",
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function stackCode(name: string): string {
  return `\`${name.replace(/[^\w./-]/g, "?")}\``;
}

export function fenced(lines: readonly string[], mostCharacters: number): string {
  const text = lines
    .join("\n")
    .replace(/^ ( *)([-+~!±✗]) /gm, (_, indent: string, mark: string) => `${MARGINS[mark]}${indent}${mark} `)
    // The fence has to be longer than any run in the text.
    .replace(/`{21,}/g, `${"`".repeat(20)}…`)
    .replace(/^\n+|\n+$/g, "");
  if (text === "") return "";
  const kept =
    text.length > mostCharacters
      ? `${text.slice(0, mostCharacters).replace(/\n.{0,200}$/, "")}\n… and more, which \`purlin preview\` shows`
      : text;
  const fence = "`".repeat((kept.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}diff\n${kept}\n${fence}`;
}
