import { hasSecretId, type PropertyMap, type ResourceState, type Urn, withSecretId } from "@purlin/model";

/** What a program asks for. */
export interface Goal {
  /** The entry as it should be recorded, before a provider has checked its inputs or given it an ID and outputs. */
  readonly wanted: ResourceState & { readonly inputs: PropertyMap };
  /** URNs that the resource may have had before. */
  readonly aliases?: readonly Urn[];
  /** The object to adopt instead of creating one. */
  readonly importId?: string | undefined;
  /** Overrides the provider's choice. */
  readonly deleteBeforeReplace?: boolean | undefined;
}

/** Options that say how to treat a resource, and not where it stands among the others. */
const BEHAVIOUR_FIELDS = [
  "protect",
  "retainOnDelete",
  "additionalSecretOutputs",
  "customTimeouts",
  "ignoreChanges",
  "replaceOnChanges",
  "hideDiff",
  "resourceHooks",
] as const;

/** Fields that each registration states afresh. */
const DECLARED_FIELDS = [
  ...BEHAVIOUR_FIELDS,
  "parent",
  "provider",
  "dependencies",
  "propertyDependencies",
  "deletedWith",
  "replaceWith",
  "replacementTrigger",
  "importID",
  "extensionRef",
  "snippetID",
  "sourcePosition",
  "stackTrace",
  "external",
] as const;

export function without(state: ResourceState, ...fields: readonly (keyof ResourceState)[]): ResourceState {
  const kept = Object.entries(state).filter(([field]) => !fields.includes(field as keyof ResourceState));
  return Object.fromEntries(kept) as unknown as ResourceState;
}

/** The entry for the same object under a new goal. It keeps what providers said, and fields that we do not know. */
export function carryOver(old: ResourceState, wanted: ResourceState): ResourceState {
  return keepSecretId(old, { ...without(old, ...DECLARED_FIELDS), ...wanted });
}

export function withBehaviourOf(old: ResourceState, wanted: ResourceState): ResourceState {
  const behaviour = BEHAVIOUR_FIELDS.filter((field) => field in wanted).map((field) => [field, wanted[field]] as const);
  return keepSecretId(old, { ...without(old, ...BEHAVIOUR_FIELDS), ...Object.fromEntries(behaviour) });
}

/** An ID stays secret for as long as its object has it, even when the program no longer has the secret. */
function keepSecretId(old: ResourceState, next: ResourceState): ResourceState {
  return hasSecretId(old) ? withSecretId(next) : next;
}
