// Providers with `for_each`.
import { didYouMean, type Expression } from "@purlin/hcl";
import { allMarksOf, isKnown, STRING, unmarked } from "@purlin/terraform-functions";
import type { Resource } from "../config/resources.js";
import { refuse } from "../errors.js";
import { evaluateAs } from "../expressions/evaluate.js";
import type { Scope } from "../expressions/scope.js";
import { type Item, itemsOf } from "./expansion.js";
import type { Instance, Prepared, ProviderChoice, ProviderKey } from "./instance.js";

export function providerKeyOf(node: Expression, scope: Scope): ProviderKey {
  const value = evaluateAs(STRING, node, scope);
  if (!isKnown(value)) refuse(node.range, "the key of a provider has to be known before the update");
  if (allMarksOf(value).isSensitive)
    refuse(node.range, "the key of a provider cannot be sensitive, since it becomes a name");
  return { text: unmarked(value) as string, range: node.range };
}

/** Returns the provider of one instance of a resource or a data source. `scope` is that instance's. */
export async function providerOf(
  instance: Instance,
  { provider: { name, key } }: Resource,
  { scope, settle }: Pick<Prepared, "scope" | "settle">,
): Promise<ProviderChoice> {
  return instance.provider(name, key && (await settle(() => providerKeyOf(key, scope))));
}

/** Finds the instance of a provider that a key picks. */
export function instanceAt({ text, range }: ProviderKey, forEach: Expression, scope: Scope): Item {
  const items =
    itemsOf({ kind: "for_each", expression: forEach }, scope) ??
    refuse(forEach.range, 'the "for_each" of a provider has to be known before the update');
  const keys = items.map(({ key }) => String(key));
  return items[keys.indexOf(text)] ?? refuse(range, `the provider has no instance "${text}"`, didYouMean(text, keys));
}
