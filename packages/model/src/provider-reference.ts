import { PurlinError } from "./error.js";
import { isUrn, parseUrn, type Urn } from "./urn.js";

const PROVIDER_TYPE_PREFIX = "pulumi:providers:";

/** Names one provider instance. The ID tells a provider from the one that replaced it. */
export interface ProviderReference {
  readonly urn: Urn;
  readonly id: string;
}

export function providerType(packageName: string): string {
  return PROVIDER_TYPE_PREFIX + packageName;
}

export function isProviderType(type: string): boolean {
  return type.startsWith(PROVIDER_TYPE_PREFIX) && type.length > PROVIDER_TYPE_PREFIX.length;
}

/** Whether the provider at this URN is one that the engine made itself. */
export function isDefaultProviderUrn(urn: string): boolean {
  return /^default(_|$)/.test(parseUrn(urn).name);
}

/** The package of a resource type, a provider type or a function token. */
export function packageOf(token: string): string {
  return isProviderType(token) ? token.slice(PROVIDER_TYPE_PREFIX.length) : (token.split(":", 1)[0] ?? token);
}

export function formatProviderReference({ urn, id }: ProviderReference): string {
  return `${urn}::${id}`;
}

export function tryParseProviderReference(text: string): ProviderReference | undefined {
  const split = text.lastIndexOf("::");
  const urn = text.slice(0, Math.max(split, 0));
  return isUrn(urn) && isProviderType(parseUrn(urn).type) ? { urn, id: text.slice(split + 2) } : undefined;
}

export function parseProviderReference(text: string): ProviderReference {
  const reference = tryParseProviderReference(text);
  if (reference) return reference;
  throw new PurlinError("INVALID_PROVIDER_REFERENCE", `"${text}" is not a provider reference`, {
    hint: "A reference is a provider's URN, then `::`, then its ID.",
  });
}

/** Whether an entry stands for a real object. Components and providers exist only in state. */
export function hasObject({ custom, type }: { readonly custom?: boolean | undefined; readonly type: string }): boolean {
  return custom === true && !isProviderType(type);
}
