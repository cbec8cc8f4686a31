import { createRequire } from "node:module";
import { join } from "node:path";
import { compilerErrors, type Toolchain } from "@purlin/codegen-core/program";
import { STYLE } from "./file.js";

export const toolchain: Toolchain = {
  extension: ".ts",
  marker: STYLE.marker,
  async format(text) {
    const [{ format }, ...plugins] = await Promise.all([
      import("prettier/standalone"),
      import("prettier/plugins/babel"),
      import("prettier/plugins/estree"),
    ]);
    const layout = { printWidth: 120, tabWidth: STYLE.unit.length };
    return format(text, { parser: "babel-ts", plugins, embeddedLanguageFormatting: "off", ...layout });
  },
  check(job) {
    const args = [compilerIn(job.cwd), "--project", ".", "--noEmit", "--pretty", "false"];
    return compilerErrors(
      { ...job, label: "`tsc`", command: process.execPath, args },
      /^(?<path>\S.*?)\((?<line>\d+),\d+\): error (?<message>.*)/,
    );
  },
};

/** Returns the project's own compiler, which is the one that runs the program, or else ours. */
function compilerIn(directory: string): string {
  const resolveFrom = (base: string): string => createRequire(base).resolve("typescript/bin/tsc");
  try {
    return resolveFrom(join(directory, "package.json"));
  } catch {
    return resolveFrom(import.meta.url);
  }
}
