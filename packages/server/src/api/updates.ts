import { mapValues, MASKED_SECRET } from "@purlin/model";
import { z } from "zod";
import { allows, demand, type EffectiveRole } from "../access/rights.js";
import { alsoForRuns, Answer, changing, MIB, onStack, type Route, STACK, UPDATE } from "../http/route.js";
import { notFound } from "../refusal.js";
import { mapOf, natural, parse } from "../shapes.js";
import { readEvents } from "../stacks/events.js";
import { findVersion, type ListedUpdate, listUpdates, pruneHistory, readJournal, statusOf } from "../stacks/history.js";
import { findUpdate } from "../stacks/locking.js";
import { maskEvent } from "../stacks/redaction.js";
import { cancelUpdate, createUpdate, detailsOf, roleFor, startUpdate } from "../stacks/updates.js";
import { describeRequiredPacks } from "./policy-packs.js";
import { tagsShape } from "./stacks.js";

/** What Pulumi takes a new lease to last. */
export const MAX_LEASE_SECONDS = 300;
const MAX_PROGRAM_BYTES = 16 * MIB;
const DEPLOYING_KINDS = ["update", "refresh", "destroy", "resource-import"];

const configValue = z.object({ string: z.string(), secret: z.boolean().optional(), object: z.boolean().optional() });
const program = z.object({
  config: mapOf(configValue).nullish(),
  metadata: z.object({ message: z.string().nullish(), environment: mapOf(z.string()).nullish() }).nullish(),
  options: z.object({ dryRun: z.boolean().optional() }).nullish(),
  /** Ours: what history calls it, where Pulumi has only `update`. */
  kind: z.enum(["import", "resource-import"]).optional(),
});
const start = z.object({
  tags: tagsShape.nullish(),
  journalVersion: natural.optional(),
  leaseSeconds: z.number().positive().optional(),
});
const counted = z
  .string()
  .regex(/^\d{1,7}$/)
  .transform(Number)
  .optional();
const paging = z.object({ page: counted, pageSize: counted });

const FOR_DEPLOYMENTS: readonly Route[] = [
  // A dry run of a refresh or a destroy comes under that name, so the role depends on the body.
  ...["update", "preview", "refresh", "destroy"].map((endpoint) =>
    onStack("read")(
      "POST",
      `${STACK}/${endpoint}`,
      async (call, body) => {
        const { config, metadata, options, kind: ours } = parse(program, body);
        const kind = options?.dryRun || endpoint === "preview" ? "preview" : (ours ?? endpoint);
        demand(call.role, roleFor(kind));
        const details = {
          message: metadata?.message ?? "",
          environment: metadata?.environment ?? {},
          config: config ?? {},
        };
        const { id } = await changing(call, (locked) => createUpdate(locked, locked.stack, call.caller, kind, details));
        return { updateID: id, requiredPolicies: await describeRequiredPacks(call) };
      },
      MAX_PROGRAM_BYTES,
    ),
  ),

  onStack("read")("POST", UPDATE, async (call, body) => {
    const { instance, stack, caller, role, params } = call;
    const { tags, journalVersion = 0, leaseSeconds = MAX_LEASE_SECONDS } = parse(start, body);
    const { id, kind } = await findUpdate(instance.database, stack, params.update ?? "");
    demand(role, roleFor(kind));
    const request = { tags, leaseSeconds: Math.min(leaseSeconds, MAX_LEASE_SECONDS) };
    const { update, lease, expired, isStateValid } = await changing(call, (locked) =>
      startUpdate(locked, caller, id, request),
    );
    return {
      version: update.version ?? stack.version + 1,
      token: lease,
      tokenExpiration: Math.floor(update.lease_expires / 1000),
      // A replay puts invalid state in order, after which Pulumi's indexes would point at other resources.
      journalVersion: isStateValid ? Math.min(journalVersion, 1) : 0,
      purlin: { isStateValid, expired: expired && { version: expired.version, author: expired.author } },
    };
  }),

  onStack("view")("GET", UPDATE, async ({ instance, stack, params }) => {
    const { status } = await findUpdate(instance.database, stack, params.update ?? "");
    return { status: status === "abandoned" ? "cancelled" : status, events: [] };
  }),

  onStack("view")("GET", `${UPDATE}/events`, async ({ instance, stack, role, params, query }) => {
    const { id } = await findUpdate(instance.database, stack, params.update ?? "");
    const page = await readEvents(instance.database, id, parse(counted, query.continuationToken, "continuationToken"));
    return allows(role, "read") ? page : { ...page, events: page.events.map(maskEvent) };
  }),

  onStack("write")("POST", `${UPDATE}/cancel`, async (call) => {
    const id = call.params.update ?? "";
    await changing(call, (locked) => cancelUpdate(locked, call.caller, id));
    call.instance.outlines.forget(id);
  }),

  onStack("view")("GET", `${STACK}/updates`, async ({ instance, stack, role, query }) => {
    const { page = 1, pageSize } = parse(paging, query, "the query");
    const range = pageSize ? { skip: Math.max(page - 1, 0) * pageSize, limit: pageSize } : {};
    return { updates: (await listUpdates(instance.database, stack, range)).map((update) => describeUpdate(update, role)) };
  }),

  // Pulumi takes its config from here, so an import or a rename, which has none, does not count.
  onStack("view")("GET", `${STACK}/updates/latest`, async ({ instance, stack, role }) => {
    const [latest] = await listUpdates(instance.database, stack, { limit: 1, kinds: DEPLOYING_KINDS });
    if (!latest) throw notFound("update");
    return { info: describeUpdate(latest, role), updateID: latest.id, version: latest.version };
  }),

  onStack("read")("GET", `${STACK}/updates/:version/journal`, async ({ instance, stack, params: { version = "" } }) => {
    const entries = await instance.database.read(async (queries) =>
      readJournal(queries, stack, await findVersion(queries, stack, version)),
    );
    const list = entries.flatMap((entry, index) => (index > 0 ? [Buffer.from(","), entry] : [entry]));
    const json = Buffer.concat([Buffer.from('{"entries":['), ...list, Buffer.from("]}")]);
    return new Answer(json, { "content-type": "application/json" });
  }),

];

export const UPDATE_ROUTES: readonly Route[] = [
  ...FOR_DEPLOYMENTS.map(alsoForRuns),
  onStack("admin")("POST", `${STACK}/prune`, async (call, body) => {
    const { keep } = parse(z.object({ keep: natural }), body);
    return { removed: await changing(call, (locked) => pruneHistory(locked, call.caller, keep)) };
  }),
];

function describeUpdate(update: ListedUpdate, role: EffectiveRole): object {
  const { config, ...details } = detailsOf(update);
  const status = statusOf(update);
  return {
    ...details,
    config: allows(role, "read") ? config : mapValues(config, (value) => (value.secret ? { string: MASKED_SECRET } : value)),
    kind: update.kind,
    version: update.version,
    updateID: update.id,
    author: update.author,
    result: status === "running" ? "in-progress" : status === "succeeded" ? status : "failed",
    startTime: Math.floor(update.started / 1000),
    endTime: status === "running" ? 0 : Math.floor((update.ended ?? update.lease_expires) / 1000),
    resourceChanges: JSON.parse(update.changes) as unknown,
    resourceCount: update.resource_count,
  };
}
