// A version of a pack is published in three steps: it is announced, its archive is uploaded, and it is completed.
// After that it never changes. The server does not open the archive.
import { createHash, randomBytes } from "node:crypto";
import type { JsonObject } from "@purlin/model";
import { record } from "../access/audit.js";
import { newId, type Queries } from "../database/database.js";
import type { PolicyPackRow } from "../database/policy-tables.js";
import { checkName, isName } from "../names.js";
import { badRequest, conflict, notFound } from "../refusal.js";
import type { PolicyChange } from "./locking.js";

export interface PackDetails {
  readonly displayName: string;
  readonly policies: readonly (JsonObject & { readonly name: string })[];
}

/** Without a tag or a number, it means the version that was published last. */
export interface PackReference {
  readonly name: string;
  readonly versionTag?: string | null | undefined;
  readonly version?: number | null | undefined;
}

const UNFINISHED_LIFE_MS = 24 * 3600 * 1000;
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);

export function detailsOf(pack: PolicyPackRow): PackDetails {
  return JSON.parse(pack.details) as PackDetails;
}

/** Returns the published versions of one pack, or of all. Those of a pack are in the order of their publication. */
export async function listPacks({ db }: Queries, organization: string, name?: string): Promise<PolicyPackRow[]> {
  if (name !== undefined && !isName(name)) return [];
  const all = db.selectFrom("policy_packs").selectAll().where("organization", "=", organization);
  const named = name === undefined ? all : all.where("name", "=", name);
  return named.where("is_published", "=", 1).orderBy("name").orderBy("version").execute();
}

export async function findPack(queries: Queries, organization: string, wanted: PackReference): Promise<PolicyPackRow> {
  const versions = await listPacks(queries, organization, wanted.name);
  const pack = versions.findLast((each) => matches(each, wanted));
  if (pack) return pack;
  throw notFound(versions.length > 0 ? "version of the policy pack" : "policy pack");
}

export function matches(pack: PolicyPackRow, { name, versionTag, version }: PackReference): boolean {
  return pack.name === name && (versionTag ? pack.tag === versionTag : !version || pack.version === version);
}

/** An unfinished attempt to publish the same version is dropped. */
export async function announcePack(
  change: PolicyChange,
  name: string,
  givenTag: string | undefined,
  details: PackDetails,
): Promise<PolicyPackRow> {
  const { db, organization } = change;
  checkName("policy pack", name);
  const { latest } = await db
    .selectFrom("policy_packs")
    .select(db.fn.max<number | null>("version").as("latest"))
    .where("organization", "=", organization)
    .where("name", "=", name)
    .executeTakeFirstOrThrow();
  const version = (latest ?? 0) + 1;
  const tag = givenTag ? checkName("version", givenTag) : String(version);
  if ((await listPacks(change, organization, name)).some((each) => each.tag === tag))
    throw conflict(`${name} ${tag} is published already. Give the pack a new version`);
  const created = Date.now();
  await db
    .deleteFrom("policy_packs")
    .where("organization", "=", organization)
    .where("is_published", "=", 0)
    .where((where) => where.and({ name, tag }).or("created", "<", created - UNFINISHED_LIFE_MS))
    .execute();
  const pack: PolicyPackRow = {
    id: newId(),
    organization,
    name,
    version,
    tag,
    details: JSON.stringify(details),
    link_key: randomBytes(32).toString("hex"),
    checksum: null,
    is_published: 0,
    created,
  };
  await db.insertInto("policy_packs").values(pack).execute();
  return pack;
}

export async function saveArchive({ db }: Queries, { id }: PolicyPackRow, data: Buffer): Promise<void> {
  if (!data.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC)) throw badRequest("the archive has to be a .tar.gz");
  const { numUpdatedRows } = await db
    .updateTable("policy_packs")
    .set({ checksum: createHash("sha256").update(data).digest("hex") })
    .where("id", "=", id)
    .where("is_published", "=", 0)
    .executeTakeFirst();
  if (numUpdatedRows === 0n) throw conflict("this version is published already");
  await db.deleteFrom("policy_archives").where("pack_id", "=", id).execute();
  await db.insertInto("policy_archives").values({ pack_id: id, data }).execute();
}

export async function loadArchive({ db }: Queries, { id }: PolicyPackRow): Promise<Uint8Array> {
  const archive = await db.selectFrom("policy_archives").select("data").where("pack_id", "=", id).executeTakeFirst();
  if (!archive) throw notFound("policy pack");
  return archive.data;
}

export async function completePack(change: PolicyChange, name: string, tag: string): Promise<void> {
  const { db, engine, organization, actor } = change;
  const query = db
    .selectFrom("policy_packs")
    .selectAll()
    .where((where) => where.and({ organization, name, tag }));
  const pack = isName(name) && isName(tag) && (await (engine.locksRows ? query.forUpdate() : query).executeTakeFirst());
  if (!pack) throw notFound("version of the policy pack");
  if (pack.is_published) return;
  const { checksum } = pack;
  // Pulumi goes on to this step even if its upload was refused.
  if (checksum === null) throw badRequest("the pack's archive has not arrived, or is not a .tar.gz of at most 32 MiB");
  await db.updateTable("policy_packs").set({ is_published: 1 }).where("id", "=", pack.id).execute();
  await record(change, actor, "policy-pack.publish", organization, { pack: name, version: tag, checksum });
}

/** Removes one version, or all of them. A version that is enabled has to be disabled first. */
export async function removePack(change: PolicyChange, name: string, versionTag: string | undefined): Promise<void> {
  const { db, organization, actor } = change;
  const one = await findPack(change, organization, { name, versionTag });
  const ids = (versionTag ? [one] : await listPacks(change, organization, name)).map(({ id }) => id);
  const user = await db
    .selectFrom("policy_group_packs")
    .innerJoin("policy_groups", "policy_groups.id", "group_id")
    .select("name")
    .where("pack_id", "in", ids)
    .executeTakeFirst();
  if (user) throw badRequest(`${name} is enabled in the policy group ${user.name}. Disable it there first`);
  await db.deleteFrom("policy_packs").where("id", "in", ids).execute();
  await record(change, actor, "policy-pack.remove", organization, { pack: name, version: versionTag ?? null });
}
