// The `options` block of a resource or a component.
import type { Attribute, Expression as Syntax } from "@purlin/hcl";
import { formatPropertyPath, getOwn, type PropertyPath } from "@purlin/model";
import { isInvalid, keyOf, lift, tuple } from "../build.js";
import type { Expression } from "../model/expression.js";
import type { Alias, HookName, ResourceOptions } from "../model/program.js";
import type { Type } from "../model/type.js";
import { ANY_RESOURCE, BOOL, containsOutput, HOOK, listOf, mapOf, STRING } from "../types.js";
import { coerce, coerceOperand } from "./coerce.js";
import { iterate } from "./loops.js";
import type { Scope } from "./scope.js";

const VALUES: Readonly<Record<string, Type>> = {
  parent: ANY_RESOURCE,
  provider: ANY_RESOURCE,
  deletedWith: ANY_RESOURCE,
  protect: BOOL,
  retainOnDelete: BOOL,
  deleteBeforeReplace: BOOL,
  import: STRING,
  version: STRING,
  pluginDownloadURL: STRING,
  envVarMappings: mapOf(STRING),
};
const RESOURCE_LISTS = ["providers", "dependsOn", "replaceWith"];
/** The options whose items are property paths, and not expressions. */
export const PATH_OPTIONS = ["ignoreChanges", "replaceOnChanges", "hideDiffs", "additionalSecretOutputs"];
const HOOKS: readonly HookName[] = [
  "beforeCreate",
  "afterCreate",
  "beforeUpdate",
  "afterUpdate",
  "beforeDelete",
  "afterDelete",
  "onError",
];
const RECORDS: Readonly<Record<string, Readonly<Record<string, Type>>>> = {
  customTimeouts: { create: STRING, update: STRING, delete: STRING, read: STRING },
  hooks: Object.fromEntries(HOOKS.map((name) => [name, listOf(HOOK)])),
};
const ALIAS = { name: STRING, type: STRING, parent: ANY_RESOURCE, noParent: BOOL };

export const OPTION_NAMES: readonly string[] = [
  ...Object.keys(VALUES),
  ...RESOURCE_LISTS,
  ...PATH_OPTIONS,
  ...Object.keys(RECORDS),
  ...["aliases", "replacementTrigger", "range"],
];

export function requirePlain(node: Expression, { reporter }: Scope): Expression {
  if (!containsOutput(node.type)) return node;
  return reporter.error(node.range, "this is an output or a secret, and a plain value is needed");
}

export function bindPlain(node: Syntax, type: Type, scope: Scope): Expression {
  return coerceOperand(requirePlain(scope.bind(node), scope), type, scope.reporter);
}

/** Binds resource options. `properties` returns the names that a property path may begin with, if they are known. */
export function bindOptions(
  attributes: readonly Attribute[],
  properties: () => readonly string[] | undefined,
  scope: Scope,
): ResourceOptions {
  function bindOption({ name, value }: Attribute): unknown {
    const type = getOwn(VALUES, name);
    const fields = getOwn(RECORDS, name);
    if (type) return bindPlain(value, type, scope);
    if (fields) return bindRecord(value, name, fields, scope);
    if (name === "dependsOn") return bindDependencies(value, scope);
    if (RESOURCE_LISTS.includes(name)) return listOfResources(requirePlain(scope.bind(value), scope), scope);
    if (name === "replacementTrigger") return scope.bind(value);
    if (value.kind !== "tuple")
      return void scope.reporter.error(value.range, `"${name}" has to be written out, as a list`);
    if (PATH_OPTIONS.includes(name)) return value.items.map((item) => bindPath(item.value, properties(), scope));
    return value.items.map(({ value: alias }): Alias =>
      alias.kind === "object" ? bindRecord(alias, "an alias", ALIAS, scope) : { urn: bindPlain(alias, STRING, scope) },
    );
  }
  const given = attributes.filter(
    ({ name, value }) => OPTION_NAMES.includes(name) && name !== "range" && value.kind !== "null",
  );
  return Object.fromEntries(given.map((attribute) => [attribute.name, bindOption(attribute) ?? []]));
}

function bindRecord(
  node: Syntax,
  owner: string,
  fields: Readonly<Record<string, Type>>,
  scope: Scope,
): Record<string, Expression> {
  if (node.kind !== "object") scope.reporter.error(node.range, `"${owner}" has to be written out, in braces`);
  const entries = (node.kind === "object" ? node.items : []).flatMap(({ key, value }): [string, Expression][] => {
    const name = key.kind === "string" ? key.value : "";
    const type = getOwn(fields, name);
    if (!type) scope.reporter.unknown(key.range, `there is no "${name}" in ${owner}`, name, Object.keys(fields));
    return type && value.kind !== "null" ? [[name, bindPlain(value, type, scope)]] : [];
  });
  return Object.fromEntries(entries);
}

/** Binds `dependsOn`. It may be an output, because a resource whose `range` is an output is one itself. */
export function bindDependencies(node: Syntax, scope: Scope): Expression {
  return lift([scope.bind(node)], (known) => listOfResources(known, scope));
}

/**
 * Binds a list or a map of resources as a flat list. An item may be a resource with a `range`, which is a collection.
 */
function listOfResources(bound: Expression, scope: Scope): Expression {
  const { range } = bound;
  if (isInvalid(bound)) return bound;
  const asList = (value: Expression): Expression =>
    value.type.kind === "map" || value.type.kind === "object"
      ? iterate(value, { valueName: "resource", range, body: (_, item) => ({ value: item }) }, scope)
      : value;
  const isRecord = bound.kind === "object" && bound.entries.every((entry) => keyOf(entry) !== undefined);
  const items =
    bound.kind === "tuple" ? bound.items : isRecord ? bound.entries.map(({ value }) => ({ value })) : undefined;
  const checked = (value: Expression): Expression => coerce(asList(value), listOf(ANY_RESOURCE), scope.reporter);
  if (!items) return checked(bound);
  const isEmpty = ({ type }: Expression): boolean => type.kind === "tuple" && type.items.length === 0;
  const parts = items
    .filter(({ value }) => !isEmpty(value))
    .map((item) => {
      const isMany = ["list", "map"].includes(item.value.type.kind);
      const isMaybe = item.value.type.kind === "optional";
      if (isMany) return { ...item, value: checked(item.value) };
      return {
        ...item,
        value: coerce(item.value, isMaybe ? { kind: "optional", element: ANY_RESOURCE } : ANY_RESOURCE, scope.reporter),
      };
    });
  const written = tuple(parts, range);
  const isFlat = parts.every(({ value }) => !["list", "optional", "dynamic"].includes(value.type.kind));
  if (isFlat) return { ...written, target: listOf(ANY_RESOURCE) };
  return {
    kind: "builtin",
    name: "resources",
    args: parts.map(({ value }) => value),
    expandsFinal: false,
    type: listOf(ANY_RESOURCE),
    range,
  };
}

function bindPath(node: Syntax, properties: readonly string[] | undefined, { reporter }: Scope): string {
  function steps(part: Syntax): PropertyPath {
    if (
      part.kind === "index" &&
      part.source.kind === "variable" &&
      part.source.name === "_" &&
      part.key.kind === "string"
    )
      return steps({ ...part.source, name: part.key.value, range: part.key.range });
    if (part.kind === "member") return [...steps(part.source), part.name];
    if (part.kind === "index" && part.key.kind === "string") return [...steps(part.source), part.key.value];
    if (part.kind === "index" && part.key.kind === "number") return [...steps(part.source), Number(part.key.text)];
    if (part.kind === "splat") return [...steps(part.source), "*", ...steps(part.each)];
    if (part.kind === "element") return [];
    if (part.kind !== "variable")
      reporter.error(part.range, "a property is needed", 'Write it like tags["a"] or rules[0].port.');
    else if (properties && !properties.includes(part.name))
      reporter.unknown(part.range, `there is no property "${part.name}"`, part.name, properties);
    return [part.kind === "variable" ? part.name : ""];
  }
  return node.kind === "string" ? node.value : formatPropertyPath(steps(node));
}
