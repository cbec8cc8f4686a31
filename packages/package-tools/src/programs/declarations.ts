// Writes the PCL that declares resources of a stack.
import { build, type Expression, printBody } from "@purlin/hcl";
import {
  Archive,
  asSecret,
  Asset,
  isDefaultProviderUrn,
  isList,
  isPropertyMap,
  isProviderType,
  parseUrn,
  type PropertyMap,
  type PropertyValue,
  PurlinError,
  ResourceReference,
  type ResourceState,
  Secret,
  STACK_TYPE,
  tryParseProviderReference,
} from "@purlin/model";
import type { Property, Resource, Type } from "@purlin/schema";

type Block = ReturnType<typeof build.block>;

export interface Declarations {
  readonly source: string;
  /** The keys that stand for secrets, and where each value is now. */
  readonly secrets: readonly { readonly key: string; readonly urn: string; readonly path: string }[];
}

/** Declares the wanted resources and all that they refer to, so that the code is complete. */
export async function declarationsOf(
  wanted: readonly ResourceState[],
  stack: ReadonlyMap<string, ResourceState>,
  schemaOf: (resource: ResourceState) => Promise<Resource | undefined>,
): Promise<Declarations> {
  const blocks: Block[] = [];
  const secrets: Declarations["secrets"][number][] = [];
  const taken = new Set(["true", "false", "null", "range", "for"]);
  const variables = new Map<string, string>();
  const waiting = [] as ResourceState[];

  function claim(name: string): string {
    const base = name
      .replace(/[^A-Za-z0-9]+(.?)/g, (_, next: string) => next.toUpperCase())
      .replace(/^(?![A-Za-z])/, "r");
    let free = base;
    for (let n = 2; taken.has(free); n++) free = `${base}${n}`;
    taken.add(free);
    return free;
  }

  function refer(urn: string): Expression {
    const resource = stack.get(urn);
    if (!resource) throw new PurlinError("CONVERSION_FAILED", `${urn} is referred to, and is not in the stack`);
    if (!variables.has(urn)) waiting.push(resource);
    variables.set(urn, variables.get(urn) ?? claim(parseUrn(urn).name));
    return build.variable(variables.get(urn) ?? "");
  }

  function write(value: PropertyValue, type: Type | undefined, urn: string, path: string): Expression {
    if (value instanceof Secret) {
      const key = claim(`${variables.get(urn)}-${path}`);
      const held = { string: "string", number: "number", boolean: "bool" }[typeof value.value as string];
      blocks.push(build.block("config", [key, held ?? "any"], [build.attribute("secret", build.literal(true))]));
      secrets.push({ key, urn, path });
      return build.variable(key);
    }
    if (value instanceof ResourceReference) return refer(value.urn);
    if (value instanceof Asset || value instanceof Archive) return fileOf(value);
    const element = type && "element" in type ? type.element : undefined;
    if (isList(value)) return build.tuple(value.map((item, at) => write(item, element, urn, `${path}[${at}]`)));
    if (!isPropertyMap(value)) return build.literal(typeof value === "object" ? null : value);
    if (type?.kind === "object") return build.object(fields(value, type.definition.properties, urn, `${path}.`));
    return build.object(Object.entries(value).map(([key, item]) => [key, write(item, element, urn, `${path}.${key}`)]));
  }

  /** Providers keep notes of their own among the inputs, which the schema does not have. */
  function fields(
    values: PropertyMap,
    properties: readonly Property[],
    urn: string,
    prefix: string,
  ): [string, Expression][] {
    return properties.flatMap(({ name, type, secret }): [string, Expression][] => {
      const value = Object.hasOwn(values, name) ? (values[name] ?? null) : null;
      if (value === null) return [];
      const plain = isProviderType(parseUrn(urn).type) ? decoded(value, type) : value;
      // A provider may read as plain text what its schema calls a secret.
      return [[name, write(secret ? asSecret(plain) : plain, type, urn, prefix + name)]];
    });
  }

  for (const { urn } of wanted) refer(urn);
  const imported = new Set(wanted);
  for (const resource of waiting) {
    const { urn, type, parent, protect, inputs = {} } = resource;
    const schema = await schemaOf(resource);
    const variable = variables.get(urn) ?? "";
    const { name } = parseUrn(urn);
    const provider = tryParseProviderReference(resource.provider ?? "")?.urn;
    const options = [
      ...(parent && parseUrn(parent).type !== STACK_TYPE ? [build.attribute("parent", refer(parent))] : []),
      ...(provider && !isDefaultProviderUrn(provider) ? [build.attribute("provider", refer(provider))] : []),
      ...(protect ? [build.attribute("protect", build.literal(true))] : []),
    ];
    const items = [
      ...(variable === name ? [] : [build.attribute("__logicalName", build.literal(name))]),
      ...(schema
        ? fields(inputs, schema.inputs, urn, "").map(([key, value]) => build.attribute(key, value))
        : [build.attribute("token", build.literal(type))]),
      ...(options.length > 0 ? [build.block("options", [], options)] : []),
    ];
    const block = schema
      ? build.block("resource", [variable, type], items)
      : build.block("component", [variable], items);
    blocks.push(
      imported.has(resource)
        ? block
        : {
            ...block,
            leading: [
              { marker: "//", text: " This was in the stack before. Use the program's own declaration of it." },
            ],
          },
    );
  }
  return { source: printBody({ items: blocks }), secrets };
}

/** SDKs send the config of a provider as JSON in strings. */
function decoded(value: PropertyValue, { kind }: Type): PropertyValue {
  if (typeof value !== "string" || kind === "string" || kind === "enum") return value;
  try {
    return JSON.parse(value) as PropertyValue;
  } catch {
    return value;
  }
}

function fileOf(value: Asset | Archive): Expression {
  const { source } = value;
  const kind = value instanceof Asset ? "Asset" : "Archive";
  if ("path" in source && source.path !== undefined) return build.call(`file${kind}`, build.literal(source.path));
  if ("uri" in source && source.uri !== undefined) return build.call(`remote${kind}`, build.literal(source.uri));
  if ("text" in source && source.text !== undefined) return build.call("stringAsset", build.literal(source.text));
  if ("assets" in source && source.assets !== undefined)
    return build.call(
      "assetArchive",
      build.object(Object.entries(source.assets).map(([name, item]) => [name, fileOf(item)])),
    );
  throw new PurlinError("CONVERSION_FAILED", `an ${kind.toLowerCase()} is known only by its hash`);
}
