// What a module's blocks say, checked and sorted by meaning.
import { type Attribute, attributesOf, type Block, blocksOf, didYouMean, evaluate, type Expression } from "@purlin/hcl";
import { attributeOf, labelOf, lifecycleOf, type Reporter, unquoted } from "@purlin/terraform-config";
import { refuse } from "../errors.js";
import { nameOf } from "../providers/bodies.js";

export interface Condition {
  readonly test: Expression;
  readonly message: Expression;
}

export interface Repetition {
  readonly kind: "count" | "for_each" | "enabled";
  readonly expression: Expression;
}

export function withoutItems(block: Block, names: readonly string[]): Block {
  return { ...block, body: { items: block.body.items.filter((item) => !names.includes(nameOf(item))) } };
}

/** Reports each argument and nested block that is not among the names. */
export function allowOnly(block: Block | undefined, names: readonly string[], reporter: Reporter): void {
  for (const item of block?.body.items ?? []) {
    const name = item.kind === "block" ? item.type : item.name;
    const range = item.kind === "block" ? item.typeRange : item.nameRange;
    if (!names.includes(name))
      reporter.error(range, `"${name}" is not supported in "${block?.type}"`, didYouMean(name, names));
  }
}

export function required(block: Block, name: string): Expression {
  return attributeOf(block, name)?.value ?? refuse(block.typeRange, `"${block.type}" needs "${name}"`);
}

export function conditionsIn(block: Block | undefined, type: string): Condition[] {
  return (block ? blocksOf(block.body, type) : []).map((each) => ({
    test: required(each, "condition"),
    message: required(each, "error_message"),
  }));
}

export function expressionsOf(conditions: readonly Condition[]): Expression[] {
  return conditions.flatMap(({ test, message }) => [test, message]);
}

/** Returns the references in a list such as `depends_on`. */
export function listedIn(block: Block | undefined, name: string): Expression[] {
  const list = attributeOf(block, name)?.value;
  if (!list) return [];
  return list.kind === "tuple"
    ? list.items.map(({ value }) => unquoted(value))
    : refuse(list.range, `"${name}" has to be a list in brackets`);
}

/** Reads an argument that has to be written as true or false. */
export function constantFlag(block: Block | undefined, name: string): boolean | undefined {
  const node = attributeOf(block, name)?.value;
  if (!node) return undefined;
  const value = node.kind === "bool" || node.kind === "string" ? evaluate(node) : undefined;
  if (value === true || value === "true") return true;
  return value === false || value === "false"
    ? false
    : refuse(node.range, `"${name}" has to be written as true or false`);
}

export function repetitionOf(block: Block): Repetition | undefined {
  const [given, second] = [
    attributeOf(block, "count"),
    attributeOf(block, "for_each"),
    attributeOf(lifecycleOf(block), "enabled"),
  ].filter((attribute) => attribute !== undefined);
  if (second) refuse(second.nameRange, `"${given?.name}" and "${second.name}" cannot be used together`);
  return given && { kind: given.name as Repetition["kind"], expression: given.value };
}

export interface ProviderReference {
  /** Such as `aws` or `aws.west`. */
  readonly name: string;
  /** Picks one instance of a provider that has `for_each`. */
  readonly key?: Expression;
}

export interface Call {
  readonly name: string;
  readonly block: Block;
  readonly repetition: Repetition | undefined;
  readonly dependsOn: readonly Expression[];
  readonly arguments: ReadonlyMap<string, Attribute>;
  /** From a provider's name in the called module to its name in the caller, such as `aws` to `aws.west`. */
  readonly providers: ReadonlyMap<string, ProviderReference>;
}

const CALL_SETTINGS = ["source", "version", "count", "for_each", "depends_on", "providers"];

export function callOf(block: Block, reporter: Reporter): Call {
  allowOnly(withoutItems(block, attributesOf(block.body).map(nameOf)), ["lifecycle"], reporter);
  allowOnly(lifecycleOf(block), ["enabled"], reporter);
  const passed = attributeOf(block, "providers")?.value;
  if (passed && passed.kind !== "object") refuse(passed.range, '"providers" has to be a map in braces');
  return {
    name: labelOf(block),
    block,
    repetition: repetitionOf(block),
    dependsOn: listedIn(block, "depends_on"),
    arguments: new Map(attributesOf(withoutItems(block, CALL_SETTINGS).body).map((each) => [each.name, each])),
    providers: new Map(passed?.items.map(({ key, value }) => [providerNameOf(key), providerReferenceOf(value)])),
  };
}

export function providerReferenceOf(written: Expression): ProviderReference {
  const node = unquoted(written);
  return node.kind === "index" ? { name: providerNameOf(node.source), key: node.key } : { name: providerNameOf(node) };
}

/** Reads a name such as `aws` or `aws.west`. */
function providerNameOf(written: Expression): string {
  const node = unquoted(written);
  if (node.kind === "variable") return node.name;
  if (node.kind === "member" && node.source.kind === "variable") return `${node.source.name}.${node.name}`;
  return refuse(node.range, "this has to be the name of a provider");
}

/** Returns the keys with which a call picks instances of providers. */
export function providerKeysOf({ providers }: Call): Expression[] {
  return [...providers.values()].flatMap(({ key }) => key ?? []);
}
