// Attributes and elements of values.
import { didYouMean, type Expression, type Value } from "@purlin/hcl";
import {
  ANY,
  convert,
  marksOf,
  mergeMarks,
  STRING,
  type Type,
  typeOf,
  Unknown,
  unmarked,
  withMarks,
} from "@purlin/terraform-functions";
import { refuse } from "../errors.js";

/** Evaluates `source.name` or `source[key]`. */
export function select(markedSource: Value, markedKey: Value, node: Expression): Value {
  const found = selectUnmarked(unmarked(markedSource), unmarked(convert(markedKey, STRING)), node);
  return withMarks(found, mergeMarks([marksOf(markedSource), marksOf(markedKey)]));
}

function selectUnmarked(source: Value, key: Value, node: Expression): Value {
  if (source === null)
    refuse(node.range, `this is null, so it has no ${node.kind === "member" ? "attributes" : "elements"}`);
  if (key === null) refuse(node.range, "the key is null");
  const type = typeOf(source);
  if (type.kind === "set")
    refuse(node.range, "the elements of a set have no index", "Use a for expression, or tolist().");
  if (["string", "number", "bool"].includes(type.kind)) refuse(node.range, "only a collection has elements");
  if (node.kind === "member" && (type.kind === "list" || type.kind === "tuple"))
    refuse(
      node.range,
      `this is a list, so it has no attribute "${node.name}"`,
      "Name one element, as in [0], or all with [*].",
    );
  if (typeof key !== "string") return new Unknown("element" in type ? type.element : ANY);
  const found = source instanceof Unknown ? unknownPart(type, key) : knownPart(source, key);
  if (found !== undefined) return found;
  // A computed key may be a secret, so only a name in the source is quoted.
  if (node.kind !== "member") return refuse(node.range, "the collection has no such element");
  const names = type.kind === "object" ? type.attributes.keys() : [];
  return refuse(node.range, `there is no attribute "${key}"`, isHintSafe(node) ? didYouMean(key, names) : undefined);
}

/** The keys of other objects are computed, and may be secrets. */
function isHintSafe({ source }: Expression & { kind: "member" }): boolean {
  return source.kind === "member" && source.source.kind === "variable" && source.source.name.includes("_");
}

function knownPart(source: Value, key: string): Value | undefined {
  if (source instanceof Map) return source.get(key);
  return Array.isArray(source) && /^\d+$/.test(key) ? source[Number(key)] : undefined;
}

function unknownPart(type: Type, key: string): Unknown | undefined {
  if ("element" in type) return new Unknown(type.element);
  const part =
    type.kind === "object" ? type.attributes.get(key) : type.kind === "tuple" ? type.items[Number(key)] : ANY;
  return part && new Unknown(part);
}
