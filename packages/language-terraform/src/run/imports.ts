// `import` blocks.
import type { Value } from "@purlin/hcl";
import { allMarksOf, entriesOf, STRING, unmarked } from "@purlin/terraform-functions";
import { type Address, formatAddress, readAddress } from "../config/addresses.js";
import { type Import, importSources } from "../config/definition.js";
import { importsOf } from "../config/graph.js";
import type { Resource } from "../config/resources.js";
import { refuse } from "../errors.js";
import { evaluate, evaluateAs } from "../expressions/evaluate.js";
import { type Scope, withVariables } from "../expressions/scope.js";
import { isCollection, isUnknown, plain } from "../expressions/values.js";
import type { Group, Instance } from "./instance.js";

export interface ImportIds {
  readonly groups: ReadonlySet<Group>;
  /** Returns the ID to import, or an empty text. As in Terraform, a resource that is in the stack is not imported. */
  find(address: Address, urns: readonly string[]): Promise<string>;
}

export async function importIdsOf({ root, node, session }: Instance, resource: Resource): Promise<ImportIds> {
  const blocks = importsOf(root.node, node, resource);
  if (blocks.length === 0) return { groups: new Set(), find: () => Promise.resolve("") };
  const { scope, groups, settle } = await root.prepare(blocks.flatMap(importSources));
  const wanted = new Map(await settle(() => blocks.flatMap((block) => entriesFor(block, scope))));
  const existing = new Set((await session.inventory()).urns);
  async function find(address: Address, urns: readonly string[]): Promise<string> {
    const { block, scope: inner } = wanted.get(formatAddress(address)) ?? {};
    if (!block || !inner || urns.some((urn) => existing.has(urn))) return "";
    const id = await settle(() => evaluateAs(STRING, block.id, inner));
    if (isUnknown(id) || allMarksOf(id).isSensitive || unmarked(id) === "")
      refuse(block.id.range, "the ID to import has to be known, and neither sensitive nor empty");
    return unmarked(id) as string;
  }
  return { groups, find };
}

function entriesFor(block: Import, scope: Scope): [string, { block: Import; scope: Scope }][] {
  const { forEach, to } = block;
  const collection = forEach && unmarked(evaluate(forEach, scope));
  if (forEach && !isCollection(collection ?? null))
    refuse(forEach.range, '"for_each" has to be a collection that is known');
  const scopes = forEach
    ? entriesOf(collection as Value[]).map(([key, value]) =>
        withVariables(scope, [["each", new Map(Object.entries({ key, value }))]]),
      )
    : [scope];
  return scopes.map((inner) => [
    formatAddress(readAddress(to, (key) => plain(evaluate(key, inner)))),
    { block, scope: inner },
  ]);
}
