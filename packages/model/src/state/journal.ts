import type { Json, JsonObject } from "../json.js";
import type { Deployment, PendingOperation, SecretsProvider } from "./deployment.js";
import type { Resource } from "./resource.js";

/** The numbers are those of Pulumi's HTTP API. */
export const EntryKind = {
  /** The intent to call a provider. */
  begin: 0,
  /** An outcome. Its state, if any, joins the new resources. */
  success: 1,
  /** The operation changed nothing. */
  failure: 2,
  /** Replaces a resource in place, or without a state removes it and every reference to it. */
  refreshSuccess: 3,
  /** Replaces a resource in place. */
  outputs: 4,
  /** Swaps the base for `newSnapshot`, before any entry has referred to it. */
  write: 5,
  secretsManager: 6,
  /** Makes the result so far the base that later entries index into. */
  rebuiltBaseState: 7,
  extension: 8,
  snippets: 9,
} as const;

export type EntryKind = (typeof EntryKind)[keyof typeof EntryKind];

/**
 * One change to a stack's state. A field that ends in `Old` holds an index into the base's resources, and one that
 * ends in `New` holds the ID of the operation that added the resource.
 */
export interface JournalEntry<Value> {
  readonly version: 1;
  readonly kind: EntryKind;
  readonly sequenceID: number;
  readonly operationID: number;
  readonly state?: Resource<Value>;
  readonly operation?: PendingOperation<Value>;
  readonly removeOld?: number | null;
  readonly removeNew?: number | null;
  /** Sets `delete`. */
  readonly deleteOld?: number | null;
  readonly deleteNew?: number | null;
  /** Sets `pendingReplacement`. */
  readonly pendingReplacementOld?: number | null;
  readonly pendingReplacementNew?: number | null;
  readonly isRefresh?: boolean;
  readonly secretsProvider?: SecretsProvider;
  readonly newSnapshot?: Deployment<Value>;
  readonly snippets?: readonly JsonObject[];
  readonly extensionRef?: string;
  readonly extension?: JsonObject;
  /** The entry holds a non-UTF-8 string, perhaps inside a secret where no reader can see it. */
  readonly requiresByteString?: boolean;
}

export type StoredJournalEntry = JournalEntry<Json>;
