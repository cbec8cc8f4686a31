// A `module` block whose module stays a package, and becomes a resource of that package's component.
import { attributesOf, type Block, build, didYouMean, type Expression } from "@purlin/hcl";
import {
  attributeOf,
  blocksIn,
  keyOf,
  labelOf,
  type Module,
  NULL_IF_ABSENT,
  type Port,
  type PortType,
  PROVIDER_ALIASES,
  sourceOf,
  traversalOf,
  typeOfSource,
  unquoted,
  variableOf,
} from "@purlin/terraform-config";
import { named } from "../expressions/code.js";
import { conform } from "../expressions/conform.js";
import { translateWhole } from "../expressions/translate.js";
import { type KeptModule, modulesIn } from "../kept-modules.js";
import { ANY, nullable, type Shape } from "../shapes.js";
import type { Context, Declared, Item } from "./context.js";
import { dependsOn } from "./dependencies.js";
import { aliasesOf } from "./moves.js";
import { repeatedShape, type Repetition, repetitionOf } from "./repetition.js";
import { providerKey } from "./resources.js";
import { listOrNothing, logicalName, optionsBlock, withComments } from "./syntax.js";

export const CALL_SETTINGS: readonly string[] = ["source", "version", "count", "for_each", "providers", "depends_on"];

function objectShape(ports: readonly Port[], shapeOf: (type: PortType) => Shape): Shape & { kind: "object" } {
  return {
    kind: "object",
    attributes: new Map(ports.map(({ name, type }) => [name, shapeOf(type)])),
    names: new Map(ports.map(({ name, property }) => [name, property])),
  };
}

function inputShape(type: PortType): Shape {
  if ("element" in type) return { kind: type.kind === "map" ? "map" : "list", element: inputShape(type.element) };
  if (type.kind === "object") return { ...objectShape(type.fields, inputShape), isSparse: true };
  return type.kind === "dynamic" || type.kind === "tuple" ? ANY : { kind: type.kind };
}

function outputShape(type: PortType): Shape {
  if ("element" in type) return nullable({ kind: type.kind, element: outputShape(type.element) });
  const { kind } = type;
  return kind === "string" || kind === "number" || kind === "bool"
    ? nullable({ kind })
    : { kind: "any", isNullable: true, mayHoldSets: true };
}

export function packageCall(block: Block, kept: KeptModule, context: Context): Declared {
  const name = context.names.of(keyOf(block) ?? "");
  const callee = context.module.callees.get(labelOf(block)) as Module;
  function items(): Item[] {
    const repetition = repetitionOf(block, context);
    const providers = providersOf(block, callee, context);
    // The option takes one provider of each package, and none that may be null, as a component's argument may be.
    const isOption = ([own]: [string, Expression]): boolean => context.isRoot && !own.includes(".");
    const others = providers.filter((entry) => !isOption(entry));
    const options = optionsBlock({
      range: repetition.range,
      providers: listOrNothing(providers.filter(isOption).map(([, provider]) => provider)),
      dependsOn: listOrNothing(dependsOn(block, context)),
      aliases: listOrNothing(aliasesOf(block, kept.token, repetition.key, context)),
    });
    const body = [
      ...logicalName(name, labelOf(block)),
      ...argumentsOf(block, callee, kept, repetition, context),
      ...(others.length > 0 ? [build.attribute(PROVIDER_ALIASES, build.object(others))] : []),
      ...options,
    ];
    return [withComments(build.block("resource", [name, kept.token], body), block)];
  }
  return { value: named(name, repeatedShape(block, objectShape(kept.outputs, outputShape))), isEventual: true, items };
}

function argumentsOf(
  block: Block,
  callee: Module,
  { inputs }: KeptModule,
  { scope }: Repetition,
  { reporter }: Context,
): Item[] {
  const variables = new Map(blocksIn(callee, "variable").map((each) => [labelOf(each), variableOf(each, reporter)]));
  for (const [name, { fallback }] of variables)
    if (fallback === undefined && !attributeOf(block, name))
      reporter.error(block.typeRange, `the module needs "${name}"`);
  const mayBeNull: string[] = [];
  const given = attributesOf(block.body).flatMap((written): Item[] => {
    const { name, nameRange } = written;
    const [port, variable] = [inputs.find((each) => each.name === name), variables.get(name)];
    if (CALL_SETTINGS.includes(name)) return [];
    if (!port || !variable)
      return (
        reporter.error(nameRange, `the module has no variable "${name}"`, didYouMean(name, variables.keys())) ?? []
      );
    const { code, shape } = translateWhole(written.value, scope, (value) => conform(value, inputShape(port.type)));
    if (shape.isNullable && variable.takesNull && variable.fallback !== null) mayBeNull.push(port.property);
    return [withComments(build.attribute(port.property, code), written)];
  });
  return mayBeNull.length > 0 ? [...given, build.attribute(NULL_IF_ABSENT, build.literal(mayBeNull))] : given;
}

/** Returns the explicit providers that the module gets, by their names in it. */
function providersOf(block: Block, callee: Module, context: Context): [string, Expression][] {
  const namesOf = (node: Expression): string[] => traversalOf(unquoted(node))?.map(({ name }) => name) ?? [];
  const sources = modulesIn(callee).flatMap((module) => [
    ...[...module.requirements.values()].map(({ source }) => source),
    ...["resource", "data"]
      .flatMap((type) => blocksIn(module, type))
      .map((each) => sourceOf(module, labelOf(each, 0).split("_", 1)[0] ?? "")),
  ]);
  const nameOf = (source: string): string =>
    [...callee.requirements].find(([, each]) => each.source === source)?.[0] ?? typeOfSource(source);
  const keys = new Map(
    sources.filter((source) => context.pass.mappings.has(source)).map((source) => [nameOf(source), source]),
  );
  const passed = attributeOf(block, "providers")?.value;
  for (const { key, value } of passed?.kind === "object" ? passed.items : [])
    keys.set(namesOf(key).join("."), providerKey(context, namesOf(value)));
  return [...keys].flatMap(([name, key]): [string, Expression][] => {
    const provider = context.providerFor(key);
    return provider ? [[name, provider]] : [];
  });
}
