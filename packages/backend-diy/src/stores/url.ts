import { PurlinError } from "@purlin/model";

export function invalidUrl(problem: string): PurlinError {
  return new PurlinError("BACKEND_URL_INVALID", problem, {
    hint: "docs/state.md lists the URLs and their parameters.",
  });
}

/** A parameter that nothing reads could send state to the wrong place, so it is refused. */
export function readParameters<Name extends string>(url: URL, names: readonly Name[]): Partial<Record<Name, string>> {
  const unknown = [...url.searchParams.keys()].find((name) => !names.includes(name as Name));
  if (unknown !== undefined)
    throw invalidUrl(
      `a ${url.protocol}// backend has no parameter "${unknown}" (it has ${names.join(", ") || "none"})`,
    );
  return Object.fromEntries(url.searchParams) as Partial<Record<Name, string>>;
}

export function isTrue(value: string | undefined): boolean {
  return /^(1|t|true)$/i.test(value ?? "");
}

/** Undefined if the URL does not set it. A misspelt value is refused, since it could send state to the wrong place. */
export function readSwitch(parameters: Partial<Record<string, string>>, name: string): boolean | undefined {
  const value = parameters[name];
  if (!value) return undefined;
  if (/^(0|1|t|f|true|false)$/i.test(value)) return isTrue(value);
  throw invalidUrl(`${name} has to be true or false, not "${value}"`);
}

/** Returns the choice that the value names, in any case. */
export function readChoice<Choice extends string>(
  name: string,
  value: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((each) => each.toLowerCase() === value?.toLowerCase());
  if (value && !choice) throw invalidUrl(`${name} has to be one of ${choices.join(", ")}, not "${value}"`);
  return choice;
}

/** The path of a bucket's URL, as the start of every key. */
export function keyPrefix(url: URL, extra = ""): string {
  const path = decodeURIComponent(url.pathname).split("/").filter(Boolean);
  return extra + path.map((part) => `${part}/`).join("");
}

/** The HTTP status of a failure, wherever an SDK puts it. */
export function statusOf(error: unknown): number | undefined {
  const { $metadata, statusCode, code } = (error ?? {}) as {
    $metadata?: { httpStatusCode?: number };
    statusCode?: number;
    code?: unknown;
  };
  return $metadata?.httpStatusCode ?? statusCode ?? (typeof code === "number" ? code : undefined);
}
