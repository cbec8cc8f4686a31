import { expect } from "@jest/globals";
import { formatDiagnostics, parseFile, printBody, SourceFile } from "../src/index.js";

export const parse = (text: string) => parseFile(new SourceFile("main.hcl", text));

/** Without ranges, and without what only guides the layout. */
export const shape = (node: unknown) =>
  JSON.stringify(node, (key, value) => (/^(range|\w+Range|isHeredoc)$/.test(key) ? undefined : sorted(value)));

const sorted = (value: unknown) =>
  value && typeof value === "object" && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(byKey))
    : value;
const byKey = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);

export function expectRoundTrip(text: string) {
  const first = parse(text);
  expect(formatDiagnostics(first.diagnostics)).toBe("");
  const printed = printBody(first.body);
  const second = parse(printed);
  expect(formatDiagnostics(second.diagnostics)).toBe("");
  expect(shape(second.body)).toBe(shape(first.body));
  return printed;
}
