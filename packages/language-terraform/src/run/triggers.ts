// `replace_triggered_by`. It goes by what this run does to other resources, so nothing about it is stored.
import { BigFloat, type Expression } from "@purlin/hcl";
import { formatPropertyPath } from "@purlin/model";
import { Unknown } from "@purlin/terraform-functions";
import { propertyPathOf, type Resource } from "../config/resources.js";
import { refuse } from "../errors.js";
import { evaluate } from "../expressions/evaluate.js";
import { declarationKey, usesOf } from "../expressions/references.js";
import type { Scope } from "../expressions/scope.js";
import { plain } from "../expressions/values.js";
import type { Key } from "../config/addresses.js";
import type { Instance } from "./instance.js";
import { urnOf } from "./names.js";

/** Asks for a replacement if a trigger has changed. Returns the resources whose own replacement always is such a change. */
export async function applyTriggers(
  instance: Instance,
  { replacementTriggers }: Resource,
  urn: string,
  scope: Scope,
): Promise<string[]> {
  const { support, call } = instance.session;
  const queries = (await Promise.all(replacementTriggers.map((node) => queriesFor(instance, node, scope)))).flat();
  const answers = await Promise.all(queries.map((query) => support.hasChanged(query, call)));
  if (answers.some(({ hasChanged }) => hasChanged)) await support.triggerReplacement({ urns: [urn] }, call);
  return queries.flatMap((query) => (query.output ? [] : query.urn));
}

async function queriesFor(
  instance: Instance,
  whole: Expression,
  scope: Scope,
): Promise<{ urn: string; output: string }[]> {
  const { session, modules, node } = instance;
  const reference = usesOf(whole).references.at(-1);
  const target = reference && node.definition.resources.get(declarationKey(reference));
  if (!target?.isManaged)
    return refuse(whole.range, "only a resource, or an attribute of one, can trigger a replacement");
  const steps: Expression[] = [];
  for (let part = whole; part.kind === "member" || part.kind === "index"; part = part.source) steps.unshift(part);
  const [block, next] = steps.slice(reference?.key.startsWith("resource.") ? 1 : 0);
  const isKeyed = target.repetition !== undefined && target.repetition.kind !== "enabled";
  const one = isKeyed && next?.kind === "index" ? next : undefined;
  const { value } = await instance.evaluated(target.key);
  if (value instanceof Unknown) return [];
  const keys: (Key | undefined)[] = isKeyed ? [...(value as unknown[]).keys()] : value === null ? [] : [undefined];
  const written = one && plain(evaluate(one.key, scope));
  const wanted = written instanceof BigFloat ? written.toString() : written;
  const output = formatPropertyPath(propertyPathOf(whole, target.member.type, one ?? block));
  return keys
    .filter((key) => !one || String(key) === wanted)
    .map((key) => ({
      urn: urnOf(session, { modules, resource: { type: target.type, name: target.name, key } }, target.member.token),
      output,
    }));
}
