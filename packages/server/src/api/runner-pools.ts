import { z } from "zod";
import type { Queries } from "../database/database.js";
import type { RunnerPoolRow } from "../database/run-tables.js";
import { onOrganization, type OrganizationCall, type Route } from "../http/route.js";
import { changePool, createPool, describePool, findPool, listPools, removePool, replacePoolToken } from "../runs/pools.js";
import { parse } from "../shapes.js";

const POOLS = "/api/orgs/:organization/agent-pools";
const POOL = `${POOLS}/:pool`;

const creation = z.strictObject({ name: z.string(), description: z.string().max(1000).optional() });
const changes = creation.partial().extend({ isDefault: z.literal(true, "make another pool the default instead").optional() });

function withPool<T>(
  { instance, organization, params }: OrganizationCall,
  work: (queries: Queries, pool: RunnerPoolRow) => Promise<T>,
): Promise<T> {
  return instance.database.write(async (queries) => work(queries, await findPool(queries, organization, params.pool ?? "")));
}

export const POOL_ROUTES: readonly Route[] = [
  onOrganization("view")("GET", POOLS, async ({ instance, organization }) => {
    const agentPools = (await listPools(instance.database, organization)).map(describePool);
    return { agentPools, defaultAgentPoolID: agentPools.find(({ isDefault }) => isDefault)?.id };
  }),

  onOrganization("admin")("POST", POOLS, ({ instance, caller, organization }, body) => {
    const given = parse(creation, body);
    return instance.database.write((queries) => createPool(queries, caller, organization, given));
  }),

  onOrganization("view")("GET", POOL, async ({ instance, organization, params }) => ({
    ...describePool(await findPool(instance.database, organization, params.pool ?? "")),
    // Runners do not register, so the server knows only when one of them last called.
    agents: [],
  })),

  onOrganization("admin")("PATCH", POOL, (call, body) => {
    const given = parse(changes, body);
    return withPool(call, async (queries, pool) => {
      await changePool(queries, call.caller, pool, given);
      return describePool(await findPool(queries, call.organization, pool.id));
    });
  }),

  onOrganization("admin")("POST", `${POOL}/token`, (call) =>
    withPool(call, (queries, pool) => replacePoolToken(queries, call.caller, pool)),
  ),

  onOrganization("admin")("DELETE", POOL, (call) =>
    withPool(call, (queries, pool) => removePool(queries, call.caller, pool, call.query.force === "true")),
  ),
];
