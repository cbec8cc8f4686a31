// Where views come from: a server's database, or a self-managed backend. A source hands over what is stored, secrets
// included, and the views mask them.
import type { EngineEvent, StoredDeployment } from "@purlin/model";
import type { ListedStack, Session, StackFacts, UpdateFacts } from "../api.js";
import type { Note } from "./notes.js";

export type Query = Readonly<Record<string, string | undefined>>;

/** A state that has not been read yet. */
export interface StateHandle {
  /** Equal for equal states. A state without one is not cached. */
  readonly key: string | undefined;
  read(): Promise<StoredDeployment>;
  /** A quicker test than reading the state. It may say yes in error, but never no. */
  mayHaveSecretIds?(): Promise<boolean>;
}

export interface RecordedUpdate {
  readonly facts: UpdateFacts;
  readonly updateId?: string | undefined;
  /** A secret has no `text`. */
  readonly config: readonly { readonly key: string; readonly text: string | undefined }[];
  readonly origin: Readonly<Record<string, string>>;
  /** Unset for a preview, and where history has been pruned. */
  readonly before: StateHandle | undefined;
  /** The state that it has left, or has reached so far. */
  readonly after: StateHandle | undefined;
  readonly events?: EventSource | undefined;
}

export interface EventSource {
  /** In the order of their sequence numbers. */
  notes(): Promise<Note[]>;
  /** Reads at least the events that have these sequence numbers, which `notes` has given. */
  read(sequences: readonly number[]): Promise<EngineEvent[]>;
}

export interface StackSource {
  facts(): Promise<StackFacts>;
  current(): Promise<StateHandle>;
  /** Newest first. With `previews`, those that history does not list. */
  updates(range: { skip: number; limit: number; previews?: boolean }): Promise<RecordedUpdate[]>;
  /** By its version, or by the ID of a preview. */
  update(id: string): Promise<RecordedUpdate | undefined>;
}

export interface StackIndex {
  /** The names of other stacks, as the program wrote them. */
  readonly references: readonly string[];
  readonly resources: readonly (readonly [urn: string, id: string])[];
}

/** The stacks that one user may see. */
export interface Source {
  session(): Promise<Session>;
  stacks(): Promise<ListedStack[]>;
  /** In order of the stacks' names. A state that cannot be read has no index. */
  indexes(): AsyncIterable<{ readonly stack: string; readonly index: StackIndex["resources"] | undefined }>;
}

/** A view that cannot be given. The message is for the user. */
export class ViewError extends Error {
  constructor(
    readonly status: 400 | 404,
    message: string,
  ) {
    super(message);
  }
}
