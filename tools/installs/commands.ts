import { readFileSync } from "node:fs";
import { join } from "node:path";
import { FOLDER, tool, VERSION } from "../../e2e/conformance/tools.js";
import { TOOLS } from "../../e2e/support/tool-paths.js";

export type Command = readonly [program: string, ...args: string[]];

export interface Install {
  /** By their paths in the tools' folder. They are written first. */
  readonly files?: Readonly<Record<string, string>>;
  readonly commands: readonly Command[];
}

export const at = (path: string): string => join(TOOLS, path);
export const read = (path: string): string => readFileSync(path, "utf8");

export function conda(prefix: string, ...packages: string[]): Command {
  return ["micromamba", "create", "--yes", "--quiet", "--prefix", at(prefix), "--channel", "conda-forge", ...packages];
}

export function npm(prefix: string, ...packages: string[]): Command {
  return ["npm", "install", "--no-audit", "--no-fund", "--prefix", at(prefix), ...packages];
}

export function virtualenv(prefix: string, ...packages: string[]): Command[] {
  return [
    ["python3", "-m", "venv", at(prefix)],
    [at(`${prefix}/bin/pip`), "install", "--quiet", ...packages],
  ];
}

/** Builds a program of ours around one of Pulumi's published Go modules, as `NAME/bin/NAME`. */
export function goProgram(name: string, module: "sdk" | "pkg", source: string): Install {
  return {
    files: {
      [`${FOLDER}/${name}/go.mod`]: `module ${name}\n\ngo 1.26.6\n\nrequire github.com/pulumi/pulumi/${module}/v3 v${VERSION}\n`,
      [`${FOLDER}/${name}/main.go`]: read(source),
    },
    commands: [["go", "-C", tool(name), "build", "-mod=mod", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/"]],
  };
}

/** What a file of this folder exports. Builds run each time. */
export interface Area {
  readonly INSTALLS?: Readonly<Record<string, Install>>;
  readonly BUILDS?: readonly Command[];
}
