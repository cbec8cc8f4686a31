// Prints Go syntax in gofmt's format.
import { block, indent, type Lines, quote } from "@purlin/codegen-core";

export const KEYWORDS: readonly string[] = [
  ..."break case chan const continue default defer else fallthrough for func go goto if import interface".split(" "),
  ..."map package range return select struct switch type var".split(" "),
];

export const PREDECLARED: readonly string[] = [
  ..."any append bool byte cap clear close comparable complex complex64 complex128 copy delete error false".split(" "),
  ..."float32 float64 imag init int int8 int16 int32 int64 iota len main make max min new nil panic print".split(" "),
  ..."println real recover rune string true uint uint8 uint16 uint32 uint64 uintptr _".split(" "),
];

export function braces(opening: string, ...body: readonly Lines[]): string[] {
  const lines = indent(body, "").flatMap((line) => line.split("\n"));
  return block(`${opening} {`, lines, "}", "\t");
}

/** Prints a function literal. gofmt keeps one on a single line up to about 100 characters. */
export function lambda(parameters: string, type: string, result: string): string {
  const opening = `func(${parameters}) ${type}`;
  const body = `return ${result}`;
  return opening.length + body.length > 90 ? `${opening} {\n\t${body}\n}` : `${opening} { ${body} }`;
}

export function struct(name: string, ...body: readonly Lines[]): string[] {
  const lines = braces(`type ${name} struct`, body);
  return lines.length > 1 ? lines : [`type ${name} struct{}`];
}

export function lowerFirst(name: string): string {
  return name.charAt(0).toLowerCase() + name.slice(1);
}

export function tag(wireName: string): string {
  const text = `pulumi:${quote(wireName)}`;
  return text.includes("`") ? quote(text) : `\`${text}\``;
}

export interface Row {
  readonly comment: readonly string[];
  readonly cells: readonly string[];
}

/** Aligns rows in columns as gofmt does: a comment starts a new group with its own widths. */
export function aligned(rows: readonly Row[]): string[] {
  const runs: Row[][] = [];
  for (const row of rows) {
    if (runs.length === 0 || row.comment.length > 0) runs.push([]);
    runs.at(-1)?.push(row);
  }
  return runs.flatMap((run) => {
    const widths: number[] = [];
    for (const { cells } of run)
      cells.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, [...cell].length)));
    const pad = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - [...cell].length);
    return run.flatMap(({ comment, cells }) => [...comment, cells.map(pad).join(" ").trimEnd()]);
  });
}

/** Prints the imports, with the standard library first. An alias is written only if it differs from the path's end. */
export function importBlock(imports: readonly (readonly [path: string, alias: string])[]): Lines {
  const [standard = [], others = []] = [false, true].map((hasHost) =>
    imports
      .filter(([path]) => /^[^/]*\./.test(path) === hasHost)
      .map(([path, alias]) =>
        `/${path}`.endsWith(`/${alias}`) && !/^v\d+$/.test(alias) ? quote(path) : `${alias} ${quote(path)}`,
      ),
  );
  const gap = standard.length > 0 && others.length > 0 && "";
  return imports.length > 0 && block("import (", [standard, gap, others], ")", "\t");
}
