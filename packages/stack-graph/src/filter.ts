// `--filter`, in the notation of Terragrunt.
import { getOwn, PurlinError } from "@purlin/model";
import picomatch from "picomatch";
import type { Graph } from "./graph.js";

export interface Candidate {
  /** `project/stack`. */
  readonly name: string;
  /** Of its project, from the folder that the command runs in. */
  readonly path: string;
  readonly tags: Readonly<Record<string, string>>;
  /** The git references since which it has changed, of those that the filters name. */
  readonly changedSince: ReadonlySet<string>;
}

export interface Term {
  readonly isNegated: boolean;
  readonly kind: "name" | "path" | "tag" | "changed";
  readonly pattern: string;
  readonly excludesItself: boolean;
  /** How many edges to follow, each way. */
  readonly dependencies: number;
  readonly dependents: number;
}

/** A stack has to match every term. */
export interface Filter {
  readonly text: string;
  readonly terms: readonly Term[];
}

const TERM = /^(!?)\s*(?:(\d*)(\.\.\.))?(\^?)(\[.*\]|.*?)(?:(\.\.\.)(\d*))?$/;

export function parseFilter(text: string): Filter {
  const refuse = (problem: string): never => {
    throw new PurlinError("USAGE", `--filter ${JSON.stringify(text)} ${problem}`);
  };
  const terms = text.split("|").map((written): Term => {
    // In `v2...`, the digits are part of the name, and in `2...db` they are a depth.
    const [, bang, before, leading, caret, body = "", trailing, after] =
      TERM.exec(written.trim().replace(/^(\d+\.\.\.\d*)$/, "name=$1")) ?? [];
    const depth = (dots?: string, digits?: string): number => (dots ? Number(digits || Infinity) : 0);
    const [kind, pattern] = readTarget(body) ?? refuse("has an attribute that is not name, path or tag");
    if (pattern === "") refuse("names nothing");
    if (kind === "changed" && /\.\.|^-/.test(pattern)) refuse("can compare a git reference only with HEAD");
    return {
      isNegated: bang === "!",
      kind,
      pattern,
      excludesItself: caret === "^",
      dependents: depth(leading, before),
      dependencies: depth(trailing, after),
    };
  });
  return { text, terms };
}

function readTarget(body: string): [Term["kind"], string] | undefined {
  const reference = /^\[(.*?)(?:\.\.\.HEAD)?\]$/.exec(body)?.[1];
  if (reference !== undefined) return ["changed", reference];
  const [, attribute, value = ""] = /^(\w+)=(.*)/.exec(body) ?? [];
  if (attribute === undefined) return [/^\.\.?(\/|$)/.test(body) ? "path" : "name", body];
  return attribute === "name" || attribute === "path" || attribute === "tag" ? [attribute, value] : undefined;
}

/** The filters unite, and those with only negated terms then take away. */
export function select(filters: readonly Filter[], candidates: readonly Candidate[], graph: Graph): Set<string> {
  const all = candidates.map(({ name }) => name);

  function namesOf(term: Term, { text }: Filter): Set<string> {
    const own = candidates.filter(matcherOf(term)).map(({ name }) => name);
    // It may be mistyped, and a negated one would then let a run reach what it was meant to spare.
    if (own.length === 0 && term.kind !== "changed")
      throw new PurlinError(
        "STACK_NOT_FOUND",
        `in --filter ${JSON.stringify(text)}, ${term.pattern} matches no stack`,
        {
          hint: "`purlin graph` lists the stacks.",
        },
      );
    const related = [...graph.reach(own, term.dependencies), ...graph.reversed.reach(own, term.dependents)];
    return new Set(term.excludesItself ? related.filter((name) => !own.includes(name)) : [...own, ...related]);
  }

  const results = filters.map((filter) => {
    const sets = filter.terms.map((term) => ({ term, names: namesOf(term, filter) }));
    const names = new Set(all.filter((name) => sets.every(({ term, names }) => names.has(name) !== term.isNegated)));
    return { names, takesAway: filter.terms.every(({ isNegated }) => isNegated) };
  });
  const adding = results.filter(({ takesAway }) => !takesAway);
  const isAdded = (name: string): boolean => adding.length === 0 || adding.some(({ names }) => names.has(name));
  return new Set(
    all.filter((name) => isAdded(name) && results.every(({ names, takesAway }) => !takesAway || names.has(name))),
  );
}

function matcherOf({ kind, pattern }: Term): (candidate: Candidate) => boolean {
  if (kind === "changed") return ({ changedSince }) => changedSince.has(pattern);
  if (kind === "tag") {
    const [, key = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(pattern) ?? [];
    return ({ tags }) => (value === undefined ? Object.hasOwn(tags, key) : getOwn(tags, key) === value);
  }
  const glob = kind === "path" ? pattern.replace(/^\.\/|\/$/g, "") || "." : pattern;
  const matches = picomatch(glob, { dot: true });
  if (kind === "path") return ({ path }) => matches(path) || path === glob || glob === "**";
  return ({ name }) => matches(name) || matches(name.split("/")[0] ?? "");
}
