// What the list of stacks and the search need of a state. A server stores it with each state that it publishes.
import { MASKED_SECRET, STACK_REFERENCE_TYPE, type StoredDeployment } from "@purlin/model";
import type { SearchResults } from "../api.js";
import { matcher } from "../layout/matching.js";
import { Mask, nameOf } from "./masking.js";
import { PAGE_SIZE, skipOf } from "./paging.js";
import type { Query, Source, StackIndex } from "./source.js";

export function indexOf(state: StoredDeployment): StackIndex {
  const mask = new Mask(state);
  const resources = (state.resources ?? []).filter((resource) => !resource.delete);
  const references = resources.flatMap(({ type, id, inputs }) => {
    const name = type === STACK_REFERENCE_TYPE && mask.value(inputs?.name ?? id);
    return typeof name === "string" && name !== MASKED_SECRET ? name : [];
  });
  return { references, resources: resources.map(({ urn, id }) => [urn, mask.value(id) ?? ""]) };
}

/** A reference may leave out the project and the organization, which are then those of the stack that has it. */
export function resolveReferences(references: readonly string[], stack: string): string[] {
  const [organization, project] = stack.split("/");
  const names = references.map((reference) => {
    const [first, second, third] = reference.split("/");
    if (third !== undefined) return reference;
    return second === undefined ? `${organization}/${project}/${first}` : `${first}/${project}/${second}`;
  });
  return [...new Set(names)];
}

export async function search(source: Source, query: Query): Promise<SearchResults> {
  const skip = skipOf(query);
  const items: SearchResults["items"][number][] = [];
  const unreadable: string[] = [];
  if (!query.find?.trim()) return { items, total: 0, unreadable };
  const matches = matcher(query.find);
  let total = 0;
  for await (const { stack, index } of source.indexes()) {
    if (!index) unreadable.push(stack);
    for (const [urn, id] of index ?? []) {
      if (!matches(urn, id)) continue;
      if (total++ >= skip && items.length < PAGE_SIZE) items.push({ ...nameOf(urn), id, stack });
    }
  }
  return { items, total, next: skip + PAGE_SIZE < total ? skip + PAGE_SIZE : undefined, unreadable };
}
