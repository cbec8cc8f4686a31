import { optionReader } from "@purlin/language-kit";
import type { JsonObject } from "@purlin/model";

export const PACKAGE_MANAGERS = ["npm", "pnpm", "yarn", "bun"] as const;
export type PackageManager = (typeof PACKAGE_MANAGERS)[number];

export type Runtime = "nodejs" | "bun";

export interface RuntimeOptions {
  readonly typescript: boolean;
  readonly tsconfig: string | undefined;
  readonly nodeArgs: readonly string[];
  readonly packageManager: PackageManager | undefined;
  /** Whether an install leaves out `devDependencies`. */
  readonly production: boolean;
}

const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs;

export function readOptions(options: JsonObject = {}): RuntimeOptions {
  const read = optionReader(options, ["typescript", "tsconfig", "nodeargs", "packagemanager", "production"]);
  const nodeargs = read.text("nodeargs") ?? "";
  if (nodeargs.replace(WORD, "").trim() !== "") throw read.invalid("nodeargs", "has a quote that is not closed");
  const packageManager = read.choice("packagemanager", [...PACKAGE_MANAGERS, "auto"]);
  return {
    typescript: read.flag("typescript") ?? true,
    tsconfig: read.text("tsconfig"),
    nodeArgs: splitWords(nodeargs),
    packageManager: packageManager === "auto" ? undefined : packageManager,
    production: read.flag("production") ?? false,
  };
}

/** Names the options that are set and that Bun has no use for. Pulumi runs a project that has them. */
export function unusedByBun({ tsconfig, nodeArgs, packageManager = "bun" }: RuntimeOptions): string[] {
  const isSet = { tsconfig, nodeargs: nodeArgs.length > 0, packagemanager: packageManager !== "bun" };
  return Object.entries(isSet).flatMap(([name, value]) => (value ? [name] : []));
}

/** Quotes and backslashes work as in a shell. Nothing is expanded. */
function splitWords(line: string): string[] {
  return (line.match(WORD) ?? []).map((word) =>
    word.replace(/\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs, (_, escaped?: string, double?: string, single?: string) => {
      return escaped ?? double?.replace(/\\(["\\])/g, "$1") ?? single ?? "";
    }),
  );
}
