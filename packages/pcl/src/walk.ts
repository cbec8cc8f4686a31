import type { Expression, Item, Variable } from "./model/expression.js";
import type { Node, ResourceOptions } from "./model/program.js";

type Change = (expression: Expression) => Expression;

function mapItems<T extends Item>(items: readonly T[], change: Change): T[] {
  return items.map((item) => ({ ...item, value: change(item.value) }));
}

function mapFields<T extends object>(fields: T, change: Change): T {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, change(value as Expression)])) as T;
}

/** Returns a copy of an expression with each direct child replaced. The type is not recomputed. */
export function mapChildren(node: Expression, change: Change): Expression {
  switch (node.kind) {
    case "literal":
    case "reference":
      return node;
    case "template":
      return { ...node, parts: node.parts.map((part) => change(part)) };
    case "tuple":
      return { ...node, items: mapItems(node.items, change) };
    case "object":
      return {
        ...node,
        entries: node.entries.map((entry) => ({ ...entry, key: change(entry.key), value: change(entry.value) })),
      };
    case "member":
      return { ...node, source: change(node.source) };
    case "index":
      return { ...node, source: change(node.source), key: change(node.key) };
    case "unary":
      return { ...node, operand: change(node.operand) };
    case "binary":
      return { ...node, left: change(node.left), right: change(node.right) };
    case "conditional": {
      const { condition, whenTrue, whenFalse } = node;
      return { ...node, condition: change(condition), whenTrue: change(whenTrue), whenFalse: change(whenFalse) };
    }
    case "for":
      return {
        ...node,
        collection: change(node.collection),
        key: node.key && change(node.key),
        value: change(node.value),
        condition: node.condition && change(node.condition),
      };
    case "builtin":
      return { ...node, args: node.args.map((argument) => change(argument)) };
    case "invoke":
      return { ...node, args: mapItems(node.args, change), options: mapFields(node.options, change) };
    case "exists":
      return {
        ...node,
        id: change(node.id),
        args: mapItems(node.args, change),
        options: mapFields(node.options, change),
      };
    case "call":
      return { ...node, self: change(node.self), args: mapItems(node.args, change) };
    case "nonNull":
    case "convert":
    case "output":
    case "part":
      return { ...node, value: change(node.value) };
    case "recover":
      return { ...node, value: change(node.value), recovery: change(node.recovery) };
    case "apply":
      return { ...node, inputs: mapItems(node.inputs, change), body: change(node.body) };
  }
}

export function childrenOf(node: Expression): Expression[] {
  const children: Expression[] = [];
  mapChildren(node, (child) => (children.push(child), child));
  return children;
}

/** Returns an expression and all its descendants, parents first. */
export function descendantsOf(node: Expression, into: Expression[] = []): Expression[] {
  into.push(node);
  for (const child of childrenOf(node)) descendantsOf(child, into);
  return into;
}

export function variablesIn(...nodes: readonly (Expression | undefined)[]): Set<Variable> {
  const all = nodes.flatMap((node) => (node ? descendantsOf(node) : []));
  return new Set(all.flatMap((each) => (each.kind === "reference" ? [each.variable] : [])));
}

function mapOptions(options: ResourceOptions, change: Change): ResourceOptions {
  const { aliases, customTimeouts, hooks } = options;
  const values = Object.entries(options).filter(([, value]) => "kind" in (value as object));
  return {
    ...options,
    ...mapFields(Object.fromEntries(values), change),
    ...(aliases && { aliases: aliases.map((alias) => mapFields(alias, change)) }),
    ...(customTimeouts && { customTimeouts: mapFields(customTimeouts, change) }),
    ...(hooks && { hooks: mapFields(hooks, change) }),
  };
}

function mapExpressions(node: Node, change: Change): Node {
  switch (node.kind) {
    case "config":
      return { ...node, default: node.default && change(node.default) };
    case "resource":
    case "component": {
      const shared = {
        repeat: node.repeat && { ...node.repeat, collection: change(node.repeat.collection) },
        inputs: mapItems(node.inputs, change),
        options: mapOptions(node.options, change),
      };
      return node.kind === "resource" ? { ...node, ...shared, id: node.id && change(node.id) } : { ...node, ...shared };
    }
    case "hook":
      return {
        ...node,
        command: change(node.command),
        onDryRun: node.onDryRun && change(node.onDryRun),
        ignoreErrors: node.ignoreErrors && change(node.ignoreErrors),
      };
    case "deferred":
      return node;
    default:
      return { ...node, value: change(node.value) };
  }
}

export function expressionsOf(node: Node): Expression[] {
  const expressions: Expression[] = [];
  mapExpressions(node, (expression) => (expressions.push(expression), expression));
  return expressions;
}
