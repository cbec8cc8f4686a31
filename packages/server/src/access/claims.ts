// Rules on the claims of an OIDC token, in the language of Pulumi's authorization policies.
import { getOwn, isJsonObject, type Json, type JsonObject } from "@purlin/model";

/** Keys with dots between them. A key that has a dot is in double quotes. */
export const CLAIM_PATH: RegExp = /^(?:"[^"]+"|[^".]+)(?:\.(?:"[^"]+"|[^".]+))*$/;

export function claimAt(claims: JsonObject, path: string): Json | undefined {
  let claim: Json | undefined = claims;
  for (const [key, quoted] of path.matchAll(/"([^"]+)"|[^".]+/g))
    claim = isJsonObject(claim) ? getOwn(claim, quoted ?? key) : undefined;
  return claim;
}

/** True if the claim at `path` matches one of the patterns. Of a claim that is a list, one item has to match. */
export function hasClaim(claims: JsonObject, path: string, patterns: string | readonly string[]): boolean {
  const items: unknown[] = [claimAt(claims, path) as unknown].flat();
  const texts = items.filter((item) => ["string", "number", "boolean"].includes(typeof item)).map(String);
  return [patterns].flat().some((pattern) => texts.some((text) => matchesPattern(pattern, text)));
}

/**
 * `*` is any text, `?` one character or none, `.` any one character, and `\` makes the next character literal.
 * It follows all ways to match at once, because a regular expression could take exponential time.
 */
export function matchesPattern(pattern: string, text: string): boolean {
  const characters = Array.from(text);
  /** The lengths of the starts of `text` that the pattern matches so far, in ascending order. */
  let ends = [0];
  for (const [part, escaped] of pattern.matchAll(/\\(.)|./gsu)) {
    const [first] = ends;
    if (first === undefined) return false;
    if (part === "*") ends = Array.from({ length: characters.length + 1 - first }, (_, index) => first + index);
    else if (part === "?") ends = [...new Set(ends.flatMap((end) => (end < characters.length ? [end, end + 1] : end)))];
    else
      ends = ends
        .filter((end) => (part === "." ? end < characters.length : characters[end] === (escaped ?? part)))
        .map((end) => end + 1);
  }
  return ends.at(-1) === characters.length;
}
