import type { Actor } from "../access/audit.js";
import type { Database, Queries } from "../database/database.js";
import { notFound } from "../refusal.js";

/** A transaction in which nobody else changes the organization's policy packs and groups. */
export interface PolicyChange extends Queries {
  readonly organization: string;
  readonly actor: Actor;
}

export function changingPolicies<T>(
  database: Database,
  organization: string,
  actor: Actor,
  work: (change: PolicyChange) => Promise<T>,
): Promise<T> {
  return database.write(async ({ db, engine }) => {
    const query = db.selectFrom("organizations").select("name").where("name", "=", organization);
    if (!(await (engine.locksRows ? query.forNoKeyUpdate() : query).executeTakeFirst())) throw notFound("organization");
    return work({ db, engine, organization, actor });
  });
}
