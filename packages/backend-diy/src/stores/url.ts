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
