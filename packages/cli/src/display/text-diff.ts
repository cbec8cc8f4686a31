import { structuredPatch } from "diff";

const CONTEXT_LINES = 2;
/** Past this many changed lines, the time to find the shortest diff would show. */
const MOST_EDITS = 2000;

/** Lines that start with `+`, `-` or a space. Undefined for texts that are better shown whole. */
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

/** One value on each line, as it was written: parsing and printing it again would round large numbers. */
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
