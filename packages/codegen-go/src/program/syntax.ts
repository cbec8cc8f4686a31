// The shapes of Go that programs are made of.
import { commented, type Piece, remarks, shift, type Style } from "@purlin/codegen-core/program";
import type { NodeOf } from "@purlin/pcl";

export const STYLE: Style = { marker: "//", unit: "\t" };
export const LOOSEST = 0;
export const UNARY = 6;
export const ATOM = 7;
const LONGEST_INLINE = 60;

export function block(opening: string, ...statements: readonly string[]): string {
  return `${opening} {\n${shift(statements.filter(Boolean).join("\n"), STYLE.unit)}\n}`.replace("{\n\n}", "{\n}");
}

/** Statements in the place of an expression. */
export function immediate(type: string, ...statements: readonly string[]): string {
  return `${block(`func() ${type}`, ...statements)}()`;
}

export interface Element extends Piece {
  readonly key?: string;
}

export function composite(
  type: string,
  elements: readonly Element[],
  dangling: NodeOf<"resource">["dangling"] = [],
): string {
  const inline = elements.map(({ code }) => code).join(", ");
  const isTall = dangling.length > 0 || elements.some((it) => it.key || it.leading?.length || it.trailing?.length);
  if (!isTall && inline.length <= LONGEST_INLINE && !inline.includes("\n")) return `${type}{${inline}}`;
  // gofmt lines up the values of each run of elements that take one line.
  const runs: Element[][] = [];
  let isOpen = false;
  for (const element of elements) {
    const isShort = !element.code.includes("\n");
    if (!isOpen || !isShort || element.leading?.length) runs.push([]);
    runs.at(-1)?.push(element);
    isOpen = isShort;
  }
  const lines = runs.flatMap((run) => {
    const width = run.reduce((most, { key = "" }) => Math.max(most, key.length + 2), 0);
    return run.map((it) => commented({ ...it, code: `${it.key ? `${it.key}:`.padEnd(width) : ""}${it.code},` }, STYLE));
  });
  return block(type, [...lines, ...remarks(dangling, STYLE)].join("\n")).replace(`${type} {`, () => `${type}{`);
}
