// What a generated SDK would do for its package: name the plugin, fill in defaults and mark secrets.
import { pluginOf } from "@purlin/codegen-core";
import type { Package, Property, Type } from "@purlin/schema";
import type { Session } from "./session.js";
import { asSecret, Output, type Value } from "./values.js";

export interface PluginFields {
  readonly version?: string;
  readonly pluginDownloadURL?: string;
  readonly packageRef?: string;
}

const registered = new WeakMap<Package, Promise<PluginFields>>();

export function pluginFields(bound: Package, session: Session): Promise<PluginFields> {
  async function register(): Promise<PluginFields> {
    const { base, version, server } = pluginOf(bound);
    if (!base) return { version, pluginDownloadURL: server };
    const own = { name: bound.name, version, value: Buffer.from(base.value, "base64") };
    const request = {
      name: base.name,
      version: base.version,
      downloadUrl: server,
      [base.isExtension ? "extension" : "parameterization"]: own,
    };
    return { packageRef: (await session.call((options) => session.monitor.registerPackage(request, options))).ref };
  }
  const fields = registered.get(bound) ?? register();
  registered.set(bound, fields);
  return fields;
}

/** Returns the inputs with the schema's constants and defaults filled in. */
export function withDefaults(
  given: ReadonlyMap<string, Value>,
  properties: readonly Property[],
  session: Session,
): Map<string, Value> {
  const filled = new Map(given);
  for (const property of properties) {
    const value = filled.get(property.name) ?? property.constant ?? defaultOf(property, session);
    if (value !== null) filled.set(property.name, withNestedDefaults(value, property.type, session));
  }
  return filled;
}

function withNestedDefaults(value: Value, type: Type, session: Session): Value {
  if (type.kind !== "object") return value;
  if (value instanceof Map) return withDefaults(value, type.definition.properties, session);
  if (!(value instanceof Output)) return value;
  return new Output(
    value.settled().then((it) => ({ ...it, value: it.value && withNestedDefaults(it.value, type, session) })),
  );
}

/** As in the SDKs, an environment variable that is not of the property's type is ignored. */
function defaultOf({ default: fallback, type }: Property, { job }: Session): Value {
  const text = fallback?.environment.map((name) => job.env[name]).find(Boolean);
  return (text === undefined ? undefined : parseAs(type, text)) ?? fallback?.value ?? null;
}

function parseAs(type: Type, text: string): Value | undefined {
  const kind = type.kind === "enum" ? type.definition.primitive : type.kind;
  if (kind === "boolean") return /^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined;
  if (kind !== "integer" && kind !== "number") return text;
  return (kind === "integer" ? Number.isInteger : Number.isFinite)(Number(text)) ? Number(text) : undefined;
}

/** Marks the inputs that the schema declares secret. */
export function withSecrets(given: Map<string, Value>, properties: readonly Property[]): Map<string, Value> {
  for (const { name } of properties.filter(({ secret, type }) => secret && !type.plain)) {
    const value = given.get(name) ?? null;
    if (value !== null) given.set(name, asSecret(value));
  }
  return given;
}
