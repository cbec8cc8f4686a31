// Predicts where TypeScript infers `any` for a value that PCL knows as a collection or an output. The parameter of a
// callback on such a value would have no type, which `--strict` rejects, so the value is cast first.
import {
  bare,
  containsOutput,
  descendantsOf,
  type Expression,
  expressionsOf,
  hasParts,
  partsOf,
  primitiveOf,
  type Program,
  type Type,
  type Variable,
} from "@purlin/pcl";
import { hasMixedElements, isCast, isNamed, MAX_TYPE_DEPTH, needsAnnotation } from "./types.js";

const least = (depths: readonly number[]): number => depths.reduce((a, b) => Math.min(a, b), Infinity);
const isLeaf = (type: Type): boolean =>
  type.kind === "optional" ? isLeaf(type.element) : type.kind === "dynamic" || primitiveOf(type) !== undefined;

/** A loop casts such a collection, so its elements are `any`. */
const isMixed = (type: Type): boolean => (type.kind === "tuple" || type.kind === "object") && hasMixedElements(type);

/** The depth of a type as `typeOf` prints it. */
function printedDepth(type: Type, level = 0): number {
  if (isLeaf(type)) return Infinity;
  if (level > MAX_TYPE_DEPTH || !isNamed(type)) return 0;
  if (type.kind === "tuple" || hasParts(type)) return 1;
  const inner = least(partsOf(type).map((part) => printedDepth(part, level + 1)));
  return type.kind === "optional" ? inner : inner + 1;
}

/** The depth of a value is the number of levels of its type that TypeScript surely knows. At 0 it may be `any`. */
export class Inference {
  readonly #variables = new Map<Variable, () => number>();
  readonly #known = new Map<Expression, number>();

  constructor({ nodes }: Program) {
    const inside = (variable: Variable, source: Expression, levels = 1): unknown =>
      this.#variables.set(variable, () => Math.max(this.#depth(source) - levels, 0));
    for (const node of nodes) {
      if (node.kind === "local" && !needsAnnotation(node.value.type)) inside(node.variable, node.value, 0);
      else if (node.kind === "local" && containsOutput(node.value.type)) this.#variables.set(node.variable, () => 1);
      if (node.kind === "resource" || node.kind === "component") {
        const { repeat } = node;
        this.#variables.set(node.variable, () => Infinity);
        if (repeat && hasParts(repeat.collection.type)) this.#variables.set(repeat.value, () => 1);
        else if (repeat) inside(repeat.value, repeat.collection, repeat.collection.type.kind === "output" ? 2 : 1);
      }
      for (const part of expressionsOf(node).flatMap((each) => descendantsOf(each))) {
        if (part.kind === "for" && isMixed(part.collection.type)) this.#variables.set(part.valueVariable, () => 0);
        else if (part.kind === "for") inside(part.valueVariable, part.collection);
        for (const { variable, value, isShallow } of part.kind === "apply" ? part.inputs : [])
          if (isShallow) this.#variables.set(variable, () => (bare(variable.type).kind === "object" ? 0 : 2));
          else inside(variable, value);
      }
    }
  }

  /** Whether a value may be `any`, or a part that is `levels` deep inside it. */
  mayBeAny(node: Expression, levels = 0): boolean {
    return this.#depth(node) <= levels;
  }

  #depth(node: Expression): number {
    const depth = this.#known.get(node) ?? (isLeaf(node.type) ? Infinity : isCast(node) ? 0 : this.#compute(node));
    this.#known.set(node, depth);
    return depth;
  }

  #compute(node: Expression): number {
    const of = (...parts: readonly Expression[]): number => least(parts.map((part) => this.#depth(part)));
    const element = (source: Expression): number => (isLeaf(source.type) ? 0 : Math.max(of(source) - 1, 0));
    const output = (value: Expression): number =>
      value.type.kind === "output" ? Math.max(of(value), 1) : of(value) + 1;
    switch (node.kind) {
      case "literal":
        return 0;
      case "reference":
        return this.#variables.get(node.variable)?.() ?? printedDepth(node.variable.type);
      case "tuple":
        return node.items.length === 0 ? 0 : of(...node.items.map(({ value }) => value)) + 1;
      case "object":
        return of(...node.entries.map(({ value }) => value)) + 1;
      case "member":
        return Math.min(
          element(node.source),
          node.source.type.kind === "component" ? printedDepth(node.type) : Infinity,
        );
      case "index":
        return node.isChecked || node.source.type.kind === "object" ? 0 : element(node.source);
      case "nonNull":
        return isLeaf(node.value.type) ? 0 : of(node.value);
      case "conditional":
        return node.type.kind === "output" ? 1 : of(node.whenTrue, node.whenFalse);
      case "for":
        return node.key ? 0 : of(node.value) + 1;
      case "output":
      case "part":
        return 1;
      case "apply":
        return hasParts(node.type) || node.inputs[0]?.isShallow ? 1 : output(node.body);
      case "call":
        return node.function.isPlain ? 0 : Infinity;
      case "invoke":
      case "exists":
        return Infinity;
      case "builtin":
        if (node.name === "range" || node.name === "split") return Infinity;
        if (node.name === "entries") return 2;
        if (node.name === "secret" || node.name === "unsecret") return hasParts(node.type) ? 1 : 0;
        return ["concat", "merge"].includes(node.name) || (node.name === "try" && node.type.kind === "output") ? 1 : 0;
      default:
        return 0;
    }
  }
}
