import type { Expression as Syntax, ExpressionOf as SyntaxOf, Iteration, Range } from "@purlin/hcl";
import { builtin, invalid, lift, literal, object, liftNonNull, tuple } from "../build.js";
import type { Expression } from "../model/expression.js";
import { bare, BOOL, hasParts, STRING } from "../types.js";
import { index, iteratedAs, member } from "./access.js";
import { bindCall } from "./builtins.js";
import { coerceOperand } from "./coerce.js";
import { iterate, type Loop } from "./loops.js";
import { binary, conditional, unary } from "./operators.js";
import { partialMap } from "./partial.js";
import { applyToParts, keepingParts, typeOfParts } from "./parts.js";
import { collectionOfInstances } from "./plain-locals.js";
import type { Scope } from "./scope.js";

/** The name under which a splat's current element is bound. It cannot clash with an identifier. */
const ELEMENT = "*";

export function bindExpression(node: Syntax, scope: Scope): Expression {
  if (!scope.keepsPlain && collectionOfInstances(node)) return scope.keepingPlain().bind(node);
  const bound = bindNode(node, scope);
  return scope.keepsPlain ? keepingParts(bound) : bound;
}

function bindNode(node: Syntax, scope: Scope): Expression {
  const { range } = node;
  switch (node.kind) {
    case "invalid":
      return invalid(range);
    case "null":
      return literal(null, range);
    case "bool":
    case "string":
      return literal(node.value, range);
    case "number":
      if (Number.isFinite(Number(node.text))) return literal(Number(node.text), range);
      return scope.reporter.error(range, "this number is too large");
    case "template": {
      const [only, second] = node.parts;
      return only && !second ? scope.bind(only) : template(node.parts, range, scope);
    }
    case "ifDirective": {
      const whenTrue = template(node.whenTrue, range, scope);
      const whenFalse = template(node.whenFalse, range, scope);
      return conditional(scope.bind(node.condition), whenTrue, whenFalse, range, scope);
    }
    case "forDirective": {
      const parts = loop(node, scope, (inner) => ({ value: template(node.parts, range, inner) }));
      return lift([parts], (list) => builtin("join", [literal("", range), list], STRING, range));
    }
    case "tuple": {
      const items = node.items.map((item) => ({ ...item, value: scope.bind(item.value) }));
      return { ...tuple(items, range), ...(node.dangling && { dangling: node.dangling }) };
    }
    case "object":
      return bindObject(node, scope);
    case "variable":
      return scope.lookUp(node.name, range);
    case "element":
      return scope.lookUp(ELEMENT, range);
    case "member":
      return member(scope.bind(node.source), node.name, node.nameRange, scope);
    case "index":
      return index(scope.bind(node.source), scope.bind(node.key), range, scope);
    case "splat":
      return splat(node, scope);
    case "call":
      return bindCall(node, scope);
    case "unary":
      return unary(node.operator, scope.bind(node.operand), range, scope);
    case "binary":
      return binary(node.operator, scope.bind(node.left), scope.bind(node.right), range, scope);
    case "conditional":
      return conditional(
        scope.bind(node.condition),
        scope.bind(node.whenTrue),
        scope.bind(node.whenFalse),
        range,
        scope,
      );
    case "for":
      return loop(node, scope, (inner) => ({
        key: node.key && inner.bind(node.key),
        value: inner.bind(node.value),
        condition: node.condition && inner.bind(node.condition),
      }));
  }
}

function template(written: readonly Syntax[], range: Range, scope: Scope): Expression {
  const strings = written.map((part) => coerceOperand(scope.bind(part), STRING, scope.reporter));
  return lift(strings, (...parts) => {
    const texts = parts.flatMap((part) => (part.kind === "literal" ? [String(part.value)] : []));
    if (texts.length === parts.length) return literal(texts.join(""), range);
    return { kind: "template", parts, type: STRING, range };
  });
}

function bindObject(node: SyntaxOf<"object">, scope: Scope): Expression {
  const keys = node.items.map(({ key }) => coerceOperand(scope.bind(key), STRING, scope.reporter));
  const seen = new Set<unknown>();
  for (const key of keys) {
    if (key.kind !== "literal") continue;
    if (seen.has(key.value)) scope.reporter.error(key.range, `the key "${key.value}" is given twice`);
    seen.add(key.value);
  }
  return lift(keys, (...known) => {
    const entries = node.items.map((item, at) => ({
      ...item,
      key: known[at] ?? invalid(node.range),
      value: scope.bind(item.value),
    }));
    const isPartial = scope.keepsPlain && known.some(({ kind }) => kind !== "literal");
    return {
      ...(isPartial ? partialMap : object)(entries, node.range),
      ...(node.dangling && { dangling: node.dangling }),
    };
  });
}

function loop(
  node: Iteration & { readonly range: Range; readonly groups?: boolean },
  scope: Scope,
  body: (inner: Scope) => ReturnType<Loop["body"]>,
): Expression {
  const { keyName, valueName } = node;
  const names = (key: Expression, value: Expression): [string, Expression][] => [
    [keyName ?? valueName, key],
    [valueName, value],
  ];
  return iterate(
    scope.bind(node.collection),
    { ...node, body: (key, value) => body(scope.with(names(key, value))) },
    scope,
  );
}

/** Binds `source[*]`. As in HCL, null counts as an empty list, and any other non-list as a list of one element. */
function splat({ source, each, range }: SyntaxOf<"splat">, scope: Scope): Expression {
  const read = (element: Expression): Expression => scope.with([[ELEMENT, element]]).bind(each);
  const ofNonNull = (value: Expression): Expression =>
    ["list", "tuple", "dynamic", "union"].includes(value.type.kind)
      ? iterate(value, { valueName: "item", range, body: (_, item) => ({ value: read(item) }) }, scope)
      : tuple([{ value: read(value) }], range);
  function of(value: Expression): Expression {
    if (value.type.kind === "null") return tuple([], range);
    if (value.type.kind !== "optional") return ofNonNull(value);
    const isNull: Expression = {
      kind: "binary",
      operator: "==",
      left: value,
      right: literal(null, range),
      type: BOOL,
      range,
    };
    return conditional(isNull, tuple([], range), liftNonNull(value, ofNonNull), range, scope);
  }
  const bound = scope.bind(source);
  if (scope.keepsPlain && hasParts(bound.type) && iteratedAs(bare(bound.type)) === "list")
    return applyToParts(bound, typeOfParts(bound.type), of);
  return bound.type.kind === "output" ? lift([bound], of) : of(bound);
}
