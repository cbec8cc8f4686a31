// Turns declarations into resources with URNs, for the program and for a generated snapshot alike.
import { createUrn, stackUrn, type Urn } from "@purlin/model";
import { type Declaration, KEYS } from "./case.js";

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
  /** Every URN that its aliases stand for. */
  aliases: Urn[];
  /** Those of them that the program gives as a name under a resource that it has declared. */
  aliasesByParent: { urn: Urn; name: string; parent: Placed }[];
  /** The inputs that say how its ID is made. */
  identity: Record<string, string>;
  links: Partial<Record<(typeof LINKS)[number], Placed>>;
}

/** For each key, the URNs that it has had, and under which parent. */
export type History = Map<string, Map<Urn, { name: string; parent: Urn | undefined }>>;

/** `history` gains the new URNs. */
export function layOut(program: Declaration[], history: History, nameShift = 0): Placed[] {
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
    // Two resources that overwrite one object would disagree on its owner.
    if (is.ids === "named") delete links.deletedWith;
    const past = history.get(type + key) ?? new Map();
    history.set(type + key, past.set(urn, { name, parent: links.parent?.urn }));
    const aliases = is.aliased && is.kind !== "read" ? [...past.keys()].filter((old) => old !== urn) : [];
    const aliasesByParent = (is.aliasesByParent ? aliases : []).flatMap((old) => {
      const was = past.get(old);
      const parent = [...placed.values()].find((other) => [other.urn, ...other.aliases].includes(was.parent));
      return parent ? { urn: old, name: was.name, parent } : [];
    });
    const identity: Placed["identity"] = is.kind === "custom" && is.ids !== "fresh" ? { ids: is.ids } : {};
    if (identity.ids === "named") identity.name = `n${(key + nameShift) % KEYS}`;
    placed.set(key, { key, is, urn, type, name, links, aliases, aliasesByParent, identity });
  }
  return [...placed.values()];
}

/** The same for all the URNs of one key. */
export function keyOf(urn: string): string {
  return /::r(\d)x?$/.exec(urn)?.[1] ?? urn;
}
