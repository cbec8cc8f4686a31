// `resource`, `data` and `provider` blocks.
import { type Block, blocksOf, build, didYouMean, type Expression } from "@purlin/hcl";
import { getOwn, providerType } from "@purlin/model";
import {
  attributeOf,
  flagOf,
  keyOf,
  labelOf,
  lifecycleOf,
  providerNamesOf,
  referenceOf,
  sourceOf,
  unquoted,
  unescaped,
} from "@purlin/terraform-config";
import { named } from "../expressions/code.js";
import { conform, inTerraformLayout } from "../expressions/conform.js";
import { type Scope, withBound } from "../expressions/scope.js";
import { translateWhole } from "../expressions/translate.js";
import { listedIn } from "../graph.js";
import { type Schema, schemaOf, schemaOfType, TERRAFORM_DATA } from "../schemas.js";
import { mapParts, NONE, type Shape, type ShapeOf, terraformShapeOf } from "../shapes.js";
import { inputsOf, nameOf, objectOf, unlessFailed } from "./bodies.js";
import { checked, conditionsIn } from "./checks.js";
import type { Context, Declared, Item } from "./context.js";
import { deleteBeforeReplace, dependsOn } from "./dependencies.js";
import { importOption } from "./imports.js";
import { aliasesOf } from "./moves.js";
import { repeatedShape, type Repetition, repetitionOf } from "./repetition.js";
import { listOrNothing, logicalName, optionsBlock, withComments } from "./syntax.js";

const META = ["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"];
const LIFECYCLE = [
  ...["create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by"],
  ...["precondition", "postcondition", "enabled"],
];

export function providerKey({ module }: Pick<Context, "module">, [name = "", ...alias]: readonly string[]): string {
  return [sourceOf(module, name), ...alias].join(" ");
}

/** Replaces a declaration that cannot be converted with code that fails. */
export function placeholder(block: Block, context: Context, message: string, hint?: string): Declared {
  const name = context.names.of(keyOf(block) ?? "");
  const failure = context.reporter.unconvertible(block.labels[0]?.range ?? block.typeRange, message, hint);
  return { value: named(name, NONE), items: () => [withComments(build.attribute(name, failure), block)] };
}

export function resourceOrData(block: Block, context: Context): Declared {
  const type = labelOf(block, 0);
  const mapping = context.scope.module.mappingOf(providerNamesOf(block)[0] ?? "");
  const schema = schemaOfType(mapping, block.type, type);
  if (!schema) {
    const known = Object.keys((block.type === "data" ? mapping?.dataSources : mapping?.resources) ?? {});
    const message = mapping
      ? `the provider has no ${block.type === "data" ? "data source" : "resource"} "${type}"`
      : `"${type}" is not converted`;
    return placeholder(block, context, message, didYouMean(type, known));
  }
  const name = context.names.of(keyOf(block) ?? "");
  // The shape of `terraform_data` depends on its input, so its body has to be converted now.
  const early = schema === TERRAFORM_DATA ? repetitionOf(block, context) : undefined;
  const one = early ? dataShape(block, early) : schema.output;
  return {
    value: named(name, repeatedShape(block, one)),
    isEventual: true,
    items() {
      const repetition = early ?? repetitionOf(block, context);
      const made = (block.type === "data" ? dataSource : resource)(block, name, schema, repetition, context);
      return [withComments(made, block), ...postconditions(block, name, one, repetition, context)];
    },
  };
}

function dataShape(block: Block, { scope }: Repetition): Shape {
  const input = attributeOf(block, "input")?.value;
  const shape = input ? translateWhole(input, scope, inTerraformLayout).shape : NONE;
  const kept = shape.kind === "none" ? [] : (["input", "output"] as const).map((name) => [name, shape] as const);
  return { ...TERRAFORM_DATA.output, attributes: new Map([...TERRAFORM_DATA.output.attributes, ...kept]) };
}

function ownItems(block: Block, meta: readonly string[]): readonly Item[] {
  const items = block.body.items.filter((item) => !meta.includes(nameOf(item)));
  return unescaped({ ...block, body: { items } }).body.items;
}

function providerOption(block: Block, schema: Schema, context: Context): Expression | undefined {
  const [, alias] = providerNamesOf(block);
  const written = attributeOf(block, "provider")?.value;
  if (schema === TERRAFORM_DATA) return undefined;
  if (written && unquoted(written).kind === "index")
    return context.reporter.unconvertible(written.range, 'a provider with "for_each" is not converted');
  const provider = context.providerFor(providerKey(context, providerNamesOf(block)));
  if (!provider && alias && context.isRoot)
    context.reporter.error(written?.range ?? block.typeRange, "this provider is not declared");
  return provider;
}

/** Returns failing code for each unsupported feature. The resource depends on that code, so it is never declared. */
function unsupportedFeatures(block: Block, { reporter }: Context): Expression[] {
  const lifecycle = lifecycleOf(block)?.body.items ?? [];
  const isComputed = (item: Item): boolean =>
    item.kind === "attribute" && /_destroy$/.test(item.name) && !["bool", "string"].includes(item.value.kind);
  return [
    ...blocksOf(block.body, "provisioner").map(({ typeRange }) =>
      reporter.unconvertible(
        typeRange,
        "a provisioner is not converted",
        "A resource hook or machine:index:Command can run a command.",
      ),
    ),
    ...lifecycle
      .filter((item) => !LIFECYCLE.includes(nameOf(item)) || isComputed(item))
      .map((item) => reporter.unconvertible(item.range, `this "${nameOf(item)}" is not converted`)),
  ];
}

function resource(block: Block, name: string, schema: Schema, repetition: Repetition, context: Context): Item {
  const { scope, key } = repetition;
  const lifecycle = lifecycleOf(block);
  const { inputs, failures } = inputsOf(ownItems(block, META), schema.input, scope);
  const preconditions = conditionsIn(lifecycle, "precondition");
  const triggers = listedIn(lifecycle, "replace_triggered_by").map((it) => triggerOf(unquoted(it), scope, context));
  const options = optionsBlock({
    range: repetition.range,
    provider: providerOption(block, schema, context),
    dependsOn: listOrNothing([
      ...dependsOn(block, context),
      ...failures,
      ...unsupportedFeatures(block, context),
      ...(preconditions.length > 0 ? [checked(preconditions, scope)] : []),
    ]),
    protect: flagOf(lifecycle, "prevent_destroy") && build.literal(true),
    deleteBeforeReplace: deleteBeforeReplace(block, context),
    ignoreChanges: listOrNothing(ignoredPaths(block, schema.input, scope)),
    replacementTrigger: listOrNothing(triggers),
    aliases: listOrNothing(aliasesOf(block, schema.token, key, context)),
    import: importOption(block, key, context),
  });
  const made = build.block(
    "resource",
    [name, schema.token],
    [...logicalName(name, labelOf(block)), ...inputs, ...options],
  );
  return { ...made, body: { ...made.body, dangling: block.body.dangling } };
}

/**
 * Converts an item of `replace_triggered_by`. A whole resource stands for its updates and replacements, so the
 * attributes that only a refresh changes are left out.
 */
function triggerOf(node: Expression, scope: Scope, { module }: Context): Expression {
  const key = referenceOf(node.kind === "index" ? node.source : node);
  const block = module.declarations.get(key ?? "");
  if (block?.kind !== "block" || block.type !== "resource") return translateWhole(node, scope, inTerraformLayout).code;
  const written = ownItems(block, META).map(nameOf);
  const schema = schemaOfType(scope.module.mappingOf(providerNamesOf(block)[0] ?? ""), block.type, labelOf(block, 0));
  // A generated secret may be all that a replacement changes.
  const isGenerated = (name: string): boolean =>
    getOwn(schema?.attributes, name)?.sensitive === true && !schema?.input.attributes.has(name);
  const counts = (name: string): boolean => name === "id" || written.includes(name) || isGenerated(name);
  const pruned = (shape: Shape): Shape =>
    shape.kind === "object"
      ? terraformShapeOf({ ...shape, attributes: new Map([...shape.attributes].filter(([name]) => counts(name))) })
      : mapParts(shape, pruned);
  return translateWhole(node, scope, (value) => conform(value, pruned(value.shape))).code;
}

function ignoredPaths(block: Block, inputs: ShapeOf<"object">, scope: Scope): Expression[] {
  const lifecycle = lifecycleOf(block);
  const whole = attributeOf(lifecycle, "ignore_changes")?.value;
  const listed = listedIn(lifecycle, "ignore_changes");
  const isAll = (whole && whole.kind !== "tuple") || listed.some((it) => it.kind === "string" && it.value === "*");
  if (isAll) return [...(inputs.names?.values() ?? [])].map(build.variable);
  // Converts one path. A path to a computed-only attribute is dropped, since that is no input.
  function follow(node: Expression): { code: Expression | undefined; shape: Shape } | undefined {
    const from = "source" in node ? follow(node.source) : { code: undefined, shape: inputs };
    const step = node.kind === "index" ? node.key : "name" in node ? build.literal(node.name) : undefined;
    if (!from || !step) return undefined;
    const { code, shape } = from;
    if (shape.kind === "object" && step.kind === "string") {
      const spelled = shape.names?.get(step.value) ?? "";
      const inner = shape.attributes.get(step.value);
      return inner && { code: code ? build.member(code, spelled) : build.variable(spelled), shape: inner };
    }
    if ("element" in shape && shape.isSingle) return { code, shape: shape.element };
    return code && { code: build.index(code, step), shape: "element" in shape ? shape.element : shape };
  }
  function givenAt(node: Expression): Expression {
    if (node.kind === "member" || node.kind === "index") return { ...node, source: givenAt(node.source) };
    return (node.kind === "variable" && attributeOf(block, node.name)?.value) || build.literal(null);
  }
  function isObject(node: Expression): boolean {
    const declared = follow(node)?.shape;
    const shape = declared?.kind === "any" ? translateWhole(givenAt(node), { ...scope, guard: "try" }).shape : declared;
    return shape?.kind === "object" || (shape?.kind === "map" && shape.isOpen === true);
  }
  // In Terraform, a final `["key"]` picks from a map, and stands for all of an object.
  return listed.map(unquoted).flatMap((path) => {
    const isWhole = path.kind === "index" && path.key.kind === "string" && isObject(path.source);
    return follow(isWhole ? path.source : path)?.code ?? [];
  });
}

function dataSource(block: Block, name: string, schema: Schema, repetition: Repetition, context: Context): Item {
  const provider = providerOption(block, schema, context);
  const options = Object.entries({ provider, dependsOn: listOrNothing(dependsOn(block, context)) }).flatMap(
    ([key, value]) => (value ? build.attribute(key, value) : []),
  );
  const code = repetition.each((scope) => {
    const { inputs, failures } = inputsOf(ownItems(block, META), schema.input, scope);
    const args = [objectOf(inputs, block.body.dangling), ...(options.length > 0 ? [objectOf(options)] : [])];
    const call = unlessFailed(failures, build.call("invoke", build.literal(schema.token), ...args));
    return checked(conditionsIn(lifecycleOf(block), "precondition"), scope, call);
  });
  return build.attribute(name, code);
}

function postconditions(block: Block, name: string, one: Shape, repetition: Repetition, { names }: Context): Item[] {
  const checks = conditionsIn(lifecycleOf(block), "postcondition");
  if (checks.length === 0) return [];
  const code = repetition.each((scope, key) => {
    const self = key ? build.index(build.variable(name), key) : build.variable(name);
    return checked(checks, withBound(scope, [["self", { code: self, shape: one }]]));
  });
  return [build.attribute(names.claim(name, "check"), code)];
}

/**
 * Whether a provider block configures anything. An empty one means the default provider, or in a module the caller's.
 */
export function isConfigured(block: Block, isRoot: boolean): boolean {
  return ownItems(block, ["alias", "version"]).length > 0 || (isRoot && attributeOf(block, "alias") !== undefined);
}

export function provider(block: Block, context: Context): Declared {
  const mapping = context.scope.module.mappingOf(labelOf(block));
  if (!mapping || !isConfigured(block, context.isRoot)) return { items: () => [] };
  if (attributeOf(block, "for_each")) return placeholder(block, context, 'a provider with "for_each" is not converted');
  const name = context.names.of(keyOf(block) ?? "");
  return {
    items() {
      const { token, input } = schemaOf(providerType(mapping.package.name), mapping.provider.schema, mapping.config);
      const { inputs, failures } = inputsOf(ownItems(block, ["alias", "version"]), input, context.scope);
      const items = [
        ...logicalName(name, providerNamesOf(block).join("-")),
        ...inputs,
        ...optionsBlock({ dependsOn: listOrNothing(failures) }),
      ];
      return [withComments(build.block("resource", [name, token], items), block)];
    },
  };
}
