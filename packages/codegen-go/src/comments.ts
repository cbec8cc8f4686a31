// Writes doc comments in a form that gofmt does not reformat.
import { commentLines } from "@purlin/codegen-core";
import type { Documented } from "@purlin/schema";

const LIST_MARKER = /^\s*([-*+•]|\d+[.)])\s/;

export function comment(about: Partial<Documented>): string[] {
  const lines: string[] = [];
  const separate = (): unknown => lines.at(-1) && lines.push("");
  let code: string[] | undefined;
  function endCode(): void {
    const text = (code ?? []).join("\n").replace(/^\n+|\n+$/g, "");
    const isBlock = lines.length > 0 && /^\S/.test(text) && !LIST_MARKER.test(text);
    separate();
    for (const line of text.split("\n")) {
      if (line === "") separate();
      else lines.push(isBlock ? `\t${line}` : asText(line));
    }
    separate();
    code = undefined;
  }
  for (const line of commentLines(about, "go", "Deprecated:")) {
    if (line.trimStart().startsWith("```")) {
      if (code) endCode();
      else code = [];
    } else if (code) code.push(line.trimEnd());
    else if (line.trim() === "") separate();
    else lines.push(asText(line));
  }
  if (code) endCode();
  if (lines.at(-1) === "") lines.pop();
  return lines.map((line, index) => {
    if (line === "" || line.startsWith("\t")) return `//${line.replace(/^\t\s*(?=\+build)/, "$&\\")}`;
    // gofmt would turn a capitalized line between two blank lines into a heading, unless it ends with punctuation.
    const isAlone = lines[index - 1] === "" && lines[index + 1] === "";
    return `// ${line}${isAlone && /^\p{Lu}(.*[\p{L}\p{N}])?$/u.test(line) ? "." : ""}`;
  });
}

function asText(line: string): string {
  return line
    .trim()
    .replace(/^#+\s+/, "# ")
    .replace(/^\+build/, "\\$&")
    .replace(/^(\[.*?\]):/, "$1 :")
    .replace(/`{2,}/g, "`")
    .replaceAll("''", "”");
}
