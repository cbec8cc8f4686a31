import { getOwn, isList, type Json } from "@purlin/model";
import { type NodeOf, primitiveOf, type Type } from "@purlin/pcl";
import type { RunRequest } from "@purlin/protocol/pulumi/language";
import type { Session } from "./session.js";
import { ProgramError, type Value } from "./values.js";

/** It is worded and logged as the SDKs do it, since tools look for that. */
export class MissingConfigError extends ProgramError {}

export function fullKey(key: string, { project }: RunRequest): string {
  return key.includes(":") ? key : `${project}:${key}`;
}

/** Reads a config value and converts it to its declared type. Returns null for an optional one that is not set. */
export function readConfig(node: NodeOf<"config">, { request, job }: Pick<Session, "request" | "job">): Value {
  const key = fullKey(node.logicalName, request);
  const text = getOwn(request.config, key);
  if (text === undefined && node.isOptional) return null;
  if (text === undefined) {
    // Purlin sets this for all that it starts. Pulumi's CLI can run this host too.
    const cli = job.env.PURLIN_PACKAGE_PATH ? "purlin" : "pulumi";
    const stack = [request.organization, request.project, request.stack].filter(Boolean).join("/");
    const hint = `Run \`${cli} config set ${node.isSecret ? "--secret " : ""}${key} <value> --stack ${stack}\`.`;
    throw new MissingConfigError(node.range, `Missing required configuration variable '${key}'`, hint);
  }
  function conform(json: Json, type: Type): Value {
    const wrong = (): never => {
      throw new ProgramError(node.range, `the config value ${key} does not have the type that is declared here`);
    };
    if (type.kind === "optional") return json === null ? null : conform(json, type.element);
    const isAny = type.kind === "dynamic";
    if (json === null || typeof json !== "object") return isAny ? json : (conformPrimitive(json, type) ?? wrong());
    const partOf = (name: string | number): Type | undefined =>
      "element" in type
        ? type.element
        : type.kind === "tuple"
          ? type.items[Number(name)]
          : type.kind === "object"
            ? type.properties.get(String(name))
            : type;
    if (isList(json))
      return isAny || type.kind === "list" || type.kind === "tuple"
        ? json.map((item, at) => conform(item, partOf(at) ?? wrong()))
        : wrong();
    if (!isAny && type.kind !== "map" && type.kind !== "object") return wrong();
    if (
      type.kind === "object" &&
      [...type.properties].some(
        ([name, { kind }]) => kind !== "optional" && kind !== "dynamic" && !Object.hasOwn(json, name),
      )
    )
      return wrong();
    return new Map(
      Object.entries(json).map(([name, item]) => [name, conform(item, partOf(name) ?? { kind: "dynamic" })]),
    );
  }
  return conform(primitiveOf(node.type) ? text : parse(text), node.type);
}

function parse(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return text;
  }
}

function conformPrimitive(json: null | boolean | number | string, type: Type): Value | undefined {
  const kind = json === null ? undefined : primitiveOf(type);
  const text = String(json);
  if (kind === "string") return text;
  if (kind === "bool") return text === "true" || text === "false" ? text === "true" : undefined;
  return kind && text.trim() !== "" && (kind === "int" ? Number.isInteger : Number.isFinite)(Number(text))
    ? Number(text)
    : undefined;
}
