// Go syntax that generated programs are built from.
import { withComments, type Fragment, printComments, indentCode, type Style } from "@purlin/codegen-core/program";
import type { NodeOf } from "@purlin/pcl";

export const STYLE: Style = { marker: "//", unit: "\t" };
export const LOOSEST = 0;
export const UNARY = 6;
export const ATOM = 7;
const MAX_INLINE_WIDTH = 60;

export function block(opening: string, ...statements: readonly string[]): string {
  return `${opening} {\n${indentCode(statements.filter(Boolean).join("\n"), STYLE.unit)}\n}`.replace("{\n\n}", "{\n}");
}

/** Prints a function literal that is called at once, so that statements can be used as an expression. */
export function immediateFunc(type: string, ...statements: readonly string[]): string {
  return `${block(`func() ${type}`, ...statements)}()`;
}

export interface Element extends Fragment {
  readonly key?: string;
}

export function composite(
  type: string,
  elements: readonly Element[],
  dangling: NodeOf<"resource">["dangling"] = [],
): string {
  const inline = elements.map(({ code }) => code).join(", ");
  const isMultiline = dangling.length > 0 || elements.some((it) => it.key || it.leading?.length || it.trailing?.length);
  if (!isMultiline && inline.length <= MAX_INLINE_WIDTH && !inline.includes("\n")) return `${type}{${inline}}`;
  // gofmt aligns the values within each run of single-line elements.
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
    return run.map((it) =>
      withComments({ ...it, code: `${it.key ? `${it.key}:`.padEnd(width) : ""}${it.code},` }, STYLE),
    );
  });
  return block(type, [...lines, ...printComments(dangling, STYLE)].join("\n")).replace(`${type} {`, () => `${type}{`);
}
