import { parsePropertyPath, type PropertyPath, PurlinError } from "@purlin/model";

export interface ConfigKey {
  /** `namespace:name`. */
  readonly key: string;
  /** Inside the value of that key. */
  readonly path: PropertyPath;
}

/** A key without a namespace is the project's. With `isPath`, the text goes on into the value, as in `a.b[0]`. */
export function parseConfigKey(text: string, project: string, isPath = false): ConfigKey {
  const [first, ...path] = isPath ? parsePropertyPath(text) : [text];
  const key = typeof first === "string" ? normalizeKey(first, project) : undefined;
  if (key && !path.includes("secure")) return { key, path };
  throw new PurlinError("CONFIG_KEY_INVALID", `"${text}" is not a config key`, {
    hint: key ? "The name `secure` is reserved for secrets." : "Write `name` or `namespace:name`.",
  });
}

export function normalizeKey(text: string, project: string): string | undefined {
  const [, namespace = project, name] = /^(?:([^:]+):(?:config:)?)?([^:]+)$/.exec(text) ?? [];
  return name && `${namespace}:${name}`;
}
