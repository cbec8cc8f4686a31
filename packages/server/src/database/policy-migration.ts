import { type Db, key, partOf, required, TIME } from "./columns.js";
import type { Engine } from "./engine.js";

export async function createPolicies({ schema }: Db, { bytesType }: Engine): Promise<void> {
  await schema
    .createTable("policy_packs")
    .addColumn("id", "text", key)
    .addColumn("organization", "text", partOf("organizations.name"))
    .addColumn("name", "text", required)
    .addColumn("version", "integer", required)
    .addColumn("tag", "text", required)
    .addColumn("details", "text", required)
    .addColumn("link_key", "text", required)
    .addColumn("checksum", "text")
    .addColumn("is_published", "integer", required)
    .addColumn("created", TIME, required)
    .addUniqueConstraint("policy_packs_tag", ["organization", "name", "tag"])
    .execute();
  await schema
    .createTable("policy_archives")
    .addColumn("pack_id", "text", (column) => partOf("policy_packs.id")(column).primaryKey())
    .addColumn("data", bytesType, required)
    .execute();
  await schema
    .createTable("policy_groups")
    .addColumn("id", "text", key)
    .addColumn("organization", "text", partOf("organizations.name"))
    .addColumn("name", "text", required)
    .addUniqueConstraint("policy_groups_name", ["organization", "name"])
    .execute();
  await schema
    .createTable("policy_group_packs")
    .addColumn("group_id", "text", partOf("policy_groups.id"))
    .addColumn("pack_id", "text", partOf("policy_packs.id"))
    .addColumn("config", "text", required)
    .addPrimaryKeyConstraint("policy_group_packs_key", ["group_id", "pack_id"])
    .execute();
  await schema
    .createTable("policy_group_stacks")
    .addColumn("stack_id", "text", partOf("stacks.id"))
    .addColumn("group_id", "text", partOf("policy_groups.id"))
    .addColumn("is_member", "integer", required)
    .addPrimaryKeyConstraint("policy_group_stacks_key", ["stack_id", "group_id"])
    .execute();
}
