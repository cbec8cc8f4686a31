// Formats a preview as a comment on a pull request. Users' names and values stay inside code fences, so they are not
// markup.

/** GitHub refuses a comment of more than 65,536 characters. */
const MOST_CHARACTERS = 30_000;
/** A `diff` block is coloured by the first character of each line. */
const MARGINS: Readonly<Record<string, string>> = { "+": "+", "~": "!", "!": "!", "-": "-", "±": "-", "✗": "-" };

/** `lines` is the plain report: its heading, its steps, its summary, and what it deletes. */
export function toMarkdown(lines: readonly string[]): string {
  const found = lines.findLastIndex((line) => /^(\S+ )?Resources: /.test(line));
  const end = found < 0 ? lines.length : found;
  const title =
    lines[end]?.replace("Resources", "Preview").replace(/[^\p{L}\p{Emoji_Presentation}\d ,:]/gu, "") ??
    "The preview broke off";
  const steps = `<details open>\n<summary>Steps</summary>\n\n${fenced(lines.slice(0, end))}\n\n</details>`;
  return [`### ${title}`, fenced(lines.slice(end + 1)), steps].filter(Boolean).join("\n\n");
}

function fenced(lines: readonly string[]): string {
  const text = lines
    .map((line) =>
      line.replace(/^ ( *)([-+~!±✗]) /, (_, indent: string, mark: string) => `${MARGINS[mark]}${indent}${mark} `),
    )
    .join("\n")
    .replace(/^\n+|\n+$/g, "");
  if (text === "") return "";
  const kept =
    text.length > MOST_CHARACTERS
      ? `${text.slice(0, text.lastIndexOf("\n", MOST_CHARACTERS))}\n… and more, which \`purlin preview\` shows`
      : text;
  const fence = "`".repeat((kept.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}diff\n${kept}\n${fence}`;
}
