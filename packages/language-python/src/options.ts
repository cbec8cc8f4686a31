import { optionReader } from "@purlin/language-kit";
import type { JsonObject } from "@purlin/model";

export const TOOLCHAINS = ["pip", "poetry", "uv"] as const;

export interface RuntimeOptions {
  readonly toolchain: (typeof TOOLCHAINS)[number] | undefined;
  /** Relative to the project's folder. */
  readonly virtualenv: string | undefined;
  readonly typechecker: "mypy" | "pyright" | undefined;
}

export function readOptions(options: JsonObject): RuntimeOptions {
  const read = optionReader(options, ["toolchain", "virtualenv", "typechecker"]);
  return {
    toolchain: read.choice("toolchain", TOOLCHAINS),
    virtualenv: read.text("virtualenv"),
    typechecker: read.choice("typechecker", ["mypy", "pyright"]),
  };
}
