// Binds types, resources and functions. Properties are bound on first use, which also lets types refer to themselves.
import { getOwn } from "@purlin/model";
import {
  pointerTo,
  bindProperties,
  bindType,
  sortedEntries,
  documentationOf,
  matchesType,
  isPrimitive,
} from "./bind-types.js";
import type { EnumType, Member, ObjectType, Package, PackageFunction, Property, Resource } from "./model.js";
import type { Described, FunctionSpec, ObjectSpec, ResourceSpec } from "./spec.js";

const SELF = "__self__";

export function once<T>(work: () => T): () => T {
  let done: { value: T } | undefined;
  return () => (done ??= { value: work() }).value;
}

function bindMember(owner: Package, token: string, spec: Described, pointer: string): Member {
  const [, prefix = "", module = "", name = token] = /^([^:]*):([^:]*):([^:]+)$/.exec(token) ?? [];
  const isProvider = pointer === "#/provider";
  const hasValidPrefix =
    [owner.name, ...(owner.spec.allowedPackageNames ?? [])].includes(prefix) || token.startsWith("pulumi:providers:");
  if (!hasValidPrefix) owner.report("error", pointer, `a token has to be like ${owner.name}:module:Name`);
  return {
    package: owner,
    token,
    language: spec.language ?? {},
    ...documentationOf(spec),
    ...(isProvider
      ? { module: "", name: "Provider" }
      : { module: prefix === "pulumi" ? "" : owner.moduleOf(module), name }),
  };
}

export function bindNamedType(owner: Package, token: string, spec: ObjectSpec): ObjectType | EnumType {
  const pointer = pointerTo("#/types", token);
  const member = bindMember(owner, token, spec, pointer);
  if (!spec.enum) {
    if (spec.type !== undefined && spec.type !== "object")
      owner.report("error", pointerTo(pointer, "type"), "a type has to be an object, or have an `enum`");
    const properties = once(() => bindProperties(owner, spec.properties, spec.required, pointer));
    return {
      ...member,
      kind: "object",
      get properties() {
        return properties();
      },
    };
  }
  const primitive = isPrimitive(spec.type)
    ? spec.type
    : (owner.report("error", pointerTo(pointer, "type"), "an enum has to be of strings, numbers or booleans") ??
      "string");
  const values = spec.enum.flatMap(({ name, value, ...rest }, index) => {
    if (matchesType(value, { kind: primitive, plain: true }))
      return { name: name || undefined, value, ...documentationOf(rest) };
    return (
      owner.report(
        "error",
        pointerTo(pointer, "enum", index, "value"),
        `${JSON.stringify(value)} is not of the type ${primitive}`,
      ) ?? []
    );
  });
  return { ...member, kind: "enum", primitive, values };
}

export function bindResource(owner: Package, token: string, spec: ResourceSpec, pointer: string): Resource {
  const kind = pointer === "#/provider" ? "provider" : spec.isComponent ? "component" : "custom";
  const inputs = once(() =>
    bindProperties(owner, spec.inputProperties, spec.requiredInputs, pointer, ["inputProperties", "requiredInputs"]),
  );
  // The SDKs' base classes already declare `urn` and `id`.
  const isOwn = ({ name }: Property): boolean => name !== "urn" && (name !== "id" || kind === "component");
  // A provider's config is stored as strings, so only string properties come back with their declared type.
  const keepsItsType = ({ type }: Property): boolean =>
    kind !== "provider" || (type.kind === "enum" ? type.definition.primitive : type.kind) === "string";
  const outputs = once(() =>
    bindProperties(owner, spec.properties, spec.required, pointer).filter(isOwn).filter(keepsItsType),
  );
  const { stateInputs } = spec;
  const state = once(
    () =>
      stateInputs &&
      bindProperties(owner, stateInputs.properties, stateInputs.required, pointerTo(pointer, "stateInputs")),
  );
  const methods = once(() =>
    sortedEntries(spec.methods).flatMap(([name, target]) => {
      const found = owner.function(target);
      if (found && getOwn(owner.spec.functions?.[target]?.inputs?.properties, SELF)) return { name, function: found };
      return (
        owner.report(
          "error",
          pointerTo(pointer, "methods", name),
          found ? `${target} has no input ${SELF}` : `there is no function ${target}`,
        ) ?? []
      );
    }),
  );
  return {
    ...bindMember(owner, token, spec, pointer),
    kind,
    aliases: (spec.aliases ?? []).flatMap((alias) => (typeof alias === "string" ? alias : (alias.type ?? []))),
    get inputs() {
      return inputs();
    },
    get outputs() {
      return outputs();
    },
    get state() {
      return state();
    },
    get methods() {
      return methods();
    },
  };
}

export function bindFunction(owner: Package, token: string, spec: FunctionSpec): PackageFunction {
  const pointer = pointerTo("#/functions", token);
  const key = spec.returnType ? "returnType" : "outputs";
  const result = spec[key];
  const isTyped =
    result &&
    !result.properties &&
    Boolean(result.$ref ?? result.oneOf ?? result.additionalProperties ?? (result.type && result.type !== "object"));
  const inputs = bindProperties(
    owner,
    spec.inputs?.properties,
    spec.inputs?.required,
    pointerTo(pointer, "inputs"),
  ).filter(({ name }) => name !== SELF);
  const order = spec.multiArgumentInputs ?? [];
  if (order.length > 0 && order.toSorted().join() !== inputs.map(({ name }) => name).join())
    owner.report("error", pointerTo(pointer, "multiArgumentInputs"), "it has to list each input once");
  const outputs =
    result && !isTyped ? bindProperties(owner, result.properties, result.required, pointerTo(pointer, key)) : [];
  return {
    ...bindMember(owner, token, spec, pointer),
    kind: "function",
    isPositional: order.length > 0,
    isPlain: result?.plain === true,
    inputs: inputs.sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name)),
    outputs: !isTyped && (result ?? spec.plain === false) ? outputs : undefined,
    isOutputOnly: spec.plain === false,
    returns: isTyped ? bindType(owner, result, pointerTo(pointer, key)) : undefined,
  };
}
