// Go syntax that generated programs are built from.
import { withComments, type Fragment, printComments, indentCode, type Style } from "@purlin/codegen-core/program";
import type { NodeOf } from "@purlin/pcl";

export const STYLE: Style = { marker: "//", unit: "\t" };
export const LOOSEST = 0;
export const UNARY = 6;
export const ATOM = 7;
const MAX_INLINE_WIDTH = 60;
const MAX_CALL_WIDTH = 100;

export function block(opening: string, ...statements: readonly string[]): string {
  return `${opening} {\n${indentCode(statements.filter(Boolean).join("\n"), STYLE.unit)}\n}`.replace("{\n\n}", "{\n}");
}

/** Prints a function literal that is called at once, so that statements can be used as an expression. */
export function immediateFunc(type: string, ...statements: readonly string[]): string {
  return `${block(`func() ${type}`, ...statements)}()`;
}

/** Prints a call. If that would make one of its lines too long, each argument gets a line of its own. */
export function callOf(callee: string, args: readonly string[]): string {
  const inline = `${callee}(${args.join(", ")})`;
  const longest = (code: string): number => code.split("\n").reduce((most, line) => Math.max(most, line.length), 0);
  const limit = args.reduce((most, argument) => Math.max(most, longest(argument)), MAX_CALL_WIDTH);
  if (args.length < 2 || longest(inline) <= limit) return inline;
  return `${callee}(\n${indentCode(args.map((argument) => `${argument},`).join("\n"), STYLE.unit)}\n)`;
}

/** Whether gofmt ends the alignment before a key, because its length is far from that of the keys in the run. */
function standsOut({ key = "" }: Element, run: readonly Element[]): boolean {
  const sizes = run.map((each) => Buffer.byteLength(each.key ?? ""));
  const size = Buffer.byteLength(key);
  if (Math.max(size, sizes.at(-1) ?? 0) <= 40) return false;
  const ratio = size / Math.exp(sizes.reduce((sum, each) => sum + Math.log(each), 0) / sizes.length);
  return ratio <= 0.4 || ratio >= 2.5;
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
    if (!isOpen || !isShort || element.leading?.length || standsOut(element, runs.at(-1) ?? [])) runs.push([]);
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
