import { fileURLToPath } from "node:url";
import { parseExpression, SourceFile, type Value } from "@purlin/hcl";
import { contextIn, evaluateExpression } from "../src/index.js";

export const FIXTURES = fileURLToPath(new URL("fixtures", import.meta.url));

export function parse(text: string) {
  const { expression, diagnostics } = parseExpression(new SourceFile("", text));
  expect(diagnostics).toEqual([]);
  return expression;
}

export function run(text: string, variables: Record<string, Value> = {}) {
  return evaluateExpression(parse(text), new Map(Object.entries(variables)), contextIn(FIXTURES, "/home/user"));
}
