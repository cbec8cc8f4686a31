// Regular expressions, in RE2's syntax.
import type { Value } from "@purlin/hcl";
import type { RE2JS } from "re2js";
import { commonType } from "../convert.js";
import { fail, listOf } from "../values.js";
import { define, type Definition } from "./define.js";
import { re2 } from "./libraries.js";

interface Match {
  readonly start: number;
  readonly end: number;
  /** The whole match, and then each group. */
  readonly groups: readonly (string | null)[];
}

function compile(pattern: string): RE2JS {
  try {
    return re2().RE2JS.compile(pattern);
  } catch {
    return fail("the pattern is not valid");
  }
}

function* matchesOf(pattern: RE2JS, text: string): Generator<Match, undefined> {
  const matcher = pattern.matcher(text);
  let lastEnd = -1;
  while (matcher.find()) {
    const end = matcher.end();
    // As in Go, an empty match right after another match is skipped.
    if (end === lastEnd) continue;
    lastEnd = end;
    const groups = Array.from({ length: pattern.groupCount() + 1 }, (_, at) => matcher.group(at));
    yield { start: matcher.start(), end, groups };
  }
}

/** Returns the matched text, a list of the groups, or an object of the named groups. */
function resultOf(pattern: RE2JS, { groups }: Match): Value {
  const named = Object.entries(pattern.namedGroups());
  if (named.length === 0) return groups.length === 1 ? (groups[0] ?? "") : groups.slice(1);
  if (named.length < pattern.groupCount()) fail("either all groups have names, or none");
  return new Map(named.map(([name, at]) => [name, groups[at] ?? null]));
}

function replace(text: string, wanted: string, replacement: string): string {
  if (wanted === "") return ["", ...text, ""].join(replacement);
  if (!/^\/.*\/$/s.test(wanted)) return text.split(wanted).join(replacement);
  const pattern = compile(wanted.slice(1, -1));
  const named = new Map(Object.entries(pattern.namedGroups()));
  let result = "";
  let from = 0;
  for (const { start, end, groups } of matchesOf(pattern, text)) {
    const expanded = replacement.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (_, braced?: string, bare?: string) => {
      const name = braced ?? bare;
      return name === undefined ? "$" : (groups[named.get(name) ?? (/^(0|[1-9]\d*)$/.test(name) ? +name : -1)] ?? "");
    });
    result += text.slice(from, start) + expanded;
    from = end;
  }
  return result + text.slice(from);
}

export const PATTERNS: readonly Definition[] = [
  define("regex(pattern: string, text: string): any", (source: string, text: string) => {
    const pattern = compile(source);
    return resultOf(pattern, matchesOf(pattern, text).next().value ?? fail("the pattern does not match"));
  }),
  define("regexall(pattern: string, text: string): list(any)", (source: string, text: string) => {
    const pattern = compile(source);
    const results = [...matchesOf(pattern, text)].map((match) => resultOf(pattern, match));
    return listOf(results, commonType(results));
  }),
  define("replace(text: string, wanted: string, replacement: string): string", replace),
];
