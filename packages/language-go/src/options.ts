import { optionReader } from "@purlin/language-kit";
import type { JsonObject } from "@purlin/model";

export interface RuntimeOptions {
  /** A program that is built already. */
  readonly binary: string | undefined;
  /** Where to leave the program that is built. */
  readonly buildTarget: string | undefined;
}

export function readOptions(options: JsonObject): RuntimeOptions {
  const read = optionReader(options, ["binary", "buildTarget"]);
  const binary = read.text("binary");
  const buildTarget = read.text("buildTarget");
  if (binary && buildTarget) throw read.invalid("binary", 'cannot be set together with "buildTarget"');
  return { binary, buildTarget };
}
