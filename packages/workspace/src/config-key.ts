import { parsePropertyPath, type PropertyPath, PurlinError } from "@purlin/model";

export interface ConfigKey {
  /** `namespace:name`. */
  readonly key: string;
  /** Inside the value of that key. */
  readonly path: PropertyPath;
}

/** A key without a namespace is the project's. With `isPath`, the text goes on into the value, as in `a.b[0]`. */
export function parseConfigKey(text: string, project: string, isPath = false): ConfigKey {
  // A colon after a dot or a bracket belongs to the path, unless that dot is in the project's name.
  const namespace = text.startsWith(`${project}:`) ? `${project}:` : (/^[^:.[]+:/.exec(text)?.[0] ?? "");
  const rest = text.slice(namespace.length);
  const [first, ...path] = isPath ? parsePropertyPath(rest) : [rest];
  const key = typeof first === "string" ? normalizeKey(namespace + first, project) : undefined;
  if (key) return { key, path };
  throw new PurlinError("CONFIG_KEY_INVALID", `"${text}" is not a config key`, {
    hint: "Write `name` or `namespace:name`.",
  });
}

export function normalizeKey(text: string, project: string): string | undefined {
  const [, namespace = project, name] = /^(?:([^:]+):(?:config:)?)?([^:]+)$/.exec(text) ?? [];
  return name && `${namespace}:${name}`;
}
