import type { AdminListings, JsonObject } from "@purlin/model";
import { type RawBuilder, sql } from "kysely";
import { isId, newId, type Queries } from "../database/database.js";
import { fullName, type StackName } from "../names.js";
import { badRequest } from "../refusal.js";

export interface Actor {
  readonly name: string;
  readonly address: string;
}

/** An entry has to meet every condition that is given. */
export interface AuditFilter {
  /** Its full name at the time. */
  readonly stack?: string | undefined;
  /** Who acted. */
  readonly user?: string | undefined;
  /** A whole action, or the part before its dot. */
  readonly action?: string | undefined;
  /** Unix milliseconds. `since` is included, and `until` is not. */
  readonly since?: number | undefined;
  readonly until?: number | undefined;
  readonly continuationToken?: string | undefined;
}

/** Whoever runs a command on the server's own machine. No user can have this name. */
export const OPERATOR: Actor = { name: "(operator)", address: "" };
const PAGE_SIZE = 100;

/** Call it in the transaction of the change, so that neither exists without the other. */
export async function record(
  { db }: Queries,
  { name: actor, address }: Actor,
  action: string,
  organization: string | null,
  details: JsonObject,
): Promise<void> {
  // The stack comes first in `details`, which is how the filter finds it.
  await db
    .insertInto("audit")
    .values({
      id: newId(),
      time: Date.now(),
      actor,
      address,
      action,
      organization,
      details: JSON.stringify({ stack: details.stack, ...details }),
    })
    .execute();
}

export function recordOnStack(
  queries: Queries,
  actor: Actor,
  action: string,
  stack: StackName,
  details: JsonObject = {},
): Promise<void> {
  return record(queries, actor, action, stack.organization, { stack: fullName(stack), ...details });
}

/** Newest first. Without an organization, of the whole server. */
export async function readAudit(
  { db }: Queries,
  organization: string | undefined,
  { stack, user, action, since, until, continuationToken: before }: AuditFilter,
): Promise<AdminListings["audit"]> {
  if (before !== undefined && !isId(before)) throw badRequest("the continuation token is not one of this server's");
  let query = db.selectFrom("audit").selectAll().orderBy("id", "desc").limit(PAGE_SIZE);
  if (organization !== undefined) query = query.where("organization", "=", organization);
  if (before !== undefined) query = query.where("id", "<", before);
  if (user !== undefined) query = query.where("actor", "=", user);
  if (since !== undefined) query = query.where("time", ">=", since);
  if (until !== undefined) query = query.where("time", "<", until);
  if (action !== undefined)
    query = query.where((where) => where("action", "=", action).or(startsWith("action", `${action}.`)));
  if (stack !== undefined) query = query.where(startsWith("details", `{"stack":${JSON.stringify(stack)}`));
  const rows = await query.execute();
  return {
    entries: rows.map((row) => ({
      ...row,
      time: new Date(row.time).toISOString(),
      details: JSON.parse(row.details) as JsonObject,
    })),
    continuationToken: rows[PAGE_SIZE - 1]?.id,
  };
}

function startsWith(column: string, text: string): RawBuilder<boolean> {
  return sql`substr(${sql.ref(column)}, 1, ${sql.lit(text.length)}) = ${text}`;
}
