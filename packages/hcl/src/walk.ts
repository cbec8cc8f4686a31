import type { Attribute, Block, Body, Expression } from "./ast.js";

export function attributesOf(body: Body): Attribute[] {
  return body.items.filter((item) => item.kind === "attribute");
}

export function blocksOf(body: Body, type?: string): Block[] {
  return body.items.filter(
    (item): item is Block => item.kind === "block" && (type === undefined || item.type === type),
  );
}

export function childrenOf(node: Expression): Expression[] {
  const children: Expression[] = [];
  mapChildren(node, (child) => (children.push(child), child));
  return children;
}

/** Returns a copy with each direct child replaced. Children are visited in source order. */
export function mapChildren(node: Expression, change: (child: Expression) => Expression): Expression {
  const each = (children: readonly Expression[]): Expression[] => children.map((child) => change(child));
  switch (node.kind) {
    case "template":
      return { ...node, parts: each(node.parts) };
    case "ifDirective":
      return {
        ...node,
        condition: change(node.condition),
        whenTrue: each(node.whenTrue),
        whenFalse: each(node.whenFalse),
      };
    case "forDirective":
      return { ...node, collection: change(node.collection), parts: each(node.parts) };
    case "tuple":
      return { ...node, items: node.items.map((item) => ({ ...item, value: change(item.value) })) };
    case "object":
      return {
        ...node,
        items: node.items.map((item) => ({ ...item, key: change(item.key), value: change(item.value) })),
      };
    case "member":
      return { ...node, source: change(node.source) };
    case "index":
      return { ...node, source: change(node.source), key: change(node.key) };
    case "splat":
      return { ...node, source: change(node.source), each: change(node.each) };
    case "call":
      return { ...node, args: each(node.args) };
    case "unary":
      return { ...node, operand: change(node.operand) };
    case "binary":
      return { ...node, left: change(node.left), right: change(node.right) };
    case "conditional":
      return {
        ...node,
        condition: change(node.condition),
        whenTrue: change(node.whenTrue),
        whenFalse: change(node.whenFalse),
      };
    case "for":
      return {
        ...node,
        collection: change(node.collection),
        key: node.key && change(node.key),
        value: change(node.value),
        condition: node.condition && change(node.condition),
      };
    default:
      return node;
  }
}
