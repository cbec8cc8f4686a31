// Config as a stack file has it, and as the API has it.
import {
  type ExactJson,
  type ExactObject,
  isExactObject,
  isList,
  mapValues,
  parseExactJson,
  toGoJson,
} from "@purlin/model";

export type ApiConfig = Readonly<Record<string, { string: string; secret?: boolean; object?: boolean }>>;

export function toApiConfig(config: ExactObject): ApiConfig {
  return mapValues(config, (value) => {
    if (isSecure(value)) return { string: value.secure, secret: true, object: false };
    if (typeof value !== "object") return { string: String(value), secret: false, object: false };
    return { string: toGoJson(value), secret: hasSecrets(value), object: true };
  });
}

export function fromApiConfig(config: ApiConfig): ExactObject {
  return mapValues(config, ({ string: text, secret, object }): ExactJson => {
    try {
      if (object) return parseExactJson(text);
    } catch {
      // It stays the text that it is.
    }
    return secret ? { secure: text } : text;
  });
}

function isSecure(value: ExactJson): value is { secure: string } {
  return isExactObject(value) && typeof value.secure === "string" && Object.keys(value).length === 1;
}

function hasSecrets(value: ExactJson): boolean {
  if (isSecure(value)) return true;
  if (isList(value)) return value.some(hasSecrets);
  return isExactObject(value) && Object.values(value).some(hasSecrets);
}
