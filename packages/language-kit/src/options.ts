import { getOwn, type JsonObject, PurlinError } from "@purlin/model";

export interface OptionReader {
  text(name: string): string | undefined;
  flag(name: string): boolean | undefined;
  choice<const T extends string>(name: string, choices: readonly T[]): T | undefined;
  invalid(name: string, problem: string): PurlinError;
}

/** Reads `runtime.options`. One that is not `known` is refused, since to ignore it would run something else. */
export function optionReader(options: JsonObject, known: readonly string[]): OptionReader {
  const invalid = (name: string, problem: string): PurlinError =>
    new PurlinError("RUNTIME_OPTION_INVALID", `the runtime option "${name}" ${problem}`, {
      hint: "Correct it under `runtime.options` in the project file.",
    });
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw invalid(unknown, `is not one of ${known.join(", ")}`);
  function text(name: string): string | undefined {
    const value = getOwn(options, name) ?? "";
    if (typeof value !== "string") throw invalid(name, "has to be a string");
    return value || undefined;
  }
  return {
    invalid,
    text,
    flag(name) {
      const value = getOwn(options, name) ?? undefined;
      if (value === undefined || typeof value === "boolean") return value;
      throw invalid(name, "has to be true or false");
    },
    choice(name, choices) {
      const value = text(name);
      const choice = choices.find((candidate) => candidate === value);
      if (value === choice) return choice;
      throw invalid(name, `has to be one of ${choices.join(", ")}`);
    },
  };
}
