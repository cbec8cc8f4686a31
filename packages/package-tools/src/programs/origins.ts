// Moves diagnostics from the PCL that a converter wrote, which the user never sees, to the source that it came from.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { getOwn } from "@purlin/model";
import type { Diagnostic } from "@purlin/protocol/pulumi/codegen/hcl";

/** A converter may write this file beside its PCL. It holds `Origins`. */
export const ORIGINS_FILE = ".purlin-origins.json";

/** For each PCL file, where each of its top-level items comes from. Null stands for an item that the converter added. */
type Origins = Readonly<Record<string, readonly ({ file: string; line: number; column: number } | null)[]>>;

export async function inSource(diagnostics: readonly Diagnostic[], directory: string): Promise<readonly Diagnostic[]> {
  const read = (path: string): Promise<string> => readFile(join(directory, path), "utf8").catch(() => "");
  const text = diagnostics.length > 0 ? await read(ORIGINS_FILE) : "";
  if (!text) return diagnostics;
  const origins = JSON.parse(text) as Origins;
  const { parseFile, SourceFile } = await import("@purlin/hcl");
  const starts = new Map<string, number[]>();
  for (const name of new Set(diagnostics.flatMap(({ subject }) => subject?.filename ?? []))) {
    const { items } = parseFile(new SourceFile(name, await read(name))).body;
    starts.set(
      name,
      items.map(({ range }) => range.start),
    );
  }
  return diagnostics.map((diagnostic) => {
    const { filename = "", start } = diagnostic.subject ?? {};
    const index = starts.get(filename)?.findLastIndex((offset) => offset <= Number(start?.byte)) ?? -1;
    const origin = getOwn(origins, filename)?.[index];
    if (!origin) return diagnostic;
    const position = { line: BigInt(origin.line), column: BigInt(origin.column), byte: 0n };
    // The detail is an excerpt of the PCL, which shows the part of the block that is meant.
    const detail = diagnostic.detail && `It was converted to:\n${diagnostic.detail}`;
    return { ...diagnostic, detail, subject: { filename: origin.file, start: position, end: position } };
  });
}
