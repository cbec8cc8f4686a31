import { type JsonObject, PurlinError } from "@purlin/model";

export interface RuntimeOptions {
  readonly typescript: boolean;
  readonly tsconfig: string | undefined;
  readonly nodeArgs: readonly string[];
}

/** `packagemanager` says how to install dependencies, which running a program never does. */
const KNOWN_OPTIONS = ["typescript", "tsconfig", "nodeargs", "packagemanager"];
const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs;

export function readOptions(options: JsonObject = {}): RuntimeOptions {
  const { typescript = true, tsconfig, nodeargs = "" } = options;
  const unknown = Object.keys(options).find((name) => !KNOWN_OPTIONS.includes(name));
  if (unknown) throw invalid(unknown, `is not one of ${KNOWN_OPTIONS.join(", ")}`);
  if (typeof typescript !== "boolean") throw invalid("typescript", "has to be true or false");
  if (tsconfig !== undefined && typeof tsconfig !== "string") throw invalid("tsconfig", "has to be a path");
  if (typeof nodeargs !== "string") throw invalid("nodeargs", "has to be a string");
  return { typescript, tsconfig, nodeArgs: splitWords(nodeargs) };
}

/** Quotes and backslashes work as in a shell. Nothing is expanded. */
function splitWords(line: string): string[] {
  if (line.replace(WORD, "").trim() !== "") throw invalid("nodeargs", "has a quote that is not closed");
  return (line.match(WORD) ?? []).map((word) =>
    word.replace(/\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs, (_, escaped?: string, double?: string, single?: string) => {
      return escaped ?? double?.replace(/\\(["\\])/g, "$1") ?? single ?? "";
    }),
  );
}

function invalid(option: string, problem: string): PurlinError {
  return new PurlinError("RUNTIME_OPTION_INVALID", `the runtime option "${option}" ${problem}`, {
    hint: "Correct it under `runtime.options` in the project file.",
  });
}
