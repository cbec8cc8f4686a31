import type { Actor } from "../access/audit.js";
import type { Queries } from "../database/database.js";
import type { EnvironmentRow, TagRow } from "../database/tables.js";
import { isName } from "../names.js";
import { badRequest, conflict, notFound } from "../refusal.js";
import { recordOnEnvironment } from "./access.js";
import { LATEST } from "./revisions.js";

const MOST_TAGS = 1000;

/** The tags of one kind on one environment. */
export class Tags {
  constructor(
    readonly queries: Queries,
    readonly environment: EnvironmentRow,
    readonly kind: TagRow["kind"],
  ) {}

  list(): Promise<TagRow[]> {
    const all = this.queries.db.selectFrom("environment_tags").where("environment_id", "=", this.environment.id);
    return all.where("kind", "=", this.kind).selectAll().orderBy("name").execute();
  }

  async get(name: string): Promise<TagRow> {
    const tag = (await this.list()).find((each) => each.name === name);
    if (tag) return tag;
    throw notFound("tag");
  }

  /** With `replaces`, that tag has to exist, and gives way. */
  async put(actor: Actor, name: string, value: string | number, replaces?: string): Promise<TagRow> {
    const { queries, environment, kind } = this;
    if (kind === "version" && (!isName(name) || /^\d/.test(name) || [LATEST, "tags"].includes(name)))
      throw badRequest(`a revision's tag is a name that starts with no digit, and is not "${LATEST}" or "tags"`);
    if (!/^[^\p{Cc}]{1,100}$/u.test(name)) throw badRequest("a tag's name needs 1 to 100 printable characters");
    const old = replaces === undefined ? undefined : await this.#delete(replaces);
    if ((await this.list()).length >= MOST_TAGS) throw badRequest(`an environment may have ${MOST_TAGS} tags`);
    const now = Date.now();
    const times = { created: old?.created ?? now, modified: now };
    const tag = {
      environment_id: environment.id,
      kind,
      name,
      value: JSON.stringify(value),
      editor: actor.name,
      ...times,
    };
    const insertion = queries.db
      .insertInto("environment_tags")
      .values(tag)
      .onConflict((clash) => clash.doNothing());
    if (!(await insertion.returning("name").executeTakeFirst())) throw conflict("the tag already exists");
    await recordOnEnvironment(queries, actor, "environment.tag", environment, { tag: name, value });
    return tag;
  }

  async remove(actor: Actor, name: string): Promise<void> {
    await this.#delete(name);
    await recordOnEnvironment(this.queries, actor, "environment.untag", this.environment, { tag: name });
  }

  async #delete(name: string): Promise<TagRow> {
    const tag = await this.get(name);
    const all = this.queries.db.deleteFrom("environment_tags").where("environment_id", "=", this.environment.id);
    await all.where("kind", "=", this.kind).where("name", "=", name).execute();
    return tag;
  }
}
