import {
  containsUnknowns,
  getOwn,
  isPropertyMap,
  parseUrn,
  type PlannedOutputs,
  present,
  type ResourceState,
  STACK_REFERENCE_TYPE,
  type StepOp,
  type StepReason,
  tryParsePropertyPath,
  unwrapSecret,
  type Urn,
  type Why,
  type WordedCause as Link,
} from "@purlin/model";
import { type Step, subjectOf } from "./step.js";
import { indexSources, type ValueChange } from "./value-sources.js";

/** A value that changes, and the steps that lead to that. */
interface Source extends ValueChange {
  readonly chain: readonly Link[];
}

/** An output of another stack that changes. */
interface UpstreamOutput extends Source {
  readonly description: string;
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
  /** The last step of each resource that is updated or replaced. */
  readonly #changed = new Map<Urn, Step>();
  /** By the name that the program has for the stack. */
  readonly #upstreams = new Map<string, { readonly label: string; readonly causes: PlannedOutputs["causes"] }>();
  /** By the URN of their stack reference. */
  readonly #upstreamOutputs = new Map<Urn, readonly UpstreamOutput[]>();

  noteUpstream(name: string, label: string, causes: PlannedOutputs["causes"]): void {
    this.#upstreams.set(name, { label, causes });
  }

  /** Returns the function that finds the steps which make one of the stack's outputs change. */
  causesOfOutputs(): (change: ValueChange) => readonly Link[] {
    const valuesAt = (key: "id" | "outputs"): Source[] =>
      [...this.#changed].map(([urn, step]) => ({
        before: step.old?.[key] ?? null,
        after: step.new?.[key] ?? null,
        chain: (this.#chains.get(urn) ?? []).map((link) => withProject(link, urn)),
      }));
    // Resources often repeat their inputs as outputs, so those count last.
    const find = indexSources([
      ...valuesAt("id"),
      ...[...this.#upstreamOutputs.values()].flat(),
      ...valuesAt("outputs"),
    ]);
    return (change) => find(change)?.chain ?? [];
  }

  explain(step: Step): Why | undefined {
    const state = subjectOf(step);
    if (state.type === STACK_REFERENCE_TYPE) this.#noteReference(step);
    const op = step.op.includes("replace") ? "replace" : step.op;
    const [link, earlier = []] = this.#firstLink(step, state);
    const own = { urn: state.urn, op, clause: "", ...link, ...present({ source: sourceOf(state) }) };
    const chain = shortened([own, ...earlier]);
    // The deletion at the end of a replacement has no reason of its own.
    if (op in PARTICIPLES && (step.new || step.early)) this.#chains.set(state.urn, chain);
    if (step.op === "update" || step.op === "replace") this.#changed.set(state.urn, step);
    if (!link) return undefined;
    const text = chain.map(({ clause, op: done }, index) =>
      index === 0 ? clause : `, which is ${PARTICIPLES[done]}${clause && ` because ${clause}`}`,
    );
    return { text: text.join(""), chain: chain.map(({ clause, ...cause }) => cause) };
  }

  #noteReference({ old, new: next }: Step): void {
    const name = unwrapSecret(next?.inputs?.name);
    const upstream = typeof name === "string" ? this.#upstreams.get(name) : undefined;
    if (!next || !upstream) return;
    const [olds, news] = [old, next].map((state) => unwrapSecret(state?.outputs?.outputs ?? null));
    const outputs = Object.entries(upstream.causes).map(([key, chain]) => ({
      before: (olds && isPropertyMap(olds) ? getOwn(olds, key) : null) ?? null,
      after: (news && isPropertyMap(news) ? getOwn(news, key) : null) ?? null,
      chain,
      description: chain[0]
        ? `${stackOf(chain[0].urn)}'s ${nameOf(chain[0].urn)}`
        : `the output \`${key}\` of ${upstream.label}`,
    }));
    this.#upstreamOutputs.set(next.urn, outputs);
  }

  /** An input that is unknown has to come from an output that changes, so with only one of those, it is that. */
  #upstreamOutputOf({ old }: Step, state: ResourceState, key: string): UpstreamOutput | undefined {
    const outputs =
      getOwn(state.propertyDependencies, key)?.flatMap((urn) => this.#upstreamOutputs.get(urn) ?? []) ?? [];
    if (outputs.length === 0) return undefined;
    const [before = null, after = null] = [getOwn(old?.inputs, key), getOwn(state.inputs, key)];
    const unknown = containsUnknowns(after) ? outputs.filter((output) => containsUnknowns(output.after)) : [];
    return indexSources(outputs)({ before, after }) ?? (unknown.length === 1 ? unknown[0] : undefined);
  }

  #firstLink(
    step: Step,
    state: ResourceState,
  ): [link?: Pick<Link, "clause" | "property">, earlier?: readonly Link[] | undefined] {
    const { reason, op } = step;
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
      if (origin)
        return [{ property, clause: `its \`${property}\` comes from ${nameOf(origin)}` }, this.#chains.get(origin)];
      const output = "urn" in reason ? undefined : this.#upstreamOutputOf(step, state, key);
      if (output) return [{ property, clause: `its \`${property}\` comes from ${output.description}` }, output.chain];
    }
    if ("urn" in reason)
      return [{ clause: `${RELATIONS[reason.kind]} ${nameOf(reason.urn)}` }, this.#chains.get(reason.urn)];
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

function stackOf(urn: Urn): string {
  const { project, stack } = parseUrn(urn);
  return `${project}/${stack}`;
}

/** Says whose file a link's source is, for a reader in another stack. Links from further upstream have that already. */
function withProject(link: Link, own: Urn): Link {
  const isOwn = link.source !== undefined && stackOf(link.urn) === stackOf(own);
  return isOwn ? { ...link, source: `${link.source} of ${parseUrn(own).project}` } : link;
}

function sourceOf({ sourcePosition }: ResourceState): string | undefined {
  const [, path, line] = /^project:\/\/\/(.*)#(\d+)/.exec(sourcePosition ?? "") ?? [];
  return path && `${path}:${line}`;
}
