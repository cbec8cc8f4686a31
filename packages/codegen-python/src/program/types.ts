// Prints PCL's types as Python annotations, and tells where a type checker would not follow PCL's types.
import {
  bare,
  containsOutput,
  descendantsOf,
  type Expression,
  expressionsOf,
  isOptional,
  partsOf,
  primitiveOf,
  type Node,
  type Program,
  type Type,
  type Variable,
  variablesIn,
} from "@purlin/pcl";
import { isBeyondChecker } from "./complexity.js";
import type { ProgramFile } from "./file.js";

const PRIMITIVES = { string: "str", bool: "bool", int: "int", number: "float" } as const;

export function primitiveName(type: Type): string | undefined {
  const primitive = primitiveOf(type);
  return primitive && PRIMITIVES[primitive];
}

/** Prints the type of a component's argument. With `isInput` it accepts outputs at every level. */
export function annotation(type: Type, file: ProgramFile, isInput = false): string {
  const inner = (part: Type): string => annotation(part, file, isInput);
  const plain =
    type.kind === "list"
      ? `${file.module("typing")}.Sequence[${inner(type.element)}]`
      : type.kind === "map"
        ? `${file.module("typing")}.Mapping[str, ${inner(type.element)}]`
        : primitiveName(type);
  if (!plain) return `${file.module("typing")}.Any`;
  return isInput ? `${file.pulumi}.Input[${plain}]` : plain;
}

/** Returns the variables that a lambda or a nested function reads. There a checker may forget that an `if` has ruled out None. */
export function capturedVariables({ nodes }: Program, separated: ReadonlySet<Node>): Set<Variable> {
  const bodiesOf = (node: Expression): readonly Expression[] => {
    if (node.kind === "builtin") return node.name === "try" || node.name === "can" ? node.args : [];
    return node.kind === "apply" ? [node.body] : node.kind === "recover" ? [node.recovery] : [];
  };
  const bodies = nodes.flatMap((node) => {
    const isLambda =
      separated.has(node) ||
      node.kind === "hook" ||
      ("repeat" in node && node.repeat?.collection.type.kind === "output");
    return expressionsOf(node).flatMap((each) => (isLambda ? each : descendantsOf(each).flatMap(bodiesOf)));
  });
  return new Set(bodies.flatMap((body) => [...variablesIn(body)]));
}

/** Whether a checker accepts every value of one type as the other. It takes only a literal for a typed dict. */
function fits(given: Type, wanted: Type): boolean {
  const [own, target] = [bare(given), bare(wanted)];
  if (target.kind === "list" || target.kind === "map")
    return own.kind === "dynamic" || partsOf(own).every((part) => fitsElement(part, target.element));
  if (target.kind === "int") return own.kind !== "number" && own.kind !== "union";
  if (target.kind === "object" || target.kind === "union" || target.kind === "enum" || target.kind === "tuple")
    return own.kind === "dynamic";
  return target.kind === "dynamic" || own.kind !== "union";
}

function fitsElement(given: Type, wanted: Type): boolean {
  const mayBeNull = isOptional(given) || given.kind === "null";
  return bare(wanted).kind === "dynamic" || (!mayBeNull && fits(given, wanted));
}

/** Whether a value has to be cast to `Any` for the place where it is used. A literal is checked part by part. */
export function needsCast(node: Expression): boolean {
  const { kind, type, target } = node;
  if (target && kind !== "literal" && type.kind !== "dynamic" && isBeyondChecker(target)) return true;
  // A checker would infer the union of the branches, and reject each use that does not suit them all.
  if (node.kind === "conditional" && type.kind === "dynamic" && !target)
    return [node.whenTrue, node.whenFalse].some((branch) => branch.type.kind !== "dynamic");
  if ((kind === "tuple" || kind === "for") && target?.kind === "list" && primitiveOf(target.element))
    return partsOf(type).some(isOptional);
  const isWritten =
    ["literal", "tuple", "object", "for"].includes(kind) || (kind === "conditional" && !containsOutput(type));
  return target !== undefined && !isWritten && !fits(type, target);
}

/** Returns the variables that are compared with None. A checker takes each for optional afterwards, even one of `Any`. */
export function nullTestedVariables({ nodes }: Program): Set<Variable> {
  const all = nodes.flatMap((node) => expressionsOf(node).flatMap((each) => descendantsOf(each)));
  const tested = all.flatMap((it) => (it.kind === "binary" && it.right.type.kind === "null" ? it.left : []));
  return new Set(tested.flatMap((it) => (it.kind === "reference" ? it.variable : [])));
}
