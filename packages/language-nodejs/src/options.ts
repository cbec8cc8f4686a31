import { optionReader } from "@purlin/language-kit";
import type { JsonObject } from "@purlin/model";

export const PACKAGE_MANAGERS = ["npm", "pnpm", "yarn", "bun"] as const;
export type PackageManager = (typeof PACKAGE_MANAGERS)[number];

export interface RuntimeOptions {
  readonly typescript: boolean;
  readonly tsconfig: string | undefined;
  readonly nodeArgs: readonly string[];
  readonly packageManager: PackageManager | undefined;
}

const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs;

export function readOptions(options: JsonObject = {}): RuntimeOptions {
  const read = optionReader(options, ["typescript", "tsconfig", "nodeargs", "packagemanager"]);
  const nodeargs = read.text("nodeargs") ?? "";
  if (nodeargs.replace(WORD, "").trim() !== "") throw read.invalid("nodeargs", "has a quote that is not closed");
  const packageManager = read.choice("packagemanager", [...PACKAGE_MANAGERS, "auto"]);
  return {
    typescript: read.flag("typescript") ?? true,
    tsconfig: read.text("tsconfig"),
    nodeArgs: splitWords(nodeargs),
    packageManager: packageManager === "auto" ? undefined : packageManager,
  };
}

/** Quotes and backslashes work as in a shell. Nothing is expanded. */
function splitWords(line: string): string[] {
  return (line.match(WORD) ?? []).map((word) =>
    word.replace(/\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs, (_, escaped?: string, double?: string, single?: string) => {
      return escaped ?? double?.replace(/\\(["\\])/g, "$1") ?? single ?? "";
    }),
  );
}
