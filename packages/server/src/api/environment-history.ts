// The revisions of an environment, their tags, and the environment's own tags.
import { z } from "zod";
import type { TagRow } from "../database/tables.js";
import { LATEST, numberOf, retract, retractionOf } from "../environments/revisions.js";
import { Tags } from "../environments/tags.js";
import type { Route } from "../http/route.js";
import { natural, parse } from "../shapes.js";
import { ENVIRONMENT, type EnvironmentCall, onEnvironment, writing } from "./environment-call.js";

const VERSION_TAGS = `${ENVIRONMENT}/versions/tags`;
const LABELS = `${ENVIRONMENT}/tags`;
const PAGE_SIZE = 100;

const count = z.coerce.number().int().nonnegative().max(2 ** 31 - 1).optional();
const paging = z.object({ before: count, count });
const pointing = z.object({ revision: natural.nullish() });
const label = z.object({ name: z.string(), value: z.string().max(1000) });
const relabelling = z.object({ newTag: label.partial() });
const retracting = z.object({ replacement: natural.nullish(), reason: z.string().max(1000).optional() });

export const HISTORY_ROUTES: readonly Route[] = [
  onEnvironment("view")("GET", `${ENVIRONMENT}/versions`, listRevisions),
  onEnvironment("admin")("POST", `${ENVIRONMENT}/versions/:version/retract`, (call, body) =>
    writing(call, async (queries) => {
      const { caller, environment, params } = call;
      await retract(queries, caller, environment, await numberOf(queries, environment, params.version), parse(retracting, body));
    }),
  ),

  onEnvironment("view")("GET", VERSION_TAGS, async (call) => ({
    tags: [await latestTag(call), ...(await tagsOf(call, "version").list())].map(describeTag),
  })),
  onEnvironment("view")("GET", `${VERSION_TAGS}/:tag`, async (call) =>
    describeTag(await (tagIn(call) === LATEST ? latestTag(call) : tagsOf(call, "version").get(tagIn(call)))),
  ),
  onEnvironment("write")("POST", VERSION_TAGS, (call, body) => point(call, parse(z.object({ name: z.string() }), body).name, body)),
  onEnvironment("write")("PATCH", `${VERSION_TAGS}/:tag`, (call, body) => point(call, tagIn(call), body, tagIn(call))),
  onEnvironment("write")("DELETE", `${VERSION_TAGS}/:tag`, (call) =>
    changeTags(call, "version", (tags) => tags.remove(call.caller, tagIn(call))),
  ),

  onEnvironment("view")("GET", LABELS, async (call) => ({
    tags: Object.fromEntries((await tagsOf(call, "label").list()).map((tag) => [tag.name, describeTag(tag)])),
  })),
  onEnvironment("view")("GET", `${LABELS}/:tag`, async (call) => describeTag(await tagsOf(call, "label").get(tagIn(call)))),
  onEnvironment("write")("POST", LABELS, (call, body) => {
    const { name, value } = parse(label, body);
    return changeTags(call, "label", async (tags) => describeTag(await tags.put(call.caller, name, value)));
  }),
  onEnvironment("write")("PATCH", `${LABELS}/:tag`, (call, body) =>
    changeTags(call, "label", async (tags) => {
      const { name, value } = parse(relabelling, body).newTag;
      const old = await tags.get(tagIn(call));
      return describeTag(await tags.put(call.caller, name || old.name, value || (JSON.parse(old.value) as string), old.name));
    }),
  ),
  onEnvironment("write")("DELETE", `${LABELS}/:tag`, (call) =>
    changeTags(call, "label", (tags) => tags.remove(call.caller, tagIn(call))),
  ),
];

function tagIn({ params }: EnvironmentCall): string {
  return params.tag ?? "";
}

function tagsOf({ instance, environment }: EnvironmentCall, kind: TagRow["kind"]): Tags {
  return new Tags(instance.database, environment, kind);
}

function changeTags<T>(call: EnvironmentCall, kind: TagRow["kind"], work: (tags: Tags) => Promise<T>): Promise<T> {
  return writing(call, (queries) => work(new Tags(queries, call.environment, kind)));
}

function point(call: EnvironmentCall, name: string, body: unknown, replaces?: string): Promise<void> {
  const version = parse(pointing, body).revision?.toString();
  return changeTags(call, "version", async (tags) => {
    await tags.put(call.caller, name, await numberOf(tags.queries, call.environment, version), replaces);
  });
}

async function latestTag({ instance, environment: { id, revision } }: EnvironmentCall): Promise<TagRow> {
  const revisions = instance.database.db.selectFrom("environment_revisions").where("environment_id", "=", id);
  const row = await revisions.where("number", "=", revision).select(["author", "created"]).executeTakeFirst();
  const { author: editor = "", created = 0 } = row ?? {};
  return { environment_id: id, kind: "version", name: LATEST, value: String(revision), editor, created, modified: created };
}

function describeTag({ kind, name, value, editor, created, modified }: TagRow): object {
  return {
    name,
    ...(kind === "version" ? { revision: Number(value) } : { id: name, value: JSON.parse(value) as string }),
    created: new Date(created).toISOString(),
    modified: new Date(modified).toISOString(),
    editorLogin: editor,
    editorName: editor,
  };
}

/** Newest first. */
async function listRevisions(call: EnvironmentCall): Promise<object[]> {
  const { instance, environment, query } = call;
  const { before, count: wanted } = parse(paging, query, "the query");
  const tags = [await latestTag(call), ...(await tagsOf(call, "version").list())];
  const rows = await instance.database.db
    .selectFrom("environment_revisions")
    .select(["number", "author", "created", "retracted"])
    .where("environment_id", "=", environment.id)
    .where("number", "<", before || environment.revision + 1)
    .orderBy("number", "desc")
    .limit(Math.min(wanted || PAGE_SIZE, 10 * PAGE_SIZE))
    .execute();
  return rows.map((row) => ({
    number: row.number,
    created: new Date(row.created).toISOString(),
    creatorLogin: row.author,
    creatorName: row.author,
    tags: tags.filter(({ value }) => Number(value) === row.number).map(({ name }) => name),
    retracted: retractionOf(row),
  }));
}
