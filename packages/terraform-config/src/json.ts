// Converts Terraform's JSON syntax to blocks and attributes.
import {
  type Attribute,
  type Block,
  type Body,
  type Expression,
  type Label,
  mapChildren,
  parseTemplate,
} from "@purlin/hcl";
import { parseWithin } from "./addresses.js";
import type { Reporter } from "./reporter.js";

/** How many labels each kind of block has. */
export const TOP_BLOCKS: ReadonlyMap<string, number> = new Map([
  ...["terraform", "language", "locals", "moved", "import", "removed"].map((type) => [type, 0] as const),
  ...["variable", "output", "module", "provider", "check"].map((type) => [type, 1] as const),
  ...["resource", "data", "ephemeral"].map((type) => [type, 2] as const),
]);

const CONDITIONS = { precondition: 0, postcondition: 0 };
const OF_RESOURCES = { lifecycle: 0, connection: 0, provisioner: 1, dynamic: 1 };

/**
 * The nested blocks that Terraform itself defines, with their label counts. All others depend on a provider's schema.
 */
const INNER_BLOCKS: Readonly<Record<string, Readonly<Record<string, number>>>> = {
  terraform: { required_providers: 0, backend: 1, cloud: 0 },
  variable: { validation: 0 },
  output: CONDITIONS,
  lifecycle: CONDITIONS,
  resource: OF_RESOURCES,
  data: OF_RESOURCES,
  dynamic: { content: 0 },
  module: { lifecycle: 0 },
  locals: {},
};

export function isJson({ range }: Attribute): boolean {
  return range.file.name.endsWith(".json");
}

export function bodyOfJson(root: Expression, reporter: Reporter): Body {
  if (root.kind !== "object") return (reporter.error(root.range, "a JSON object is needed"), { items: [] });
  const items = propertiesOf(root).flatMap(({ name, nameRange, value }) => {
    const labels = TOP_BLOCKS.get(name);
    if (labels === undefined) return reporter.error(nameRange, `there is no block "${name}"`) ?? [];
    if (name !== "variable") return blocksOfJson(name, templated(value, reporter), labels, reporter);
    // A variable's default is literal data, but the strings in its validations are templates.
    return blocksOfJson(name, value, labels, reporter).map((block) => withTemplatedBlocks(block, reporter));
  });
  return { items };
}

function withTemplatedBlocks(block: Block, reporter: Reporter, isInner = false): Block {
  const items = block.body.items.map((item) => {
    if (item.kind === "block") return withTemplatedBlocks(item, reporter, true);
    return isInner ? { ...item, value: templated(item.value, reporter) } : item;
  });
  return { ...block, body: { items } };
}

export function propertiesOf(node: Expression & { kind: "object" }): Attribute[] {
  return node.items.flatMap(({ key, value }) =>
    key.kind === "string" && key.value !== "//"
      ? { kind: "attribute", name: key.value, value, nameRange: key.range, range: key.range }
      : [],
  );
}

function templated(node: Expression, reporter: Reporter): Expression {
  if (node.kind === "object") {
    const isComment = (key: Expression): boolean => key.kind === "string" && key.value === "//";
    const items = node.items.map((item) =>
      isComment(item.key) ? item : { key: templated(item.key, reporter), value: templated(item.value, reporter) },
    );
    return { ...node, items };
  }
  if (node.kind !== "string") return mapChildren(node, (child) => templated(child, reporter));
  const { expression, diagnostics } = parseWithin(node.value, node.range, parseTemplate);
  reporter.add(...diagnostics);
  return expression;
}

export function blocksOfJson(
  type: string,
  node: Expression,
  count: number,
  reporter: Reporter,
  labels: readonly Label[] = [],
): Block[] {
  if (node.kind === "null") return [];
  if (node.kind === "tuple")
    return node.items.flatMap(({ value }) => blocksOfJson(type, value, count, reporter, labels));
  if (node.kind !== "object") return reporter.error(node.range, `a JSON object is needed for "${type}"`) ?? [];
  if (labels.length < count)
    return propertiesOf(node).flatMap(({ name, nameRange, value }) =>
      blocksOfJson(type, value, count, reporter, [...labels, { value: name, isQuoted: true, range: nameRange }]),
    );
  const inner = new Map(
    Object.entries(Object.hasOwn(INNER_BLOCKS, type) ? (INNER_BLOCKS[type] ?? {}) : { dynamic: 1 }),
  );
  const items = propertiesOf(node).flatMap((property): (Attribute | Block)[] => {
    const own = inner.get(property.name);
    return own === undefined ? [property] : blocksOfJson(property.name, property.value, own, reporter);
  });
  const typeRange = labels.at(-1)?.range ?? node.range;
  return [{ kind: "block", type, labels, body: { items }, range: node.range, typeRange }];
}
