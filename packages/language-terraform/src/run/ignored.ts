// `ignore_changes`, for one instance.
import type { Expression, Value } from "@purlin/hcl";
import { typeOf, unmarked } from "@purlin/terraform-functions";
import type { Resource } from "../config/resources.js";

/** Returns the property paths to ignore. `values` has the instance's arguments. */
export function ignoredPathsOf({ ignoredChanges }: Resource, values: Value): string[] {
  function valueAt(node: Expression): Value {
    const holder = unmarked(node.kind === "member" || node.kind === "index" ? valueAt(node.source) : values);
    const key = node.kind === "index" ? node.key : node;
    if (Array.isArray(holder)) return (key.kind === "number" && holder[Number(key.text)]) || null;
    const name = key.kind === "string" ? key.value : "name" in key ? key.name : "";
    return holder instanceof Map ? (holder.get(name) ?? null) : null;
  }
  return ignoredChanges.map(({ path, ifObject }) =>
    ifObject && typeOf(unmarked(valueAt(ifObject.holder))).kind === "object" ? ifObject.path : path,
  );
}
