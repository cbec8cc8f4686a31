import { isJsonObject, type JsonObject, mapValues } from "@purlin/model";
import { record } from "../access/audit.js";
import { newId } from "../database/database.js";
import type { PolicyGroupRow, PolicyPackRow } from "../database/policy-tables.js";
import { checkName } from "../names.js";
import { badRequest, conflict } from "../refusal.js";
import { findGroup, type GroupStack, isDefault, listGroups, packsOf, stacksOf } from "./groups.js";
import type { PolicyChange } from "./locking.js";
import { detailsOf, findPack, matches, type PackReference } from "./packs.js";

export const LEVELS = ["advisory", "mandatory", "remediate", "disabled"] as const;

interface StackReference {
  readonly name: string;
  readonly routingProject?: string | null | undefined;
}

type PackSetting = PackReference & { readonly config?: JsonObject | null | undefined };
type Maybe<T> = T | null | undefined;

/** The lists replace all that the group has. */
export interface GroupEdit {
  readonly newName?: Maybe<string>;
  readonly stacks?: Maybe<readonly StackReference[]>;
  readonly addStack?: Maybe<StackReference>;
  readonly removeStack?: Maybe<StackReference>;
  readonly policyPacks?: Maybe<readonly PackSetting[]>;
  readonly addPolicyPack?: Maybe<PackSetting>;
  readonly removePolicyPack?: Maybe<PackReference>;
}

const MAX_GROUPS = 200;

export async function createGroup(change: PolicyChange, name: string): Promise<void> {
  const { db, organization, actor } = change;
  if ((await checkNewName(change, name)) >= MAX_GROUPS)
    throw badRequest(`an organization may have ${MAX_GROUPS} policy groups`);
  await db.insertInto("policy_groups").values({ id: newId(), organization, name }).execute();
  await record(change, actor, "policy-group.create", organization, { group: name });
}

export async function removeGroup(change: PolicyChange, name: string): Promise<void> {
  const { db, organization, actor } = change;
  const group = await findGroup(change, organization, name);
  if (isDefault(group)) throw badRequest("the default policy group cannot be removed");
  await db.deleteFrom("policy_groups").where("id", "=", group.id).execute();
  await record(change, actor, "policy-group.remove", organization, { group: name });
}

export async function editGroup(change: PolicyChange, name: string, edits: readonly GroupEdit[]): Promise<void> {
  const found = await findGroup(change, change.organization, name);
  const group = { ...found, id: found.id || newId() };
  if (!found.id) await change.db.insertInto("policy_groups").values(group).execute();
  for (const edit of edits) {
    await editStacks(change, group, edit);
    await editPacks(change, group, edit);
    if (edit.newName && edit.newName !== group.name) await rename(change, group, edit.newName);
  }
}

async function rename(change: PolicyChange, group: PolicyGroupRow, name: string): Promise<void> {
  if (isDefault(group)) throw badRequest("the default policy group cannot be renamed");
  await checkNewName(change, name);
  await change.db.updateTable("policy_groups").set({ name }).where("id", "=", group.id).execute();
  await record(change, change.actor, "policy-group.rename", change.organization, { group: name, from: group.name });
  group.name = name;
}

/** Returns how many groups there are. */
async function checkNewName(change: PolicyChange, name: string): Promise<number> {
  checkName("policy group", name);
  const groups = await listGroups(change, change.organization);
  if (groups.some((group) => group.name === name)) throw conflict(`the policy group ${name} already exists`);
  return groups.length;
}

async function editStacks(change: PolicyChange, group: PolicyGroupRow, edit: GroupEdit): Promise<void> {
  const { db, organization, actor } = change;
  const { stacks: listed, addStack, removeStack } = edit;
  if (!listed && !addStack && !removeStack) return;
  const all = await stacksOf(change, group);
  const members = new Set(listed?.map((each) => findStack(all, each)) ?? all.filter(({ isMember }) => isMember));
  if (removeStack) members.delete(findStack(all, removeStack));
  if (addStack) members.add(findStack(all, addStack));
  for (const stack of all.filter((each) => each.isMember !== members.has(each))) {
    const row = { group_id: group.id, stack_id: stack.id, is_member: Number(!stack.isMember) };
    await db
      .insertInto("policy_group_stacks")
      .values(row)
      .onConflict((clash) => clash.columns(["stack_id", "group_id"]).doUpdateSet(row))
      .execute();
    const details = { group: group.name, stack: `${organization}/${stack.project}/${stack.name}` };
    await record(change, actor, `policy-group.${stack.isMember ? "remove" : "add"}-stack`, organization, details);
  }
}

function findStack(all: readonly GroupStack[], { name, routingProject: project }: StackReference): GroupStack {
  const [stack, another] = all.filter((each) => each.name === name && (!project || each.project === project));
  if (!stack) throw badRequest(`the organization has no stack ${project ? `${project}/` : ""}${name}`);
  if (another) throw badRequest(`several projects have a stack ${name}. Write PROJECT/${name}`);
  return stack;
}

async function editPacks(change: PolicyChange, group: PolicyGroupRow, edit: GroupEdit): Promise<void> {
  const { db, organization, actor } = change;
  const { policyPacks: listed, addPolicyPack, removePolicyPack } = edit;
  if (!listed && !addPolicyPack && !removePolicyPack) return;
  const before = await packsOf(change, [group]);
  const after = new Map(listed ? [] : before.map((enabled) => [enabled.pack.name, enabled]));
  if (removePolicyPack) {
    if (!before.some(({ pack }) => matches(pack, removePolicyPack)))
      throw badRequest(`that policy pack or version is not enabled in ${group.name}`);
    after.delete(removePolicyPack.name);
  }
  for (const setting of [...(listed ?? []), ...(addPolicyPack ? [addPolicyPack] : [])]) {
    const pack = await findPack(change, organization, setting);
    // Dropping the config on the way to a new version could turn a mandatory policy into an advisory one.
    const config = setting.config ?? before.find((old) => old.pack.name === pack.name)?.config ?? {};
    after.set(pack.name, { pack, config: readConfig(pack, config) });
  }
  await db.deleteFrom("policy_group_packs").where("group_id", "=", group.id).execute();
  for (const { pack, config } of after.values()) {
    const row = { group_id: group.id, pack_id: pack.id, config: JSON.stringify(config) };
    await db.insertInto("policy_group_packs").values(row).execute();
    if (before.some((old) => old.pack.id === pack.id && JSON.stringify(old.config) === row.config)) continue;
    const details = { group: group.name, pack: pack.name, version: pack.tag, config };
    await record(change, actor, "policy-pack.enable", organization, details);
  }
  for (const { pack } of before.filter((old) => !after.has(old.pack.name)))
    await record(change, actor, "policy-pack.disable", organization, { group: group.name, pack: pack.name });
}

/**
 * Checks the names and the levels, and writes each policy's settings as a map. The other settings are checked against
 * the pack's schemas by the client that runs it, since a schema's patterns could keep the server busy.
 */
function readConfig(pack: PolicyPackRow, config: JsonObject): JsonObject {
  const names = new Set(["all", ...detailsOf(pack).policies.map(({ name }) => name)]);
  return mapValues(config, (entry, policy) => {
    if (!names.has(policy)) throw badRequest(`${pack.name} ${pack.tag} has no policy ${JSON.stringify(policy)}`);
    const settings = isJsonObject(entry) ? entry : { enforcementLevel: entry };
    const { enforcementLevel: level } = settings;
    if (level === undefined || LEVELS.some((each) => each === level)) return settings;
    throw badRequest(`the level of ${policy} has to be one of ${LEVELS.join(", ")}`);
  });
}
