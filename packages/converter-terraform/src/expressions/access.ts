// Access to the attributes and items of a value, in either layout.
import { build, type Expression } from "@purlin/hcl";
import { ANY, elementOf, type Typed, withUnknownType } from "../shapes.js";
import { isNull } from "./code.js";

/** Returns an attribute of a value, or undefined if the value is known not to have it. */
export function memberOf({ code, shape }: Typed, name: string): Typed | undefined {
  if (shape.kind === "none") return { code: build.member(code, name), shape };
  if (shape.kind === "any") {
    const own = shape.sample?.kind === "object" ? withUnknownType(shape.sample.attributes.get(name) ?? ANY) : undefined;
    return { code: build.member(code, name), shape: own ?? elementOf(shape) };
  }
  if (shape.kind === "map") return { code: build.index(code, build.literal(name)), shape: shape.element };
  const own = shape.kind === "object" ? shape.attributes.get(name) : undefined;
  if (!own || shape.kind !== "object") return undefined;
  const spelled = shape.names?.get(name) ?? name;
  const items = code.kind === "object" ? code.items : [];
  const written = items.find(({ key }) => key.kind === "string" && key.value === spelled);
  return { code: written?.value ?? build.member(code, spelled), shape: own };
}

/** Returns an item of a tuple, or undefined if there is no such item. */
export function itemOf({ code, shape }: Typed, at: number): Typed | undefined {
  const own = shape.kind === "tuple" ? shape.items[at] : undefined;
  const written = code.kind === "tuple" ? code.items[at]?.value : undefined;
  return own && { code: written ?? build.index(code, build.literal(at)), shape: own };
}

/** Returns code for `[item]`, or for `[]` if `code` is null. */
export function listUnlessNull(code: Expression, item = code): Expression {
  return build.conditional(isNull(code), build.tuple([]), build.tuple([item]));
}

/** Turns a block that the program holds as one object back into a list. */
export function asList(value: Typed): Typed {
  const { code, shape } = value;
  return "isSingle" in shape && shape.isSingle
    ? { code: listUnlessNull(code), shape: { ...shape, isSingle: false } }
    : value;
}
