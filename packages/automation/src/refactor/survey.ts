// What the previews of some stacks delete, create and keep.
import {
  type EngineEvent,
  fromStoredProperties,
  isDefaultProviderUrn,
  type PropertyMap,
  revealSecrets,
  STACK_TYPE,
  type StepState,
  type StoredResource,
  type Urn,
} from "@purlin/model";
import type { Stack } from "../stack.js";
import { exportState } from "../state/read.js";
import type { Entry, Pair } from "./match.js";

export class Survey {
  readonly created: Entry[] = [];
  readonly kept: Pair[] = [];
  /** The parent that the program gives each resource. */
  readonly parents = new Map<Urn, Urn>();
  readonly #declared = new Set<Urn>();

  /** The events have to have their secrets in plain. */
  follow({ resourcePreEvent }: EngineEvent): void {
    const { op, old, new: next } = resourcePreEvent?.metadata ?? {};
    if (!next || op === "refresh" || this.#declared.has(next.urn)) return;
    this.#declared.add(next.urn);
    if (old) this.#declared.add(old.urn);
    if (next.parent) this.parents.set(next.urn, next.parent as Urn);
    if (old) this.kept.push([entryOf(old), entryOf(next)]);
    else if (op === "create" && next.type !== STACK_TYPE) this.created.push(entryOf(next));
  }

  /** The resources of a state that the program has not declared. */
  async deletedFrom(stack: Stack): Promise<Entry[]> {
    const { resources = [] } = (await exportState(stack, { showSecrets: true })).deployment;
    const isOwn = ({ urn, external, viewOf, delete: replaced }: StoredResource): boolean =>
      !external && !viewOf && !replaced && !isDefaultProviderUrn(urn);
    return resources.filter((resource) => isOwn(resource) && !this.#declared.has(resource.urn)).map(entryOf);
  }
}

function entryOf({ urn, type, parent, inputs = {}, propertyDependencies = {} }: StepState | StoredResource): Entry {
  const links = new Map(Object.entries(propertyDependencies).map(([key, urns]) => [key, urns ?? []]));
  // All that has no other parent has the stack, which says nothing.
  if (parent && !parent.includes(`::${STACK_TYPE}::`)) links.set("", [parent as Urn]);
  return { urn, type, inputs: revealSecrets(fromStoredProperties(inputs)) as PropertyMap, links };
}
