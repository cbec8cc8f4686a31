import { getOwn } from "@purlin/model";
import { sql } from "kysely";
import { onEach, onOrganizations, readAssignments, rolesOn } from "../access/assignments.js";
import type { EffectiveRole } from "../access/rights.js";
import { roleOnStack } from "../access/roles.js";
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

export type ListedStack = StackRow & { readonly isBusy: boolean; readonly role: EffectiveRole };

const PAGE_SIZE = 100;

export function tagsOf(stack: StackRow): Record<string, string> {
  return JSON.parse(stack.tags) as Record<string, string>;
}

/** One page of the stacks that the user has a role on, in order of their names. With a tag, a page may be empty. */
export async function listStacks(
  queries: Queries,
  user: User,
  { organization, project, tagName, tagValue, continuationToken: after }: StackFilter,
): Promise<{ stacks: ListedStack[]; continuationToken?: string | undefined }> {
  if ([organization, project].some((name) => name && !isName(name))) return { stacks: [] };
  const { db, engine } = queries;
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
  const [inherited, granted] = [onOrganizations(user), onEach("stacks", user)];
  const hasRole = sql<boolean>`(organization in (select target from (${inherited}) as inherited)
    or stacks.id in (select target from (${granted}) as granted))`;
  const rows = await query.where(hasRole).execute();
  const [onOrganization, onStack] = [
    await readAssignments(queries, [inherited]),
    await readAssignments(queries, [granted]),
  ];
  const hasTag = (stack: StackRow): boolean => {
    const value = getOwn(tagsOf(stack), tagName ?? "");
    return value !== undefined && (tagValue === undefined || value === tagValue);
  };
  const last = rows[PAGE_SIZE - 1];
  return {
    stacks: (tagName ? rows.filter(hasTag) : rows).flatMap(({ lease_expires: expires, now, ...stack }) => {
      const role = roleOnStack(user, stack, [
        ...rolesOn(stack.organization, onOrganization),
        ...rolesOn(stack.id, onStack),
      ]);
      return role ? { ...stack, role, isBusy: (expires ?? 0) > now } : [];
    }),
    continuationToken: last && fullName(last),
  };
}
