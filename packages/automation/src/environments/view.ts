// An evaluated environment, or one value of it, in the formats that commands print.
import {
  ANONYMOUS,
  toGoString,
  toGoYaml,
  toJson,
  toPlain,
  type Value,
  valueAt,
  valueToWire,
} from "@purlin/environments";
import { type Json, parsePropertyPath, PurlinError } from "@purlin/model";
import { exportsOf } from "./sections.js";

export type EnvironmentFormat = "json" | "yaml" | "string" | "detailed" | "dotenv" | "shell";

export interface EnvironmentView {
  /** An integer beyond 2^53 is rounded here, and exact in `format`. */
  readonly value: Json;
  /** Where it is defined, as `file:line:column`, and then where the values are that it overrides. */
  readonly sources: readonly string[];
  /** `dotenv` and `shell` have the `environmentVariables` of a whole environment. */
  format(format: EnvironmentFormat): string;
}

export function viewOf(
  root: Value | undefined,
  name: string,
  path: string | undefined,
  showSecrets: boolean,
): EnvironmentView {
  const value = valueAt(root, path === undefined ? [] : parsePropertyPath(path));
  if (!value) {
    throw new PurlinError("CONFIG_KEY_NOT_FOUND", `${name} has no value at ${path}`, {
      hint: `\`purlin env get ${name}\` shows all that it has.`,
    });
  }
  const plain = toPlain(value, showSecrets);
  const lines = (print: (name: string, text: string) => string): string => {
    if (path !== undefined) throw new PurlinError("USAGE", "dotenv and shell are formats of a whole environment");
    return variablesOf(value, showSecrets)
      .map(([variable, text]) => print(variable, text))
      .join("\n");
  };
  const formats: Readonly<Record<EnvironmentFormat, () => string>> = {
    json: () => toJson(plain, "  "),
    yaml: () => toGoYaml(plain).replace(/\n$/, ""),
    string: () => toGoString(value, showSecrets).replace(/\n$/, ""),
    detailed: () => toJson(valueToWire(value, showSecrets), "  "),
    shell: () => lines((variable, text) => `export ${variable}='${text.replaceAll("'", `'\\''`)}'`),
    dotenv: () => lines((variable, text) => `${variable}=${dotenvText(text)}`),
  };
  return {
    value: JSON.parse(toJson(plain)) as Json,
    sources: [value.origin, ...value.overrode].map(
      ({ environment, file, begin }) =>
        `${file ?? (environment === ANONYMOUS ? name : environment)}:${begin.line}:${begin.column}`,
    ),
    format: (format) => formats[format](),
  };
}

function variablesOf(root: Value, showSecrets: boolean): [string, string][] {
  const { variables, files } = exportsOf(root, [], showSecrets);
  const hint = "Use `purlin env run`.";
  if (Object.keys(files).length > 0)
    throw new PurlinError("USAGE", "the environment has `files`, which would be left on the disk", { hint });
  const entries = Object.entries(variables).sort(([a], [b]) => (a < b ? -1 : 1));
  const odd = entries.find(([name]) => !/^[A-Za-z_]\w*$/.test(name));
  if (odd) throw new PurlinError("USAGE", `a shell cannot have a variable named ${JSON.stringify(odd[0])}`, { hint });
  return entries;
}

/** Readers of dotenv files expand `$` in double quotes, and some of them do not undo escapes in single quotes. */
function dotenvText(text: string): string {
  if (/[$`"\\]/.test(text) && !/['\r\n]/.test(text)) return `'${text}'`;
  return `"${text
    .replace(/[$`"\\]/g, "\\$&")
    .replaceAll("\n", "\\n")
    .replaceAll("\r", "\\r")}"`;
}
