// Secrets in config, which are `{secure: ciphertext}` at any depth.
import { type ExactJson, isExactObject, isList, mapValues } from "@purlin/model";

export function isSecure(value: ExactJson | undefined): value is { readonly secure: string } {
  return isExactObject(value) && typeof value.secure === "string" && Object.keys(value).length === 1;
}

export function mapSecure(value: ExactJson, convert: (ciphertext: string) => ExactJson): ExactJson {
  if (isSecure(value)) return convert(value.secure);
  if (isList(value)) return value.map((item) => mapSecure(item, convert));
  return isExactObject(value) ? mapValues(value, (item) => mapSecure(item, convert)) : value;
}

export function ciphertextsIn(values: Iterable<ExactJson>): string[] {
  const found: string[] = [];
  for (const value of values) mapSecure(value, (ciphertext) => found.push(ciphertext));
  return found;
}

export function hasSecrets(value: ExactJson): boolean {
  return ciphertextsIn([value]).length > 0;
}
