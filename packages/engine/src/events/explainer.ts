import {
  type Cause,
  containsUnknowns,
  getOwn,
  parseUrn,
  present,
  type ResourceState,
  type StepOp,
  type StepReason,
  tryParsePropertyPath,
  type Urn,
  type Why,
} from "@purlin/model";
import { type Step, subjectOf } from "./step.js";

/** A link, and how it leads to the next. */
interface Link extends Cause {
  readonly clause: string;
}

/** A longer chain keeps its two ends, so that what is said of each step stays bounded. */
const LONGEST_CHAIN = 6;
const SHOWN_PROPERTIES = 5;
const GAP = "…";
const PARTICIPLES: Readonly<Partial<Record<StepOp, string>>> = {
  create: "new",
  update: "updated",
  replace: "replaced",
};
const CLAUSES: Readonly<Partial<Record<StepReason["kind"], string>>> = {
  requested: "--replace names it",
  tainted: "it is tainted",
  trigger: "its replacementTrigger changed",
  "provider-changed": "its provider changed",
  "init-errors": "it did not become ready last time",
  "pending-delete": "an earlier replacement left it behind",
  "pending-replacement": "an earlier update deleted it",
  ownership: "it now stands for another object",
  removed: "the program no longer has it",
  recovered: "its create was cut off, and the object is there",
};
const RELATIONS = {
  dependency: "it depends on",
  "deleted-with": "it is deleted with",
  "replace-with": "it is replaced with",
};

/** Follows the reason of each step back through the steps before it. */
export class Explainer {
  readonly #chains = new Map<Urn, readonly Link[]>();

  explain(step: Step): Why | undefined {
    const state = subjectOf(step);
    const op = step.op.includes("replace") ? "replace" : step.op;
    const [link, origin] = this.#firstLink(step, state);
    const own = { urn: state.urn, op, clause: "", ...link, ...present({ source: sourceOf(state) }) };
    const chain = shortened([own, ...((origin && this.#chains.get(origin)) ?? [])]);
    if (op in PARTICIPLES) this.#chains.set(state.urn, chain);
    if (!link) return undefined;
    const text = chain.map(({ clause, op: done }, index) =>
      index === 0 ? clause : `, which is ${PARTICIPLES[done]}${clause && ` because ${clause}`}`,
    );
    return { text: text.join(""), chain: chain.map(({ clause, ...cause }) => cause) };
  }

  #firstLink({ reason, op }: Step, state: ResourceState): [link?: Pick<Link, "clause" | "property">, origin?: Urn] {
    if (!reason) return [];
    if (reason.kind === "shared-object") return [{ clause: `${nameOf(reason.urn)} stands for the same object` }];
    if (reason.kind === "owner-kept")
      return [{ clause: `it is deleted with ${nameOf(reason.urn)}, whose object stays` }];
    if (!("paths" in reason) && !("urn" in reason)) {
      const clause = CLAUSES[reason.kind];
      return clause && (reason.kind !== "removed" || op === "delete") ? [{ clause }] : [];
    }
    const properties =
      "paths" in reason
        ? reason.paths
        : reason.kind === "dependency"
          ? Object.keys(state.propertyDependencies ?? {})
          : [];
    for (const property of properties) {
      const key = String(tryParsePropertyPath(property)?.[0] ?? property);
      const acts = (urn: Urn): boolean => ("urn" in reason ? urn === reason.urn : this.#reaches(urn, state, key));
      const origin = getOwn(state.propertyDependencies, key)?.find(acts);
      if (origin) return [{ property, clause: `its \`${property}\` comes from ${nameOf(origin)}` }, origin];
    }
    if ("urn" in reason) return [{ clause: `${RELATIONS[reason.kind]} ${nameOf(reason.urn)}` }, reason.urn];
    const listed = properties.slice(0, SHOWN_PROPERTIES).map((property) => `\`${property}\``);
    const rest = properties.length > SHOWN_PROPERTIES ? ` and ${properties.length - SHOWN_PROPERTIES} more` : "";
    return [
      {
        ...present({ property: properties[0] }),
        clause: listed.length > 0 ? `${listed.join(", ")}${rest} changed` : "its provider sees a difference",
      },
    ];
  }

  /** An update may have left the output as it was. Only a value that is unknown shows that it has not. */
  #reaches(origin: Urn, { inputs }: ResourceState, key: string): boolean {
    const op = this.#chains.get(origin)?.[0]?.op;
    return op !== undefined && (op !== "update" || containsUnknowns(getOwn(inputs, key) ?? null));
  }
}

function shortened(chain: readonly Link[]): readonly Link[] {
  if (chain.length <= LONGEST_CHAIN) return chain;
  const head = chain.slice(0, LONGEST_CHAIN - 2);
  const tail = chain.slice(-2);
  return [
    ...head.map((link, index) =>
      index === head.length - 1 ? { ...link, clause: `${GAP} of ${nameOf(tail[0]?.urn ?? link.urn)}` } : link,
    ),
    ...tail,
  ];
}

function nameOf(urn: Urn): string {
  return `\`${parseUrn(urn).name}\``;
}

function sourceOf({ sourcePosition }: ResourceState): string | undefined {
  const [, path, line] = /^project:\/\/\/(.*)#(\d+)/.exec(sourcePosition ?? "") ?? [];
  return path && `${path}:${line}`;
}
