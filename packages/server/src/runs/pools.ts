// A pool is the runners that share one token. They take only the runs that are queued for it.
import { randomBytes } from "node:crypto";
import type { NewRunnerPool, RunnerPool } from "@purlin/model";
import { type Actor, record } from "../access/audit.js";
import { admitToOrganization } from "../access/roles.js";
import { hashOf, type User } from "../access/tokens.js";
import { newId, onClash, type Queries } from "../database/database.js";
import type { RunnerPoolRow } from "../database/run-tables.js";
import { checkName } from "../names.js";
import { badRequest, conflict, notFound, Refusal, unauthorized } from "../refusal.js";

export interface PoolChanges {
  readonly name?: string | undefined;
  readonly description?: string | undefined;
  readonly isDefault?: true | undefined;
}

export const MAX_POOLS = 100;
const SEEN_INTERVAL_MS = 30_000;
const ONLINE_MS = 4 * SEEN_INTERVAL_MS;

export function describePool(pool: RunnerPoolRow): RunnerPool {
  return {
    id: pool.id,
    name: pool.name,
    description: JSON.parse(pool.description) as string,
    created: Math.floor(pool.created / 1000),
    isDefault: pool.is_default === 1,
    lastSeen: Math.floor(pool.last_seen / 1000),
    status: pool.last_seen > Date.now() - ONLINE_MS ? "online" : "offline",
  };
}

export function listPools({ db }: Queries, organization: string): Promise<RunnerPoolRow[]> {
  return db.selectFrom("runner_pools").selectAll().where("organization", "=", organization).orderBy("name").execute();
}

/** Takes an ID or a name, and without either gives the default pool. */
async function lookUp(queries: Queries, organization: string, given?: string): Promise<RunnerPoolRow | undefined> {
  const pools = await listPools(queries, organization);
  if (given === undefined) return pools.find((pool) => pool.is_default);
  return pools.find(({ id }) => id === given) ?? pools.find(({ name }) => name === given);
}

export async function findPool(queries: Queries, organization: string, given: string): Promise<RunnerPoolRow> {
  const pool = await lookUp(queries, organization, given);
  if (!pool) throw notFound("runner pool");
  return pool;
}

/**
 * The pool that `user` names with `agentPoolID`, for a stack whose stored settings name the pool `stored`. A run can use
 * whatever its runner has, so only the organization's administrators let a stack use a pool other than the default.
 */
export async function poolForRuns(
  queries: Queries,
  user: User,
  organization: string,
  { given, stored }: { readonly given: string | undefined; readonly stored: string | undefined },
): Promise<RunnerPoolRow> {
  const pool = await lookUp(queries, organization, given);
  if (!pool) throw noSuchPool(organization, given);
  if (pool.is_default || pool.id === stored) return pool;
  await admitToOrganization(queries, user, organization, "admin").catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(
      403,
      `Forbidden: an administrator of ${organization} has to store this pool in the stack's settings first`,
    );
  });
  return pool;
}

function noSuchPool(organization: string, given: string | undefined): Refusal {
  return badRequest(
    given === undefined
      ? `${organization} has no default runner pool, so nothing could take this run. Add one with \`purlin runner pool add NAME\`, and start \`purlin runner\` with its token.`
      : `agentPoolID names no runner pool of ${organization}`,
  );
}

export async function authenticatePool({ db }: Queries, token = ""): Promise<RunnerPoolRow> {
  const pool = await db
    .selectFrom("runner_pools")
    .selectAll()
    .where("token_hash", "=", hashOf(token))
    .executeTakeFirst();
  if (!pool) throw unauthorized();
  return pool;
}

export async function markSeen({ db }: Queries, poolId: string): Promise<void> {
  const now = Date.now();
  const stale = db
    .updateTable("runner_pools")
    .where("id", "=", poolId)
    .where("last_seen", "<", now - SEEN_INTERVAL_MS);
  await stale.set({ last_seen: now }).execute();
}

function newToken(): string {
  return `prl-pool-${randomBytes(32).toString("hex")}`;
}

const explainClash = onClash(() => conflict("the organization has a runner pool of that name"));

/** Keeps two requests from each making a default pool. */
async function lockPools({ db, engine }: Queries, organization: string): Promise<void> {
  if (engine.locksRows)
    await db.selectFrom("organizations").select("name").where("name", "=", organization).forNoKeyUpdate().execute();
}

export async function createPool(
  queries: Queries,
  actor: Actor,
  organization: string,
  { name, description = "" }: PoolChanges & { name: string },
): Promise<NewRunnerPool> {
  await lockPools(queries, organization);
  const { length: others } = await listPools(queries, organization);
  if (others >= MAX_POOLS) throw badRequest(`an organization may have ${MAX_POOLS} runner pools`);
  const created = { id: newId(), tokenValue: newToken() };
  await queries.db
    .insertInto("runner_pools")
    .values({
      id: created.id,
      organization,
      name: checkName("pool", name),
      description: JSON.stringify(description),
      token_hash: hashOf(created.tokenValue),
      is_default: others === 0 ? 1 : 0,
      created: Date.now(),
      last_seen: 0,
    })
    .execute()
    .catch(explainClash);
  await record(queries, actor, "pool.create", organization, { pool: name });
  return created;
}

export async function changePool(
  queries: Queries,
  actor: Actor,
  pool: RunnerPoolRow,
  { name = pool.name, description, isDefault }: PoolChanges,
): Promise<void> {
  const pools = queries.db.updateTable("runner_pools").where("organization", "=", pool.organization);
  await lockPools(queries, pool.organization);
  if (isDefault) await pools.set({ is_default: 0 }).execute();
  const changes = {
    name: checkName("pool", name),
    description: description === undefined ? pool.description : JSON.stringify(description),
    ...(isDefault && { is_default: 1 }),
  };
  await pools.set(changes).where("id", "=", pool.id).execute().catch(explainClash);
  await record(queries, actor, "pool.change", pool.organization, { pool: name, isDefault: isDefault ?? false });
}

/** Jobs that are under way go on, since each has a token of its own. */
export async function replacePoolToken(queries: Queries, actor: Actor, pool: RunnerPoolRow): Promise<NewRunnerPool> {
  const tokenValue = newToken();
  await queries.db
    .updateTable("runner_pools")
    .set({ token_hash: hashOf(tokenValue) })
    .where("id", "=", pool.id)
    .execute();
  await record(queries, actor, "pool.replace-token", pool.organization, { pool: pool.name });
  return { id: pool.id, tokenValue };
}

/** With `force`, the runs that wait for the pool are left to fail at the next round of upkeep. */
export async function removePool(queries: Queries, actor: Actor, pool: RunnerPoolRow, force: boolean): Promise<void> {
  const { db } = queries;
  const waiting = db.selectFrom("runs").select("id").where("state", "in", ["queued", "awaiting-approval"]);
  if (!force && (await waiting.where("pool_id", "=", pool.id).limit(1).executeTakeFirst()))
    throw conflict("runs are waiting for this pool. Cancel them, or remove the pool by force.");
  await db.deleteFrom("runner_pools").where("id", "=", pool.id).execute();
  await record(queries, actor, "pool.remove", pool.organization, { pool: pool.name, force });
}
