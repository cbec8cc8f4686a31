import type { Expression, ExpressionOf, Iteration } from "./ast.js";

type Print = (node: Expression) => string;

const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\" };

export function quote(text: string): string {
  return `"${escapeQuoted(escapeSequences(text))}"`;
}

export function printQuoted(parts: readonly Expression[], print: Print): string {
  return `"${printParts(parts, escapeQuoted, print, true)}"`;
}

/** Prints a heredoc, or returns undefined if a heredoc cannot hold exactly this text. */
export function printHeredoc(
  node: ExpressionOf<"string" | "template">,
  indent: string,
  print: Print,
): string | undefined {
  const parts = node.kind === "string" ? [node] : node.parts;
  let isSimple = true;
  const printOnOneLine: Print = (part) => {
    const printed = print(part);
    isSimple &&= !printed.includes("\n");
    return printed;
  };
  const text = printParts(parts, (plain) => plain, printOnOneLine, true);
  if (!isSimple || !text.endsWith("\n") || /[^\P{Cc}\n\t]/u.test(text)) return undefined;
  const lines = text.slice(0, -1).split("\n");
  const taken = new Set(lines.map((line) => line.trim()));
  let marker = "EOT";
  while (taken.has(marker)) marker += "_";
  if (!lines.some((line) => /^\S/.test(line))) return `<<${marker}\n${text}${marker}`;
  const indented = lines.map((line) => (line.trim() === "" ? line : `${indent}  ${line}`));
  return `<<-${marker}\n${indented.join("\n")}\n${indent}${marker}`;
}

export function printIteration({ keyName, valueName, collection }: Iteration, print: Print): string {
  return `for ${keyName ? `${keyName}, ` : ""}${valueName} in ${print(collection)}`;
}

function printParts(
  parts: readonly Expression[],
  escape: (text: string) => string,
  print: Print,
  isWhole = false,
): string {
  const inner = (nested: readonly Expression[]): string => printParts(nested, escape, print);
  const joined = joinText(parts);
  const printed = joined.map((part, index) => {
    if (typeof part === "string") {
      if (part === "") return isWhole && joined.length === 2 ? '${""}' : "";
      const text = escape(escapeSequences(part));
      // A trailing $ or % would escape the `${` or `%{` that follows it.
      const isLast = isWhole && index === joined.length - 1;
      return isLast || !/[$%]/.test(text.slice(-1)) ? text : quoteFinalSigils(text);
    }
    if (part.kind === "forDirective") return `%{ ${printIteration(part, print)} }${inner(part.parts)}%{ endfor }`;
    if (part.kind !== "ifDirective") return `\${${print(part)}}`;
    const otherwise = part.whenFalse.length > 0 ? `%{ else }${inner(part.whenFalse)}` : "";
    return `%{ if ${print(part.condition)} }${inner(part.whenTrue)}${otherwise}%{ endif }`;
  });
  return printed.join("");
}

function quoteFinalSigils(text: string): string {
  let start = text.length;
  while (/[$%]/.test(text.charAt(start - 1))) start--;
  return `${text.slice(0, start)}\${"${text.slice(start)}"}`;
}

function joinText(parts: readonly Expression[]): (string | Expression)[] {
  const joined: (string | Expression)[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (part.kind !== "string") joined.push(part);
    else if (typeof last === "string") joined[joined.length - 1] = last + part.value;
    else joined.push(part.value);
  }
  return joined;
}

function escapeSequences(text: string): string {
  return text.replace(/([$%])\{/g, "$1$1{");
}

function escapeQuoted(text: string): string {
  return text.replace(
    /["\\\p{Cc}\p{Zl}\p{Zp}\uFEFF]/gu,
    (character) => ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
