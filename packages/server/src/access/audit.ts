import type { AdminListings, JsonObject } from "@purlin/model";
import { isId, newId, type Queries } from "../database/database.js";
import { fullName, type StackName } from "../names.js";
import { badRequest } from "../refusal.js";

export interface Actor {
  readonly name: string;
  readonly address: string;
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
  await db
    .insertInto("audit")
    .values({ id: newId(), time: Date.now(), actor, address, action, organization, details: JSON.stringify(details) })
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
  before: string | undefined,
): Promise<AdminListings["audit"]> {
  if (before !== undefined && !isId(before)) throw badRequest("the continuation token is not one of this server's");
  let query = db.selectFrom("audit").selectAll().orderBy("id", "desc").limit(PAGE_SIZE);
  if (organization !== undefined) query = query.where("organization", "=", organization);
  if (before !== undefined) query = query.where("id", "<", before);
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
