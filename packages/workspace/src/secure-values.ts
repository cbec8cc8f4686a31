// Secrets in config, which are `{secure: ciphertext}` at any depth.
import { isJsonObject, isList, type Json, mapValues } from "@purlin/model";

export function isSecure(value: Json | undefined): value is { readonly secure: string } {
  return isJsonObject(value) && typeof value.secure === "string" && Object.keys(value).length === 1;
}

export function mapSecure(value: Json, convert: (ciphertext: string) => Json): Json {
  if (isSecure(value)) return convert(value.secure);
  if (isList(value)) return value.map((item) => mapSecure(item, convert));
  return isJsonObject(value) ? mapValues(value, (item) => mapSecure(item, convert)) : value;
}

export function ciphertextsIn(values: Iterable<Json>): string[] {
  const found: string[] = [];
  for (const value of values) mapSecure(value, (ciphertext) => found.push(ciphertext));
  return found;
}

export function hasSecrets(value: Json): boolean {
  return ciphertextsIn([value]).length > 0;
}
