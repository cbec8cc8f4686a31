// Turns declarations into resources with URNs, for the program and for a generated snapshot alike.
import { createUrn, stackUrn, type Urn } from "@purlin/model";
import type { Declaration } from "./case.js";

export const STACK = { organization: "organization", project: "p", stack: "s" };
export const ROOT = stackUrn(STACK.project, STACK.stack);
const TYPES = {
  custom: "sim:index:Thing",
  read: "sim:index:Thing",
  component: "my:index:Group",
  provider: "pulumi:providers:sim",
};
const LINKS = ["aFrom", "bFrom", "parent", "provider", "dependsOn", "deletedWith", "replaceWith"] as const;

export interface Placed {
  key: number;
  is: Declaration;
  urn: Urn;
  type: string;
  name: string;
  aliases: Urn[];
  links: Partial<Record<(typeof LINKS)[number], Placed>>;
}

/** `history` has the URNs that each key has had, and gains the new ones. */
export function layOut(program: Declaration[], history: Map<string, Set<Urn>>): Placed[] {
  const placed = new Map<number, Placed>();
  for (const [key, is] of [...program.entries()].sort(([, x], [, y]) => x.rank - y.rank)) {
    if (!is.present) continue;
    const links: Placed["links"] = Object.fromEntries(LINKS.map((link) => [link, placed.get(is[link])]));
    if (links.provider?.is.kind !== "provider" || is.kind === "provider" || is.kind === "component")
      delete links.provider;
    if (is.kind === "read")
      for (const link of ["aFrom", "bFrom", "deletedWith", "replaceWith"] as const) delete links[link];
    const [type, name] = [TYPES[is.kind], `r${key}${is.name ? "x" : ""}`];
    const urn = createUrn({ ...STACK, type, name, parent: links.parent?.urn });
    const past = history.get(type + key) ?? new Set();
    history.set(type + key, past.add(urn));
    placed.set(key, {
      key,
      is,
      urn,
      type,
      name,
      links,
      aliases: is.aliased && is.kind !== "read" ? [...past].filter((old) => old !== urn) : [],
    });
  }
  return [...placed.values()];
}
