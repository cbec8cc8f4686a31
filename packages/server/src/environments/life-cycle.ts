import type { Actor } from "../access/audit.js";
import { isUniqueViolation, newId, type Queries } from "../database/database.js";
import type { EnvironmentRow, RevisionRow } from "../database/tables.js";
import type { Instance } from "../instance.js";
import { checkName, fullName } from "../names.js";
import { badRequest, conflict } from "../refusal.js";
import { type EnvironmentName, recordOnEnvironment } from "./access.js";
import { EnvironmentKey } from "./secrets.js";

export interface Kept {
  readonly preserveHistory?: boolean | undefined;
  readonly preserveAccess?: boolean | undefined;
  readonly preserveEnvironmentTags?: boolean | undefined;
  readonly preserveRevisionTags?: boolean | undefined;
}

type NewRevision = Omit<RevisionRow, "environment_id">;

export async function createEnvironment(instance: Instance, actor: Actor, name: EnvironmentName): Promise<void> {
  const environment = await newRow(instance, name, 1);
  await instance.database.write(async (queries) => {
    await insert(queries, environment, [firstRevision(actor, Buffer.from("\n"))]);
    await recordOnEnvironment(queries, actor, "environment.create", name);
  });
}

/** The copy has a key of its own, under which its secrets are encrypted again. */
export async function cloneEnvironment(
  instance: Instance,
  actor: Actor,
  source: EnvironmentRow,
  name: EnvironmentName,
  kept: Kept,
): Promise<void> {
  if (kept.preserveRevisionTags && !kept.preserveHistory)
    throw badRequest("the tags of revisions need the history too");
  const copy = await newRow(instance, name, kept.preserveHistory ? source.revision : 1);
  const [from, to] = [new EnvironmentKey(instance, source), new EnvironmentKey(instance, copy)];
  await instance.database.write(async (queries) => {
    const { db } = queries;
    const all = db.selectFrom("environment_revisions").selectAll().where("environment_id", "=", source.id);
    const revisions: NewRevision[] = [];
    for (const row of await all.where("number", kept.preserveHistory ? "<=" : "=", source.revision).execute()) {
      const data = Buffer.from(await to.encryptAll(await from.decryptAll(Buffer.from(row.data).toString())));
      revisions.push(kept.preserveHistory ? { ...row, data } : firstRevision(actor, data));
    }
    await insert(queries, copy, revisions);
    const owner = { environment_id: copy.id };
    for (const tag of await db
      .selectFrom("environment_tags")
      .selectAll()
      .where("environment_id", "=", source.id)
      .execute()) {
      if (tag.kind === "label" ? kept.preserveEnvironmentTags : kept.preserveRevisionTags)
        await db
          .insertInto("environment_tags")
          .values({ ...tag, ...owner })
          .execute();
    }
    for (const table of kept.preserveAccess ? (["environment_grants", "team_environment_grants"] as const) : []) {
      const grants = await db.selectFrom(table).selectAll().where("environment_id", "=", source.id).execute();
      for (const grant of grants)
        await db
          .insertInto(table)
          .values({ ...grant, ...owner })
          .execute();
    }
    await recordOnEnvironment(queries, actor, "environment.clone", name, { from: fullName(source) });
  });
}

export async function removeEnvironment(queries: Queries, actor: Actor, environment: EnvironmentRow): Promise<void> {
  await queries.db.deleteFrom("environments").where("id", "=", environment.id).execute();
  await recordOnEnvironment(queries, actor, "environment.remove", environment);
}

function firstRevision({ name: author }: Actor, data: Buffer): NewRevision {
  return { number: 1, author, created: Date.now(), retracted: null, data };
}

async function newRow({ masterKeys }: Instance, name: EnvironmentName, revision: number): Promise<EnvironmentRow> {
  for (const part of [name.project, name.name]) {
    // The routes for a document that is not stored have this word in the place of a name.
    if (checkName("environment", part) === "yaml") throw badRequest('the name "yaml" is reserved');
  }
  const id = newId();
  return { id, ...name, revision, ...(await masterKeys.wrap(id)) };
}

async function insert({ db }: Queries, environment: EnvironmentRow, revisions: readonly NewRevision[]): Promise<void> {
  await db
    .insertInto("environments")
    .values(environment)
    .execute()
    .catch((error: unknown) => {
      if (!isUniqueViolation(error)) throw error;
      throw conflict(`the environment ${fullName(environment)} already exists`, "ENVIRONMENT_EXISTS");
    });
  for (const revision of revisions)
    await db
      .insertInto("environment_revisions")
      .values({ ...revision, environment_id: environment.id })
      .execute();
}
