// Two thirds of an installed package's declarations are documentation, which has no effect on a check.
import { isOwnSource } from "./settings.js";

/** No error is ever reported in such a file, so its lines need not keep their numbers. */
export function isInstalledDeclaration(path: string): boolean {
  return !isOwnSource(path) && /\.d\.[cm]?ts$/.test(path);
}

/** Decodes UTF-8, and empties each doc comment that starts a line. That is far quicker than to have it scanned. */
export function withoutDocComments(bytes: Buffer): string {
  // One character for each byte: what is not ASCII is nearly always in a comment, and is slow to decode.
  const text = bytes.toString("latin1");
  const kept: string[] = [];
  let from = 0;
  for (let start = text.indexOf("/**"); start >= 0; start = text.indexOf("/**", Math.max(from, start + 1))) {
    const end = startsLine(text, start) ? text.indexOf("*/", start + 2) : -1;
    if (end <= start + 2) continue;
    // What is left still ends a comment that this one was inside of.
    kept.push(text.slice(from, start + 2));
    from = end;
  }
  const code = kept.join("") + text.slice(from);
  // In a literal of several lines, the same characters would be no comment.
  const mayHaveLongLiteral = /`|\\\r?\n/.test(code);
  return (mayHaveLongLiteral ? bytes : Buffer.from(code, "latin1")).toString();
}

function startsLine(text: string, at: number): boolean {
  let before = at - 1;
  while (text[before] === " " || text[before] === "\t") before--;
  return before < 0 || text[before] === "\n";
}
