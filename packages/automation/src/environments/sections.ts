// The top-level values that have an effect: config, variables and files.
import {
  assertNoErrors,
  type Diagnostic,
  isMap,
  membersOf,
  secretTextsIn,
  toGoString,
  type Value,
} from "@purlin/environments";

export interface Exports {
  /** Without those that `files` sets. */
  readonly variables: Readonly<Record<string, string>>;
  /** The contents of temporary files, by the variables that get their paths. */
  readonly files: Readonly<Record<string, string>>;
  readonly secretTexts: readonly string[];
}

export const EFFECTIVE_KEYS: readonly string[] = ["pulumiConfig", "environmentVariables", "files", "backendVariables"];

/** Returns the members of a top-level map. */
export function sectionOf(root: Value | undefined, key: string, problems: Diagnostic[]): ReadonlyMap<string, Value> {
  const section = membersOf(root).get(key);
  if (section && !isMap(section) && section.data !== null)
    problems.push({ range: section.origin, summary: `\`${key}\` has to be a map` });
  return membersOf(section);
}

/** Reads a map of variables. What no variable can hold is an error, where Pulumi leaves it out. */
export function textsOf(
  root: Value | undefined,
  key: string,
  problems: Diagnostic[],
  showSecrets = true,
): Record<string, string> {
  const entries = [...sectionOf(root, key, problems)].map(([name, value]) => {
    const report = (summary: string, detail?: string): void =>
      void problems.push({ range: value.origin, summary, detail });
    const text = toGoString(value, showSecrets);
    if (!/^[^=\0]+$/.test(name)) report("the name of a variable cannot be empty, or have = in it");
    else if (isMap(value) || Array.isArray(value.data))
      report(`${name} has to be a string, a number or a boolean`, "fn::toJSON makes a string of a list or a map.");
    else if (key !== "files" && text.includes("\0")) report(`${name} has a NUL character, which no variable can hold`);
    return [name, text] as const;
  });
  return Object.fromEntries(entries);
}

/** `problems` are those found so far, which are reported together with these. */
export function exportsOf(root: Value | undefined, problems: Diagnostic[] = [], showSecrets = true): Exports {
  const files = textsOf(root, "files", problems, showSecrets);
  const all = Object.entries(textsOf(root, "environmentVariables", problems, showSecrets));
  assertNoErrors(problems);
  const variables = Object.fromEntries(all.filter(([name]) => !Object.hasOwn(files, name)));
  const secretTexts = ["environmentVariables", "files"].flatMap((key) => secretTextsIn(membersOf(root).get(key)));
  return { variables, files, secretTexts };
}
