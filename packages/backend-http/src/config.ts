// Config as a stack file has it, and as the API has it.
import { isJsonObject, isList, type Json, type JsonObject, mapValues } from "@purlin/model";

export type ApiConfig = Readonly<Record<string, { string: string; secret?: boolean; object?: boolean }>>;

export function toApiConfig(config: JsonObject): ApiConfig {
  return mapValues(config, (value) => {
    if (isSecure(value)) return { string: value.secure, secret: true, object: false };
    if (typeof value !== "object") return { string: String(value), secret: false, object: false };
    return { string: JSON.stringify(value), secret: hasSecrets(value), object: true };
  });
}

export function fromApiConfig(config: ApiConfig): JsonObject {
  return mapValues(config, ({ string: text, secret, object }): Json => {
    try {
      if (object) return JSON.parse(text) as Json;
    } catch {
      // It stays the text that it is.
    }
    return secret ? { secure: text } : text;
  });
}

function isSecure(value: Json): value is { secure: string } {
  return isJsonObject(value) && typeof value.secure === "string" && Object.keys(value).length === 1;
}

function hasSecrets(value: Json): boolean {
  if (isSecure(value)) return true;
  if (isList(value)) return value.some(hasSecrets);
  return isJsonObject(value) && Object.values(value).some(hasSecrets);
}
