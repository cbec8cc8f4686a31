// The order that a program's values do not imply: `depends_on`, what `count` reads, and `create_before_destroy`.
import { type Block, build, type Expression } from "@purlin/hcl";
import { keyOf, type Module, referencesIn, unquoted } from "@purlin/terraform-config";
import { isNull, loop, NULL_LITERAL } from "../expressions/code.js";
import { freshName } from "../expressions/scope.js";
import { listedDependencies, listedIn, type Reference, referencesOf, repetitionAttributes } from "../graph.js";
import type { Context, Item } from "./context.js";

/** What a declaration waits for. */
export interface Dependencies {
  /** The keys of resources and of module calls. */
  readonly registered: readonly string[];
  /** Values that are computed from resources in other modules. */
  readonly values: readonly Expression[];
}

const TRUE = build.literal(true);

function typeOf({ declarations }: Module, key: string): string | undefined {
  const item = declarations.get(key);
  return item?.kind === "block" ? item.type : item && "local";
}

/** Follows local values and data sources to the resources, module calls and variables behind them. */
function reached(module: Module, references: readonly Reference[]): Map<string, Reference> {
  const idOf = ({ key, output }: Reference): string => (output === undefined ? key : `${key}.${output}`);
  const all = new Map(references.map((it) => [idOf(it), it]));
  for (const { key } of all.values())
    if (["local", "data"].includes(typeOf(module, key) ?? ""))
      for (const next of referencesOf(module.declarations.get(key))) all.set(idOf(next), next);
  return all;
}

/** Returns a module that is converted. One that stays a package counts as a resource. */
function calleeOf({ module, pass }: Context, key: string): Module | undefined {
  const isConverted = key.startsWith("module.") && !pass.kept.has(module.declarations.get(key) as Block);
  return isConverted ? module.callees.get(key.slice("module.".length)) : undefined;
}

/** Reads one output of every instance of a module call. */
function outputOfAll(key: string, name: string, { module, names, scope }: Context): Expression {
  const call = build.variable(names.of(key));
  const [repetition] = repetitionAttributes(module.declarations.get(key) as Item);
  if (!repetition) return build.member(call, name);
  if (repetition.name === "enabled") return build.conditional(isNull(call), NULL_LITERAL, build.member(call, name));
  const valueName = freshName("instance", scope);
  return loop({ valueName, collection: call, value: build.member(build.variable(valueName), name) });
}

function dependenciesFrom(references: Iterable<Reference>, context: Context): Dependencies {
  const { module, pass, scope } = context;
  const registered: string[] = [];
  const values: Expression[] = [];
  for (const { key, output } of references) {
    const type = typeOf(module, key);
    const callee = calleeOf(context, key);
    if (callee && output !== undefined) {
      if (pass.graph.usesResources(callee, `output.${output}`))
        values.push(outputOfAll(key, pass.convert(callee).names.of(`output.${output}`), context));
    } else if (type === "resource" || type === "module") registered.push(key);
    else if (type === "variable" && pass.graph.usesResources(module, key))
      values.push(scope.module.resolve(key, (module.declarations.get(key) as Item).range).code);
  }
  return { registered, values };
}

/** Returns what `depends_on` lists, and with `withRepetition` what only `count` or `for_each` reads. */
export function dependenciesOf(block: Block, context: Context, withRepetition = false): Dependencies {
  const { module, reporter } = context;
  for (const written of listedIn(block, "depends_on"))
    if (!module.declarations.has(referencesIn(unquoted(written))[0] ?? ""))
      reporter.error(written.range, "this is not declared");
  const all = reached(module, listedDependencies(block));
  const repetition: Item[] = withRepetition ? repetitionAttributes(block) : [];
  // A component does not wait for its arguments. A resource does, so what they use needs no mention.
  const inputs = block.body.items.filter((it) => !repetition.includes(it) && block.type === "resource");
  const implied = reached(
    module,
    inputs.filter((it) => it.kind !== "block" || it.type !== "lifecycle").flatMap(referencesOf),
  );
  for (const [id, reference] of reached(module, repetition.flatMap(referencesOf)))
    if (!implied.has(id)) all.set(id, reference);
  return dependenciesFrom(all.values(), context);
}

/** Returns the output through which a module call can be awaited, if its module has one. */
function completionOf(key: string, context: Context): Expression | undefined {
  const callee = calleeOf(context, key);
  const name = callee && context.pass.convert(callee).completion;
  return name === undefined ? undefined : outputOfAll(key, name, context);
}

/** Returns the value that carries the `depends_on` of the calls around this module, if they have any. */
function inheritedBy(context: Context): Expression[] {
  return context.pass.graph.hasDependencies(context.module) ? [context.inherit("dependencies")] : [];
}

function listOf(items: readonly Expression[]): Expression {
  return items.length === 1 && items[0] ? items[0] : build.tuple(items);
}

/** Returns the items of the option `dependsOn`. */
export function dependsOn(block: Block, context: Context): Expression[] {
  // Terraform reads a data source early unless it has `depends_on`, whatever its `count` reads.
  const { registered, values } = dependenciesOf(block, context, block.type !== "data");
  const outputs = [...values, ...(calleeOf(context, keyOf(block) ?? "") ? [] : inheritedBy(context))];
  const resources = registered.filter((key) => !calleeOf(context, key));
  const awaited = [
    ...outputs,
    // If one of those is unknown in a preview, so is the whole list, and only what it waits for counts.
    ...(outputs.length > 0 ? resources.map((key) => build.variable(context.names.of(key))) : []),
    // Depending on a component covers only the resources that it has declared by then.
    ...registered.flatMap((key) => completionOf(key, context) ?? []),
  ];
  return [
    ...registered.map((key) => build.variable(context.names.of(key))),
    ...(awaited.length > 0 ? [build.call("after", listOf(awaited), build.tuple([]))] : []),
  ];
}

/** Returns code that gives `value` once the dependencies are done. */
export function after({ registered, values }: Dependencies, value: Expression, context: Context): Expression {
  const all = [
    ...registered.map((key) => completionOf(key, context) ?? build.variable(context.names.of(key))),
    ...values,
  ];
  return all.length > 0 ? build.call("after", listOf(all), value) : value;
}

/** Returns the argument through which the resources and data sources of a module wait for its call's `depends_on`. */
export function dependenciesArgument(call: Block, context: Context): Expression {
  const { registered, values } = dependenciesOf(call, context);
  return after({ registered, values: [...values, ...inheritedBy(context)] }, TRUE, context);
}

/** Returns a value that waits for all resources of the module, if something needs one. */
export function completion(hasLateInstances: boolean, context: Context): Expression | undefined {
  const { module, pass } = context;
  const awaitedAs = pass.graph.awaitedAs(module);
  if (!awaitedAs) return undefined;
  const registered = [...module.declarations.keys()].filter((key) =>
    /^(resource|module)$/.test(typeOf(module, key) ?? ""),
  );
  const isNeeded = awaitedAs === "value" || hasLateInstances || registered.some((key) => completionOf(key, context));
  return isNeeded ? after({ registered, values: [] }, TRUE, context) : undefined;
}

/** Returns the option `deleteBeforeReplace`. Without one, the provider has the old object deleted first. */
export function deleteBeforeReplace(block: Block, context: Context): Expression | undefined {
  const paths = context.pass.graph.createdFirst(context.module, keyOf(block) ?? "");
  if (typeof paths === "boolean") return paths ? build.literal(false) : undefined;
  return paths
    .map((path) => build.binary(context.inherit("callPath"), "!=", build.literal(path)))
    .reduce((left, right) => build.binary(left, "&&", right));
}
