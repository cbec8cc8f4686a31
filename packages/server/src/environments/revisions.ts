import type { Actor } from "../access/audit.js";
import type { Queries } from "../database/database.js";
import type { EnvironmentRow, RevisionRow } from "../database/tables.js";
import { isName } from "../names.js";
import { badRequest, conflict, notFound } from "../refusal.js";
import { recordOnEnvironment } from "./access.js";

export const LATEST = "latest";

export interface Revision {
  readonly number: number;
  readonly text: string;
}

/** In the shape of the API. */
export interface Retraction {
  readonly replacement: number;
  readonly at: string;
  readonly byLogin: string;
  readonly reason?: string | undefined;
}

export function retractionOf({ retracted }: Pick<RevisionRow, "retracted">): Retraction | undefined {
  return retracted === null ? undefined : (JSON.parse(retracted) as Retraction);
}

/** `version` is a revision's number or a tag. */
export async function numberOf({ db }: Queries, { id, revision }: EnvironmentRow, version = LATEST): Promise<number> {
  if (version === LATEST) return revision;
  const tags = db.selectFrom("environment_tags").where("environment_id", "=", id).where("kind", "=", "version");
  const tagged = isName(version)
    ? await tags.where("name", "=", version).select("value").executeTakeFirst()
    : undefined;
  const number = Number(tagged?.value ?? /^\d+$/.exec(version)?.[0]);
  if (number >= 1 && number <= revision) return number;
  throw notFound("version of the environment", "ENVIRONMENT_NOT_FOUND");
}

/** A retracted revision gives its replacement. */
export async function readRevision(queries: Queries, environment: EnvironmentRow, version?: string): Promise<Revision> {
  const revisions = queries.db.selectFrom("environment_revisions").where("environment_id", "=", environment.id);
  for (let number = await numberOf(queries, environment, version); ;) {
    const row = await revisions.where("number", "=", number).select(["retracted", "data"]).executeTakeFirst();
    if (!row) throw notFound("environment", "ENVIRONMENT_NOT_FOUND");
    const retraction = retractionOf(row);
    if (!retraction) return { number, text: Buffer.from(row.data).toString() };
    number = retraction.replacement;
  }
}

/** Fails if another revision has been added since `environment` was read. Gives the new one's number. */
export async function addRevision(
  queries: Queries,
  actor: Actor,
  environment: EnvironmentRow,
  text: string,
): Promise<number> {
  const { db } = queries;
  const number = environment.revision + 1;
  const unchanged = db
    .updateTable("environments")
    .where("id", "=", environment.id)
    .where("revision", "=", number - 1);
  if (!(await unchanged.set({ revision: number }).returning("id").executeTakeFirst())) throw changedMeanwhile();
  const row = { environment_id: environment.id, number, author: actor.name, created: Date.now(), retracted: null };
  await db
    .insertInto("environment_revisions")
    .values({ ...row, data: Buffer.from(text) })
    .execute();
  await recordOnEnvironment(queries, actor, "environment.update", environment, { revision: number });
  return number;
}

export function changedMeanwhile(): Error {
  return conflict("the environment has been changed since it was read", "ENVIRONMENT_CHANGED");
}

/** Erases a revision's document. The default replacement is the nearest earlier one that is not retracted. */
export async function retract(
  queries: Queries,
  actor: Actor,
  environment: EnvironmentRow,
  number: number,
  { replacement: wanted, reason }: { replacement?: number | null | undefined; reason?: string | undefined },
): Promise<void> {
  const { db } = queries;
  const { id } = environment;
  if (number === environment.revision)
    throw badRequest("the latest revision cannot be retracted. Save a newer one first");
  // This write locks the environment, so that two revisions cannot become each other's replacement.
  await db.updateTable("environments").set({ id }).where("id", "=", id).execute();
  const usable = db.selectFrom("environment_revisions").where("environment_id", "=", id).where("retracted", "is", null);
  const candidates = usable.where("number", "!=", number).where("number", wanted ? "=" : "<", wanted || number);
  const found = await candidates.select("number").orderBy("number", "desc").limit(1).executeTakeFirst();
  if (!found) throw badRequest("the replacement has to be another revision that is not retracted");
  const retraction: Retraction = {
    replacement: found.number,
    at: new Date().toISOString(),
    byLogin: actor.name,
    reason,
  };
  await db
    .updateTable("environment_revisions")
    .set({ retracted: JSON.stringify(retraction), data: Buffer.from("\n") })
    .where("environment_id", "=", id)
    .where("number", "=", number)
    .execute();
  await recordOnEnvironment(queries, actor, "environment.retract", environment, {
    revision: number,
    replacement: found.number,
  });
}
