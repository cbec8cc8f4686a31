// Creating, finding, changing and removing webhooks.
import { type Actor, record, recordOnStack } from "../access/audit.js";
import { newId, onClash, type Queries } from "../database/database.js";
import type { StackRow } from "../database/tables.js";
import type { WebhookRow } from "../database/webhook-tables.js";
import type { Instance } from "../instance.js";
import { seal, unseal } from "../keys/cipher.js";
import type { MasterKeys } from "../keys/master-keys.js";
import { isName } from "../names.js";
import { badRequest, conflict, notFound } from "../refusal.js";
import type { Subscription } from "./events.js";
import type { Format } from "./formats.js";

/** An organization, or one of its stacks. */
export interface Scope {
  readonly organization: string;
  readonly stack?: StackRow | undefined;
}

export interface Definition extends Subscription {
  readonly displayName: string;
  readonly format: Format;
  readonly isActive: boolean;
  readonly url: string;
  readonly secret?: string | undefined;
}

export interface Webhook extends Definition {
  readonly id: string;
  readonly name: string;
}

const MAX_WEBHOOKS = 50;

export async function listWebhooks({ database, masterKeys }: Instance, scope: Scope): Promise<Webhook[]> {
  return Promise.all((await rowsIn(database, scope)).map((row) => openWebhook(masterKeys, row)));
}

export async function findWebhook({ database, masterKeys }: Instance, scope: Scope, name: string): Promise<Webhook> {
  return openWebhook(masterKeys, await findRow(database, scope, name));
}

export async function createWebhook(
  { database, masterKeys }: Instance,
  actor: Actor,
  scope: Scope,
  name: string,
  definition: Definition,
): Promise<Webhook> {
  const { organization, stack } = scope;
  const id = newId();
  const wrapped = await masterKeys.wrap(id);
  const columns = columnsOf(id, await masterKeys.unwrap({ id, ...wrapped }), definition);
  const row = { id, organization, stack_id: stack?.id ?? null, scope: stack?.id ?? "", name, ...wrapped, ...columns };
  await database.write(async (queries) => {
    await lockScope(queries, scope);
    if ((await rowsIn(queries, scope)).length >= MAX_WEBHOOKS)
      throw badRequest(`a stack or an organization may have ${MAX_WEBHOOKS} webhooks`);
    await queries.db
      .insertInto("webhooks")
      .values(row)
      .execute()
      .catch(onClash(() => conflict(`the webhook ${name} already exists`)));
    await recordOnWebhook(queries, actor, "webhook.create", scope, { name, url: definition.url });
  });
  return { ...definition, id, name };
}

/** Making a webhook inactive ends the attempts at its deliveries. */
export function changeWebhook(
  { database, masterKeys }: Instance,
  actor: Actor,
  scope: Scope,
  name: string,
  change: (old: Webhook) => Definition,
): Promise<Webhook> {
  return database.write(async (queries) => {
    const { db } = queries;
    const row = await findRow(queries, scope, name, { isLocked: true });
    const { id } = row;
    const definition = change(await openWebhook(masterKeys, row));
    const columns = columnsOf(id, await masterKeys.unwrap(row), definition);
    await db.updateTable("webhooks").set(columns).where("id", "=", id).execute();
    if (!definition.isActive)
      await db.updateTable("webhook_deliveries").set({ due: null }).where("webhook_id", "=", id).execute();
    await recordOnWebhook(queries, actor, "webhook.change", scope, { name, url: definition.url });
    return { ...definition, id, name };
  });
}

export function removeWebhook({ database }: Instance, actor: Actor, scope: Scope, name: string): Promise<void> {
  return database.write(async (queries) => {
    const { id } = await findRow(queries, scope, name, { isLocked: true });
    await queries.db.deleteFrom("webhooks").where("id", "=", id).execute();
    await recordOnWebhook(queries, actor, "webhook.remove", scope, { name });
  });
}

/** A webhook outlives its stack until its last events, such as that of the destroy, have been sent. */
export async function dropOrphans({ database: { db } }: Instance): Promise<void> {
  const sending = db.selectFrom("webhook_deliveries").select("webhook_id").where("due", "is not", null);
  const orphans = db.deleteFrom("webhooks").where("stack_id", "is", null).where("scope", "!=", "");
  await orphans.where("id", "not in", sending).execute();
}

/** Decrypts a webhook's URL and secret. */
export async function openWebhook(masterKeys: MasterKeys, row: WebhookRow): Promise<Webhook> {
  const { id, name } = row;
  const target = unseal(await masterKeys.unwrap(row), id, Buffer.from(row.target, "base64"));
  if (!target) throw new Error(`the webhook ${name} is damaged in the database`);
  const settings = JSON.parse(row.settings) as Omit<Definition, "url" | "isActive">;
  return { ...settings, ...(JSON.parse(target.toString()) as { url: string }), id, name, isActive: !!row.is_active };
}

function columnsOf(
  id: string,
  key: Buffer,
  { url, secret, isActive, displayName, format, filters, groups }: Definition,
): Pick<WebhookRow, "is_active" | "settings" | "target"> {
  return {
    is_active: Number(isActive),
    settings: JSON.stringify({ displayName, format, filters, groups }),
    target: seal(key, id, Buffer.from(JSON.stringify({ url, secret }))).toString("base64"),
  };
}

/** Keeps the stack or the organization from being removed, or from getting another webhook, during the transaction. */
async function lockScope({ db, engine }: Queries, { organization, stack }: Scope): Promise<void> {
  const query = stack
    ? db.selectFrom("stacks").select("name").where("id", "=", stack.id)
    : db.selectFrom("organizations").select("name").where("name", "=", organization);
  if (!(await (engine.locksRows ? query.forNoKeyUpdate() : query).executeTakeFirst()))
    throw notFound(stack ? "stack" : "organization");
}

function rowsIn(
  { db, engine }: Queries,
  { organization, stack }: Scope,
  { name, isLocked }: { name?: string; isLocked?: boolean } = {},
): Promise<WebhookRow[]> {
  let query = db
    .selectFrom("webhooks")
    .selectAll()
    .where("organization", "=", organization)
    .where("scope", "=", stack?.id ?? "");
  if (name !== undefined) query = query.where("name", "=", name);
  return (isLocked && engine.locksRows ? query.forUpdate() : query).orderBy("id").execute();
}

async function findRow(queries: Queries, scope: Scope, name: string, { isLocked = false } = {}): Promise<WebhookRow> {
  const [row] = isName(name) ? await rowsIn(queries, scope, { name, isLocked }) : [];
  if (!row) throw notFound("webhook");
  return row;
}

/** The audit log gets only the origin of the URL, since its path may be a credential. */
function recordOnWebhook(
  queries: Queries,
  actor: Actor,
  action: string,
  { organization, stack }: Scope,
  { name, url }: { name: string; url?: string },
): Promise<void> {
  const details = { webhook: name, ...(url && { origin: new URL(url).origin }) };
  return stack
    ? recordOnStack(queries, actor, action, stack, details)
    : record(queries, actor, action, organization, details);
}
