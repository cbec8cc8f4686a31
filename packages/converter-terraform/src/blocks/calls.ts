// `module` blocks, which become components.
import { posix } from "node:path";
import { attributesOf, type Block, build, didYouMean, type Expression } from "@purlin/hcl";
import { componentToken } from "@purlin/pcl";
import {
  attributeOf,
  blocksIn,
  labelOf,
  type Module,
  traversalOf,
  unquoted,
  variableOf,
} from "@purlin/terraform-config";
import type { Type } from "@purlin/terraform-functions";
import { constant, joined, named } from "../expressions/code.js";
import { conform, withOneElementType } from "../expressions/conform.js";
import { isEventual, usesInvoke } from "../expressions/scope.js";
import { translateWhole } from "../expressions/translate.js";
import { join, NONE, shapeOfType, type Typed } from "../shapes.js";
import type { Context, Converted, Declared, Inherited, Item } from "./context.js";
import { dependenciesArgument, dependsOn } from "./dependencies.js";
import { aliasesOf, instanceName } from "./moves.js";
import { CALL_SETTINGS, packageCall } from "./packages.js";
import { repeatedShape, type Repetition, repetitionOf } from "./repetition.js";
import { placeholder, providerKey } from "./resources.js";
import { listOrNothing, logicalName, optionsBlock, withComments } from "./syntax.js";
import { argumentShape, hasOwnDefault, sampleOf } from "./variables.js";

/** Returns the value of `module.NAME`, without converting the call's arguments. */
export function valueOfCall(block: Block, callee: Module, { names, pass }: Context): Declared["value"] {
  return named(names.of(`module.${labelOf(block)}`), repeatedShape(block, pass.convert(callee).outputs));
}

export function moduleCall(block: Block, context: Context): Declared {
  const { module, names, pass } = context;
  const kept = pass.kept.get(block);
  if (kept) return packageCall(block, kept, context);
  const callee = module.callees.get(labelOf(block));
  if (!callee)
    return placeholder(block, context, "this module is not installed", "Or run `tofu init`, and convert again.");
  const name = names.of(`module.${labelOf(block)}`);
  const repetition = repetitionOf(block, context);
  const given = argumentsOf(block, callee, repetition, context);
  const items = (): Item[] => {
    const converted = pass.convert(callee);
    const { key, range } = repetition;
    const folder = pass.folderOf(callee);
    const inherited = [...converted.inherited].map(([what, argument]) =>
      build.attribute(argument, inheritedValue(what, block, key, context)),
    );
    const options = optionsBlock({
      range,
      dependsOn: listOrNothing(dependsOn(block, context)),
      aliases: listOrNothing(aliasesOf(block, componentToken(folder), key, context)),
    });
    const body = [
      ...logicalName(name, labelOf(block)),
      ...given.map(([variable, item]) => ({ ...item, name: converted.names.of(`var.${variable}`) })),
      ...providersOf(block, callee, converted, context),
      ...inherited,
      ...options,
    ];
    const path = posix.relative(`/${pass.folderOf(module)}`, `/${folder}`).replace(/^(?!\.\.)/, "./");
    return [withComments(build.block("component", [name, path], body), block)];
  };
  return { value: valueOfCall(block, callee, context), isEventual: true, items };
}

function inheritedValue(what: Inherited, call: Block, key: Expression | undefined, context: Context): Expression {
  if (what === "instanceName") return instanceName(call, key, context);
  if (what === "dependencies") return dependenciesArgument(call, context);
  if (what !== "callPath") return context.inherit(what);
  return joined([...(context.isRoot ? [] : [context.inherit(what)]), build.literal(labelOf(call))], ".");
}

/** Converts a call's arguments, by variable name, and records their shapes for the next pass over the callee. */
function argumentsOf(
  block: Block,
  callee: Module,
  { scope }: Repetition,
  { pass, reporter }: Context,
): [string, Item][] {
  const declared = blocksIn(callee, "variable");
  for (const { name, nameRange } of attributesOf(block.body))
    if (!CALL_SETTINGS.includes(name) && !callee.declarations.has(`var.${name}`))
      reporter.error(
        nameRange,
        `the module has no variable "${name}"`,
        didYouMean(
          name,
          declared.map((it) => labelOf(it)),
        ),
      );
  const { variables } = pass.callsOf(callee);
  return declared.flatMap((declaration): [string, Item][] => {
    const name = labelOf(declaration);
    const variable = variableOf(declaration, reporter);
    const written = attributeOf(block, name);
    const earlier = variables.get(name);
    if (!written) {
      if (variable.fallback === undefined) reporter.error(block.typeRange, `the module needs "${name}"`);
      const isLeftOut = (variable.fallback ?? null) === null || hasOwnDefault(variable, earlier);
      return isLeftOut ? [] : [[name, build.attribute(name, constant(variable.fallback ?? null).code)]];
    }
    const decidesInstances = pass.graph.decidesInstances(callee, `var.${name}`);
    const value = translateWhole(written.value, { ...scope, decidesInstances }, (given) =>
      toArgument(given, variable.type),
    );
    variables.set(name, {
      shape: join([earlier?.shape ?? NONE, sampleOf(variable.type, value.shape)]),
      mayBeNull: earlier?.mayBeNull === true || Boolean(value.shape.isNullable),
      isEventual: earlier?.isEventual === true || isEventual(value.code, scope),
    });
    return [[name, withComments(build.attribute(name, value.code), written)]];
  });
}

function toArgument(given: Typed, type: Type): Typed {
  const isLoose = (type.kind === "list" || type.kind === "map") && type.element.kind === "any";
  // Such a conversion repeats the code, which would repeat its calls of the provider.
  const isChecked = isLoose && given.shape.kind === "any" && !usesInvoke(given.code);
  const value = isChecked ? withOneElementType(given, type.kind === "map" ? "map" : "list") : given;
  return conform(value, argumentShape(type, shapeOfType(type, value.shape)));
}

/** Passes providers to a component as arguments, since it may need several providers of one package. */
function providersOf(block: Block, callee: Module, converted: Converted, context: Context): Item[] {
  const written = attributeOf(block, "providers")?.value;
  const namesOf = (node: Expression): string[] => traversalOf(unquoted(node))?.map(({ name }) => name) ?? [];
  const passed = new Map(
    (written?.kind === "object" ? written.items : []).map(({ key, value }) => [
      providerKey({ module: callee }, namesOf(key)),
      value,
    ]),
  );
  return [...converted.providers].flatMap(([key, argument]) => {
    const source = passed.get(key);
    if (!source && key.includes(" "))
      context.reporter.error(
        block.typeRange,
        `the module needs the provider "${key.split(" ")[1]}" of ${key.split(" ")[0]}`,
      );
    const provider = context.providerFor(source ? providerKey(context, namesOf(source)) : key);
    if (provider) context.pass.callsOf(callee).providers.add(key);
    return provider && argument ? [build.attribute(argument, provider)] : [];
  });
}
