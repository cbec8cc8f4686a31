/** What the console's list and search need of a stack's state. It can always be made again from the snapshot. */
export interface IndexRow {
  stack_id: string;
  /** The snapshot that it describes. */
  snapshot: string;
  /** JSON: the names of the stacks that it refers to. */
  refers_to: string;
  /** Gzipped JSON: the URN and the masked ID of each resource. */
  data: Uint8Array;
}

/** A change that a browser has asked for. */
export interface ActionRow {
  /** A digest of the session and of the request's idempotency key. */
  id: string;
  expires: number;
  /** The answer, under a key that only a repeat of the request can derive. Null until there is one. */
  answer: string | null;
}

export interface ConsoleTables {
  stack_indexes: IndexRow;
  console_actions: ActionRow;
}

export const CONSOLE_KEYS = { stack_indexes: ["stack_id"], console_actions: ["id"] } as const;
