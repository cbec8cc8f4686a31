import type { IssuerKeys } from "./issuers/keys.js";
import type { Database } from "./database/database.js";
import type { RateLimits } from "./http/limits.js";
import type { MasterKeys } from "./keys/master-keys.js";
import type { Outbound } from "./outbound.js";
import type { SignOnProvider } from "./sign-on/provider.js";
import type { Outlines } from "./stacks/outlines.js";

/** What one instance works with. All that it shares with others is in the database. */
export interface Instance {
  readonly database: Database;
  readonly masterKeys: MasterKeys;
  readonly outbound: Outbound;
  readonly outlines: Outlines;
  readonly limits: RateLimits;
  readonly issuerKeys: IssuerKeys;
  /** Undefined on a server without an identity provider. */
  readonly signOn: SignOnProvider | undefined;
}
