// A policy group requires its packs of its stacks. The default group has every stack that was not taken out of it.
import type { JsonObject } from "@purlin/model";
import type { Queries } from "../database/database.js";
import type { PolicyGroupRow, PolicyPackRow } from "../database/policy-tables.js";
import type { StackRow } from "../database/tables.js";
import { notFound } from "../refusal.js";

export const DEFAULT_GROUP = "default-policy-group";

export interface EnabledPack {
  readonly pack: PolicyPackRow;
  readonly config: JsonObject;
}

export type GroupStack = Pick<StackRow, "id" | "project" | "name"> & { readonly isMember: boolean };

/** The default group comes first. It gets a row, and with that an ID, only when it is first changed. */
export async function listGroups({ db }: Queries, organization: string): Promise<PolicyGroupRow[]> {
  const query = db.selectFrom("policy_groups").selectAll().where("organization", "=", organization);
  const groups = await query.orderBy("name").execute();
  const standard = groups.find(isDefault) ?? { id: "", organization, name: DEFAULT_GROUP };
  return [standard, ...groups.filter((group) => group !== standard)];
}

export async function findGroup(queries: Queries, organization: string, name: string): Promise<PolicyGroupRow> {
  const group = (await listGroups(queries, organization)).find((each) => each.name === name);
  if (!group) throw notFound("policy group");
  return group;
}

export function isDefault({ name }: PolicyGroupRow): boolean {
  return name === DEFAULT_GROUP;
}

/** Returns every stack of the group's organization, with whether it is in the group. */
export async function stacksOf({ db }: Queries, group: PolicyGroupRow): Promise<GroupStack[]> {
  const stacks = await db
    .selectFrom("stacks")
    .leftJoin("policy_group_stacks", (join) => join.onRef("stack_id", "=", "id").on("group_id", "=", group.id))
    .select(["id", "project", "name", "is_member"])
    .where("organization", "=", group.organization)
    .orderBy("project")
    .orderBy("name")
    .execute();
  return stacks.map(({ is_member: stated, ...stack }) => ({ ...stack, isMember: isMember(group, stated) }));
}

export async function groupsOf(queries: Queries, stack: StackRow): Promise<PolicyGroupRow[]> {
  const rows = await queries.db
    .selectFrom("policy_group_stacks")
    .selectAll()
    .where("stack_id", "=", stack.id)
    .execute();
  const stated = new Map(rows.map((row) => [row.group_id, row.is_member]));
  return (await listGroups(queries, stack.organization)).filter((group) => isMember(group, stated.get(group.id)));
}

/** A pack that several of the groups enable alike is listed once. Where they differ in it, each of them has to hold. */
export async function packsOf({ db }: Queries, groups: readonly PolicyGroupRow[]): Promise<EnabledPack[]> {
  const ids = groups.map(({ id }) => id).filter(Boolean);
  if (ids.length === 0) return [];
  const rows = await db
    .selectFrom("policy_group_packs")
    .innerJoin("policy_packs", "policy_packs.id", "pack_id")
    .selectAll("policy_packs")
    .select("config")
    .distinct()
    .where("group_id", "in", ids)
    .orderBy("name")
    .orderBy("version")
    .orderBy("config")
    .execute();
  return rows.map(({ config, ...pack }) => ({ pack, config: JSON.parse(config) as JsonObject }));
}

function isMember(group: PolicyGroupRow, stated: number | null | undefined): boolean {
  return stated === 1 || (stated !== 0 && isDefault(group));
}
