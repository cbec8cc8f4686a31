import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Diagnostic, Workspace } from "@astral-sh/ruff-wasm-nodejs";
import type { CompileError, Toolchain } from "@purlin/codegen-core/program";
import { STYLE } from "./file.js";

const SETTINGS = {
  "line-length": 120,
  "target-version": "py39",
  // Syntax errors are always reported. This rule adds undefined names.
  lint: { select: ["F821"] },
};

async function withRuff<T>(work: (ruff: Workspace) => T): Promise<T> {
  const { PositionEncoding, Workspace } = await import("@astral-sh/ruff-wasm-nodejs");
  const ruff = new Workspace(SETTINGS, PositionEncoding.Utf16);
  try {
    return work(ruff);
  } finally {
    ruff.free();
  }
}

export const toolchain: Toolchain = {
  extension: ".py",
  marker: STYLE.marker,
  format: (text) => withRuff((ruff) => ruff.format(text)),
  async check({ cwd }) {
    const errors: CompileError[] = [];
    // Other files in the folder, such as the source of a cloud function, are not part of the program.
    const paths = new Set(["__main__.py"]);
    for (const path of paths) {
      const text = await readFile(join(cwd, path), "utf8");
      for (const [, module] of text.matchAll(/^from (\w+) import /gm)) paths.add(`${module}.py`);
      for (const { message, start_location: start } of await withRuff((ruff) => ruff.check(text) as Diagnostic[]))
        errors.push({ path, line: start.row, message });
    }
    return errors;
  },
};
