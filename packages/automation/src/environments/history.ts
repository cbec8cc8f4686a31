// The revisions and tags of an environment on a server.
import { type Name, parseName } from "@purlin/environments";
import { isPurlinError, mapValues, PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import type { Workspace } from "../workspace.js";
import { Catalog } from "./catalog.js";
import type { EnvironmentServer } from "./server.js";
import { unversioned } from "./writing.js";

/** In the shape of the server's API, like `RevisionTag`. */
export interface Revision {
  readonly number: number;
  readonly created: string;
  readonly creatorLogin: string;
  readonly tags?: readonly string[] | null;
  readonly retracted?: { readonly replacement: number; readonly reason?: string };
}

export interface RevisionTag {
  readonly name: string;
  readonly revision: number;
  readonly modified: string;
  readonly editorLogin: string;
}

const PAGE_SIZE = 100;
const TAGS = ["versions", "tags"];

/** Newest first, from the version in the name, and at most `limit` of them. */
export async function listRevisions(workspace: Workspace, text: string, limit = Infinity): Promise<Revision[]> {
  const name = parseName(text);
  const server = await serverOf(workspace, name);
  const revisions: Revision[] = [];
  for (let before = (await numberOf(server, name)) + 1; before > 1 && revisions.length < limit;) {
    const query = { before: String(before), count: String(Math.min(PAGE_SIZE, limit)) };
    const page = await server.json<Revision[]>("GET", name, ["versions"], undefined, { query });
    revisions.push(...page);
    before = Math.min(before - 1, page.at(-1)?.number ?? 0);
  }
  return revisions;
}

export async function rollBackEnvironment(workspace: Workspace, text: string): Promise<void> {
  const name = versioned(text);
  const server = await serverOf(workspace, name);
  await server.write(name, (await server.read(name)).text);
}

export async function retractRevision(
  workspace: Workspace,
  text: string,
  { replaceWith, reason }: OptionsOf<"env version retract"> = {},
): Promise<void> {
  const name = versioned(text);
  const server = await serverOf(workspace, name);
  const replacement = replaceWith === undefined ? undefined : await numberOf(server, name, replaceWith);
  await server.json("POST", name, ["versions", name.version, "retract"], { replacement, reason });
}

/** Creates or moves the tag in the name, as in `shop/dev@stable`. Returns the revision that it points at. */
export async function tagRevision(workspace: Workspace, text: string, version = "latest"): Promise<number> {
  const name = versioned(text);
  const server = await serverOf(workspace, name);
  const revision = await numberOf(server, name, version);
  await orElse(server.json("PATCH", name, [...TAGS, name.version], { revision }), () =>
    server.json("POST", name, TAGS, { name: name.version, revision }),
  );
  return revision;
}

export async function listRevisionTags(workspace: Workspace, text: string): Promise<RevisionTag[]> {
  const name = unversioned(text);
  return (await pagesOf<RevisionTag[]>(await serverOf(workspace, name), name, TAGS)).flat();
}

export async function removeRevisionTag(workspace: Workspace, text: string): Promise<void> {
  const name = versioned(text);
  await (await serverOf(workspace, name)).on("DELETE", name, [...TAGS, name.version]);
}

export async function getEnvironmentTags(workspace: Workspace, text: string): Promise<Record<string, string>> {
  const name = unversioned(text);
  const pages = await pagesOf<Record<string, { value: string }>>(await serverOf(workspace, name), name, ["tags"]);
  return Object.fromEntries(pages.flatMap((page) => Object.entries(mapValues(page, ({ value }) => value))));
}

/** Without a value, it removes the tag. */
export async function setEnvironmentTag(
  workspace: Workspace,
  text: string,
  tag: string,
  value?: string,
): Promise<void> {
  const name = unversioned(text);
  const server = await serverOf(workspace, name);
  if (value === undefined) await server.on("DELETE", name, ["tags", tag], { subject: `tag ${tag} of ${text}` });
  else
    await orElse(changeTag(server, name, tag, { value }), () =>
      server.json("POST", name, ["tags"], { name: tag, value }),
    );
}

export async function renameEnvironmentTag(
  workspace: Workspace,
  text: string,
  tag: string,
  newName: string,
): Promise<void> {
  const name = unversioned(text);
  await changeTag(await serverOf(workspace, name), name, tag, { name: newName });
}

async function changeTag(server: EnvironmentServer, name: Name, tag: string, newTag: object): Promise<void> {
  const subject = `tag ${tag} of ${name.project}/${name.name}`;
  const { value } = await server.json<{ value: string }>("GET", name, ["tags", tag], undefined, { subject });
  await server.json("PATCH", name, ["tags", tag], { currentTag: { value }, newTag });
}

function orElse(change: Promise<unknown>, create: () => Promise<unknown>): Promise<unknown> {
  return change.catch((error: unknown) => {
    if (isPurlinError(error, "ENVIRONMENT_NOT_FOUND")) return create();
    throw error;
  });
}

async function pagesOf<Page>(server: EnvironmentServer, name: Name, path: readonly string[]): Promise<Page[]> {
  const pages: Page[] = [];
  for (let after = ""; ;) {
    const query = { after, count: String(PAGE_SIZE) };
    const { tags, nextToken } = await server.json<{ tags?: Page; nextToken?: string }>("GET", name, path, undefined, {
      query,
    });
    if (tags) pages.push(tags);
    if (!nextToken || nextToken === after) return pages;
    after = nextToken;
  }
}

async function serverOf(workspace: Workspace, name: Name): Promise<EnvironmentServer> {
  return (await Catalog.open(workspace)).requireServer(name, "versions and tags");
}

function versioned(text: string): Name & { readonly version: string } {
  const { version, ...name } = parseName(text);
  if (version !== undefined) return { ...name, version };
  throw new PurlinError("USAGE", `a version is missing, as in ${text}@3 or ${text}@stable`);
}

/** `given` may start with `@`. */
async function numberOf(server: EnvironmentServer, name: Name, given = name.version ?? "latest"): Promise<number> {
  const version = given.replace(/^@/, "");
  if (/^\d+$/.test(version)) return Number(version);
  return (await server.json<RevisionTag>("GET", { ...name, version }, [...TAGS, version])).revision;
}
