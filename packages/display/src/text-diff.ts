import { structuredPatch } from "diff/lib/patch/create.js";

const CONTEXT_LINES = 2;
/** With more changed lines than this, finding the shortest diff is noticeably slow. */
const MOST_EDITS = 2000;

/** Returns a diff whose lines start with `+`, `-` or a space, or undefined if the texts are better shown whole. */
export function diffTexts(before: string, after: string): { format: "JSON" | "text"; lines: string[] } | undefined {
  const oldJson = laidOut(before);
  const newJson = laidOut(after);
  const isJson = oldJson !== undefined && newJson !== undefined && oldJson !== newJson;
  if (!isJson && !`${before}${after}`.includes("\n")) return undefined;
  const [from, to] = isJson ? [`${oldJson}\n`, `${newJson}\n`] : [before, after];
  const patch = structuredPatch("", "", from, to, "", "", { context: CONTEXT_LINES, maxEditLength: MOST_EDITS });
  return (
    patch && {
      format: isJson ? "JSON" : "text",
      lines: patch.hunks.flatMap(({ lines }, index) => (index > 0 ? ["  …", ...lines] : lines)),
    }
  );
}

/** Indents JSON text, one value on each line. Parsing and printing it again would round large numbers. */
function laidOut(text: string): string | undefined {
  try {
    if (!/^\s*[[{]/.test(text)) return undefined;
    JSON.parse(text);
  } catch {
    return undefined;
  }
  let depth = 0;
  const newLine = (): string => `\n${"  ".repeat(Math.min(depth, 20))}`;
  return text.replace(/"(?:[^"\\]+|\\.)*"|\[\s*\]|\{\s*\}|[[\]{},:]|\s+/g, (token) => {
    if (token === "[" || token === "{") return (depth++, token + newLine());
    if (token === "]" || token === "}") return (depth--, newLine() + token);
    return token === ","
      ? token + newLine()
      : token === ":"
        ? ": "
        : token.startsWith('"')
          ? token
          : token.replace(/\s/g, "");
  });
}
