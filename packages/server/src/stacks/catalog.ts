import { getOwn } from "@purlin/model";
import { sql } from "kysely";
import type { User } from "../access/tokens.js";
import type { Queries } from "../database/database.js";
import type { StackRow } from "../database/tables.js";
import { fullName, isName } from "../names.js";
import { badRequest } from "../refusal.js";

export interface StackFilter {
  readonly organization?: string | undefined;
  readonly project?: string | undefined;
  readonly tagName?: string | undefined;
  readonly tagValue?: string | undefined;
  readonly continuationToken?: string | undefined;
}

export type ListedStack = StackRow & { readonly isBusy: boolean };

const PAGE_SIZE = 100;

export function tagsOf(stack: StackRow): Record<string, string> {
  return JSON.parse(stack.tags) as Record<string, string>;
}

/** One page of the stacks that the user may read, in order of their names. With a tag, a page may be empty. */
export async function listStacks(
  { db, engine }: Queries,
  user: User,
  { organization, project, tagName, tagValue, continuationToken: after }: StackFilter,
): Promise<{ stacks: ListedStack[]; continuationToken?: string | undefined }> {
  if ([organization, project].some((name) => name && !isName(name))) return { stacks: [] };
  const order = sql`organization, project, name`;
  let query = db
    .selectFrom("stacks")
    .leftJoin("updates", "updates.id", "active_update")
    .selectAll("stacks")
    .select(["lease_expires", engine.now.as("now")])
    .orderBy(order)
    .limit(PAGE_SIZE);
  if (organization) query = query.where("organization", "=", organization);
  if (project) query = query.where("project", "=", project);
  if (after) {
    const parts = after.split("/");
    if (parts.length !== 3 || !parts.every(isName))
      throw badRequest("the continuation token is not one of this server's");
    query = query.where(sql<boolean>`(${order}) > (${sql.join(parts)})`);
  }
  if (!user.isAdmin) {
    const joined = db.selectFrom("members").select("members.organization").where("user_name", "=", user.name);
    const granted = db.selectFrom("grants").select("grants.stack_id").where("user_name", "=", user.name);
    query = query.where((where) => where("organization", "in", joined).or("stacks.id", "in", granted));
  }
  const rows = await query.execute();
  const hasTag = (stack: StackRow): boolean => {
    const value = getOwn(tagsOf(stack), tagName ?? "");
    return value !== undefined && (tagValue === undefined || value === tagValue);
  };
  const last = rows[PAGE_SIZE - 1];
  return {
    stacks: (tagName ? rows.filter(hasTag) : rows).map(({ lease_expires: expires, now, ...stack }) => ({
      ...stack,
      isBusy: (expires ?? 0) > now,
    })),
    continuationToken: last && fullName(last),
  };
}
