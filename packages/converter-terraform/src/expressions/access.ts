// The parts of a value, whichever way the program holds it.
import { build, type Expression } from "@purlin/hcl";
import { elementOf, type Typed } from "../shapes.js";
import { isNull } from "./code.js";

/** Undefined if it is known to have no such attribute. */
export function memberOf({ code, shape }: Typed, name: string): Typed | undefined {
  if (shape.kind === "none") return { code: build.member(code, name), shape };
  if (shape.kind === "any") return { code: build.member(code, name), shape: elementOf(shape) };
  if (shape.kind === "map") return { code: build.index(code, build.literal(name)), shape: shape.element };
  const own = shape.kind === "object" ? shape.attributes.get(name) : undefined;
  if (!own || shape.kind !== "object") return undefined;
  const spelled = shape.names?.get(name) ?? name;
  const items = code.kind === "object" ? code.items : [];
  const written = items.find(({ key }) => key.kind === "string" && key.value === spelled);
  return { code: written?.value ?? build.member(code, spelled), shape: own };
}

/** For a tuple that has it. */
export function itemOf({ code, shape }: Typed, at: number): Typed | undefined {
  const own = shape.kind === "tuple" ? shape.items[at] : undefined;
  const written = code.kind === "tuple" ? code.items[at]?.value : undefined;
  return own && { code: written ?? build.index(code, build.literal(at)), shape: own };
}

/** A list of one, or of none if the code gives null. */
export function listUnlessNull(code: Expression, item = code): Expression {
  return build.conditional(isNull(code), build.tuple([]), build.tuple([item]));
}

/** Makes a list again of one that the program holds as its only element. */
export function asList(value: Typed): Typed {
  const { code, shape } = value;
  return "isSingle" in shape && shape.isSingle
    ? { code: listUnlessNull(code), shape: { ...shape, isSingle: false } }
    : value;
}
