import { getOwn } from "@purlin/model";
import type { Documented, Package, Primitive, Property, Type } from "./model.js";
import type { Described, PropertySpec, Scalar, TypeSpec } from "./spec.js";

const PRIMITIVES: readonly string[] = ["string", "integer", "number", "boolean"];
const BUILT_IN: Readonly<Record<string, "any" | "asset" | "archive">> = {
  Any: "any",
  Json: "any",
  Asset: "asset",
  Archive: "archive",
};
export const REFERENCE =
  /^(?:(?:https?:\/\/[^#]*?)?\/([\w-]+)\/v([^/#]+)\/schema\.json)?#\/(?:(provider)|(types|resources)\/(.+))$/s;

export function isPrimitive(name: string | undefined): name is Primitive {
  return PRIMITIVES.includes(name ?? "");
}

export function pointerTo(pointer: string, ...keys: readonly (string | number)[]): string {
  return keys.reduce<string>(
    (path, key) => `${path}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`,
    pointer,
  );
}

export function documentationOf({ description, deprecationMessage }: Described): Documented {
  return { description: description || undefined, deprecation: deprecationMessage || undefined };
}

export function sortedEntries<T>(entries: Readonly<Record<string, T>> = {}): [string, T][] {
  return Object.entries(entries).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Binds a type. An invalid one is reported and bound as `any`, so that one pass finds every problem. */
export function bindType(owner: Package, spec: TypeSpec, pointer: string): Type {
  const plain = spec.plain === true;
  const { type, $ref, oneOf, items, additionalProperties } = spec;
  if ($ref !== undefined)
    return (
      bindReference(owner, $ref, pointerTo(pointer, "$ref"), plain) ?? { kind: isPrimitive(type) ? type : "any", plain }
    );
  if (oneOf) {
    if (oneOf.length < 2) owner.report("error", pointerTo(pointer, "oneOf"), "a union needs at least two types");
    const members = oneOf.map((member, index) => bindType(owner, member, pointerTo(pointer, "oneOf", index)));
    return members.length > 0
      ? { kind: "union", members, discriminator: spec.discriminator?.propertyName, plain }
      : { kind: "any", plain };
  }
  if (isPrimitive(type)) return { kind: type, plain };
  if (type === "array" && items)
    return { kind: "array", element: bindType(owner, items, pointerTo(pointer, "items")), plain };
  if (type === "object")
    return {
      kind: "map",
      element: bindType(owner, additionalProperties ?? { type: "string" }, pointerTo(pointer, "additionalProperties")),
      plain,
    };
  if (type === "array") owner.report("error", pointer, "an array needs `items`");
  else
    owner.report(
      "error",
      pointerTo(pointer, ...(type ? ["type"] : [])),
      type ? `"${type}" is not a type` : "it needs a `type`, a `$ref` or `oneOf`",
    );
  return { kind: "any", plain };
}

/** Resolves a `$ref`. Returns undefined if its target is missing or an overlay, and the value is then untyped. */
function bindReference(owner: Package, reference: string, pointer: string, plain: boolean): Type | undefined {
  const builtIn = getOwn(BUILT_IN, /^pulumi\.json#\/(\w+)$/.exec(reference)?.[1] ?? "");
  if (builtIn) return { kind: builtIn, plain };
  const [matched, name = owner.name, version = "", provider, section, encoded = ""] = REFERENCE.exec(reference) ?? [];
  if (!matched) return owner.report("error", pointer, `"${reference}" is not a reference such as #/types/<token>`);
  const target = name === owner.name ? owner : owner.external(name, version);
  if (!target)
    return owner.report(
      "warning",
      pointer,
      `the package ${name} ${version} is not available, so this value is untyped`,
    );
  const token = provider ? `pulumi:providers:${name}` : decodeToken(encoded);
  const definition = section === "types" ? target.type(token) : target.resource(token);
  if (definition?.kind === "object") return { kind: "object", definition, plain };
  if (definition?.kind === "enum") return { kind: "enum", definition, plain };
  if (definition) return { kind: "resource", definition, plain };
  const isOverlay = getOwn<Described>(
    section === "types" ? target.spec.types : target.spec.resources,
    token,
  )?.isOverlay;
  return isOverlay
    ? undefined
    : owner.report("dangling", pointer, `${name} has no ${section === "types" ? "type" : "resource"} ${token}`);
}

function decodeToken(token: string): string {
  try {
    return decodeURIComponent(token);
  } catch {
    return token;
  }
}

/** Binds properties, sorted by name. The last argument names the keys under `pointer` that problems are reported at. */
export function bindProperties(
  owner: Package,
  specs: Readonly<Record<string, PropertySpec>> | undefined,
  required: readonly string[] = [],
  pointer: string,
  [propertiesKey, requiredKey]: readonly [string, string] = ["properties", "required"],
): Property[] {
  required.forEach((name, index) => {
    if (!getOwn(specs, name))
      owner.report("error", pointerTo(pointer, requiredKey, index), `"${name}" is required, and is not a property`);
  });
  const needed = new Set(required);
  return sortedEntries(specs).map(([name, spec]) => {
    const at = pointerTo(pointer, propertiesKey, name);
    if (!/^[^\p{C}\p{Z}]+$/u.test(name))
      owner.report("error", at, "a property's name has to be printable, with no space in it");
    const type = bindType(owner, spec, at);
    const [constant, value] = (["const", "default"] as const).map((key) => {
      const given = spec[key];
      return given === undefined || matchesType(given, type)
        ? given
        : owner.report("error", pointerTo(at, key), `${JSON.stringify(given)} is not of the property's type`);
    });
    const environment = spec.defaultInfo?.environment ?? [];
    return {
      name,
      type,
      constant,
      required: needed.has(name),
      secret: spec.secret === true,
      ...documentationOf(spec),
      default: value !== undefined || environment.length > 0 ? { value, environment } : undefined,
      replaceOnChanges: spec.replaceOnChanges === true,
      willReplaceOnChanges: spec.willReplaceOnChanges === true,
    };
  });
}

export function matchesType(value: Scalar, type: Type): boolean {
  switch (type.kind) {
    case "any":
      return true;
    case "union":
      return type.members.some((member) => matchesType(value, member));
    case "enum":
      return type.definition.values.some((member) => member.value === value);
    case "integer":
      return Number.isSafeInteger(value);
    case "number":
      return Number.isFinite(value);
    default:
      return typeof value === type.kind;
  }
}
