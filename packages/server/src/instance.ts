import type { Database } from "./database/database.js";
import type { MasterKeys } from "./keys/master-keys.js";
import type { Outbound } from "./outbound.js";
import type { Outlines } from "./stacks/outlines.js";

/** What one instance works with. All that it shares with others is in the database. */
export interface Instance {
  readonly database: Database;
  readonly masterKeys: MasterKeys;
  readonly outbound: Outbound;
  readonly outlines: Outlines;
}
