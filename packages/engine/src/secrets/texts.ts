// Sorts the texts of a value into those that are secret and those that are in plain.
import {
  Archive,
  Asset,
  asSecret,
  ByteString,
  isList,
  isPropertyMap,
  mapValues,
  OutputValue,
  type PropertyMap,
  type PropertyValue,
  type ResourceState,
  Secret,
  unwrapSecret,
} from "@purlin/model";

/**
 * A `whole` text is marked secret itself. A `member` or a `key` lies inside a secret list or map, which is often
 * secret because of only one of its members. So those two count only where nothing else has them in plain.
 */
export interface SecretText {
  readonly text: string;
  readonly kind: "whole" | "member" | "key";
  /** For a key: the text of its value. */
  readonly value?: string | undefined;
}

export type Properties = Pick<ResourceState, "inputs" | "outputs" | "additionalSecretOutputs" | "replacementTrigger">;

/** These say next to nothing, and masking them would show what they are. */
const TRIVIAL: ReadonlySet<string> = new Set(["", "0", "1", "true", "false", "null"]);

export function isTrivial(text: string): boolean {
  return TRIVIAL.has(text.trim());
}

export function secretTextsIn(value: PropertyValue | undefined): SecretText[] {
  const found: SecretText[] = [];
  function visit(part: PropertyValue, kind: "whole" | "member" | undefined): void {
    if (typeof part !== "object" || part === null || part instanceof Asset || part instanceof ByteString) {
      const text = kind && textOf(part);
      if (kind && text !== undefined && !isTrivial(text)) found.push({ text, kind });
    } else if (part instanceof Secret) {
      visit(part.value, "whole");
    } else if (part instanceof OutputValue) {
      visit(part.lowered(), kind);
    } else if (isList(part)) {
      for (const item of part) visit(item, kind && "member");
    } else if (part instanceof Archive) {
      for (const item of Object.values(part.source)) visit(item as PropertyValue, kind && "member");
    } else if (isPropertyMap(part)) {
      for (const [key, item] of Object.entries(part)) {
        if (kind && !isTrivial(key)) found.push({ text: key, kind: "key", value: textOf(unwrapSecret(item)) });
        visit(item, kind && "member");
      }
    }
  }
  visit(value ?? null, undefined);
  return found;
}

/** The keys, strings and numbers of a value that are outside its secrets. */
export function plainTextsIn(value: PropertyValue | undefined, texts = new Set<string>()): Set<string> {
  if (isList(value)) {
    for (const item of value) plainTextsIn(item, texts);
  } else if (isPropertyMap(value)) {
    for (const [key, item] of Object.entries(value)) plainTextsIn(item, texts.add(key));
  } else {
    const text = textOf(value ?? null);
    if (text !== undefined) texts.add(text);
  }
  return texts;
}

export function textOf(value: PropertyValue): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (value instanceof Asset) return value.source.text ?? value.source.uri ?? value.source.path;
  return value instanceof ByteString ? value.base64 : undefined;
}

/** What is really secret about a resource. A provider's secret copy of a plain input is not. */
export function secretTextsOf(resource: Properties): Record<"given" | "returned", SecretText[]> {
  const inputs = withDeclaredSecrets(resource.inputs ?? {}, resource);
  const given = secretTextsIn([inputs, resource.replacementTrigger ?? null]);
  const returned = secretTextsIn(mapValues(resource.outputs ?? {}, withoutBookkeepingMark));
  if (returned.length === 0 && given.every(isWhole)) return { given, returned };
  const plainInputs = plainTextsIn(inputs);
  const plainOutputs = returned.every(isWhole) ? undefined : plainTextsIn(resource.outputs);
  return {
    given: given.filter((secret) => isWhole(secret) || !plainInputs.has(secret.text)),
    returned: returned.filter(
      (secret) => !plainInputs.has(secret.text) && (isWhole(secret) || !plainOutputs?.has(secret.text)),
    ),
  };
}

export function isWhole({ kind }: SecretText): boolean {
  return kind === "whole";
}

/** Marks the properties that the option `additionalSecretOutputs` names. */
export function withDeclaredSecrets(values: PropertyMap, { additionalSecretOutputs: names }: Properties): PropertyMap {
  return names ? mapValues(values, (value, key) => (names.includes(key) ? asSecret(value) : value)) : values;
}

/** A name that starts with two underscores is for the provider's own records, such as `__inputs`. */
export function isBookkeeping(key: string): boolean {
  return key.startsWith("__");
}

/** Providers mark such a record secret in case it holds a secret. Only the marks inside it say that it does. */
function withoutBookkeepingMark(value: PropertyValue, key: string): PropertyValue {
  const record = unwrapSecret(value);
  return isBookkeeping(key) && isPropertyMap(record) ? record : value;
}
