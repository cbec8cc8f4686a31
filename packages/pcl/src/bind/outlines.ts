// A collection whose keys wait for outputs is an output, and is unknown in a preview as soon as one of its values is.
// A `range` needs only the keys, so those are kept apart from the values here.
import type { Expression, Variable } from "../model/expression.js";

export interface Outline {
  /** A collection with the same keys. Each of its elements is a position, from which `valueAt` finds the value. */
  readonly positions: Expression;
  valueAt(position: Expression): Expression;
}

const outlines = new WeakMap<Expression | Variable, Outline>();

/** Records the outline of an expression, or of the local value that holds it. */
export function withOutline<T extends Expression | Variable>(owner: T, outline: Outline | undefined): T {
  if (outline) outlines.set(owner, outline);
  return owner;
}

export function outlineOf(node: Expression): Outline | undefined {
  return outlines.get(node.kind === "reference" ? node.variable : node);
}
