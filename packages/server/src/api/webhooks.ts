import { randomBytes } from "node:crypto";
import { isIP } from "node:net";
import { z } from "zod";
import type { DeliveryRow } from "../database/webhook-tables.js";
import { Answer, onOrganization, onStack, type Route, type RouteMaker, STACK, type UserCall } from "../http/route.js";
import { checkName } from "../names.js";
import { badRequest } from "../refusal.js";
import { parse } from "../shapes.js";
import { type Exchange, listDeliveries, ping, redeliver } from "../webhooks/deliveries.js";
import { type EventName, EVENTS, GROUPS, isForOrganizationsOnly, kindOf, type StoredEvent } from "../webhooks/events.js";
import { FORMATS } from "../webhooks/formats.js";
import { ALLOW_HINT, hostOf } from "../webhooks/post.js";
import {
  changeWebhook,
  createWebhook,
  type Definition,
  findWebhook,
  listWebhooks,
  removeWebhook,
  type Scope,
  type Webhook,
} from "../webhooks/store.js";

/** What Pulumi sends as the secret in order to remove it. An empty one keeps it. */
const REMOVE_SECRET = "__remove-secret";
const EVENT_NAMES = Object.keys(EVENTS) as EventName[];

const request = z.object({
  name: z.string().nullish(),
  displayName: z.string().max(200).nullish(),
  payloadUrl: z.string().max(2048).nullish(),
  active: z.boolean().nullish(),
  format: z.enum([...FORMATS, ""], `a format is one of ${FORMATS.join(", ")}`).nullish(),
  filters: z.array(z.enum(EVENT_NAMES, `an event is one of ${EVENT_NAMES.join(", ")}`)).nullish(),
  groups: z.array(z.enum(GROUPS, `a group is one of ${GROUPS.join(", ")}`)).nullish(),
  secret: z.string().max(1024).nullish(),
  envName: z.literal("", "environments have no webhooks on this server").nullish(),
});

// Only administrators see webhooks, because a URL is often all that it takes to post to a channel.
export const WEBHOOK_ROUTES: readonly Route[] = [
  ...webhookRoutes(onOrganization("admin"), "/api/orgs/:organization/hooks", ({ organization }) => ({ organization })),
  ...webhookRoutes(onStack("admin"), `${STACK}/hooks`, ({ stack }) => ({ organization: stack.organization, stack })),
];

function webhookRoutes<C extends UserCall>(route: RouteMaker<C>, base: string, scopeOf: (call: C) => Scope): Route[] {
  const find = (call: C): Promise<Webhook> => findWebhook(call.instance, scopeOf(call), call.params.hook ?? "");
  return [
    route("GET", base, async (call) =>
      (await listWebhooks(call.instance, scopeOf(call))).map((webhook) => describe(scopeOf(call), webhook)),
    ),

    route("POST", base, async (call, body) => {
      const scope = scopeOf(call);
      const given = parse(request, body);
      const name = checkName("webhook", given.name || randomBytes(4).toString("hex"));
      const defaults = { displayName: name, format: "raw", isActive: true, url: "" } as const;
      const definition = define(call, scope, given, defaults);
      const created = describe(scope, await createWebhook(call.instance, call.caller, scope, name, definition));
      return new Answer(JSON.stringify(created), { "content-type": "application/json" }, 201);
    }),

    route("GET", `${base}/:hook`, async (call) => describe(scopeOf(call), await find(call))),

    route("PATCH", `${base}/:hook`, async (call, body) => {
      const { instance, caller, params } = call;
      const scope = scopeOf(call);
      const given = parse(request, body);
      if (given.name && given.name !== params.hook) throw badRequest("a webhook's name cannot be changed");
      const change = (old: Webhook): Definition => define(call, scope, given, old);
      return describe(scope, await changeWebhook(instance, caller, scope, params.hook ?? "", change));
    }),

    route("DELETE", `${base}/:hook`, (call) =>
      removeWebhook(call.instance, call.caller, scopeOf(call), call.params.hook ?? ""),
    ),

    route("POST", `${base}/:hook/ping`, async (call) => {
      const webhook = await find(call);
      const { organization, stack } = scopeOf(call);
      const fields = { timestamp: Math.floor(Date.now() / 1000), message: "This is a test of the webhook." };
      const about = { organization, project: stack?.project, stack: stack?.name, user: call.caller.name };
      return describeDelivery(webhook, await ping(call.instance, webhook, { name: "ping", ...about, fields }));
    }),

    route("GET", `${base}/:hook/deliveries`, async (call) => {
      const webhook = await find(call);
      return (await listDeliveries(call.instance.database, webhook.id)).map((row) => describeDelivery(webhook, row));
    }),

    route("POST", `${base}/:hook/deliveries/:event/redeliver`, async (call) => {
      const webhook = await find(call);
      return describeDelivery(webhook, await redeliver(call.instance, webhook, call.params.event ?? ""));
    }),
  ];
}

/** A field that is absent keeps its value, except for the two lists: Pulumi leaves out one that has become empty. */
function define(
  { instance }: UserCall,
  { stack }: Scope,
  given: z.infer<typeof request>,
  old: Omit<Definition, "filters" | "groups">,
): Definition {
  const filters = [...new Set(given.filters)];
  const misplaced = stack && filters.find(isForOrganizationsOnly);
  if (misplaced) throw badRequest(`only an organization's webhook can get ${misplaced}`);
  const url = given.payloadUrl ?? old.url;
  if (!url || url !== old.url) checkUrl(url, instance.outbound.mayDial);
  return {
    displayName: given.displayName || old.displayName,
    format: given.format || old.format,
    isActive: given.active ?? old.isActive,
    url,
    secret: given.secret === REMOVE_SECRET ? undefined : given.secret || old.secret,
    filters,
    groups: [...new Set(given.groups)],
  };
}

/** Refuses what can never be delivered. The addresses of a host's name are checked at each attempt. */
function checkUrl(text: string, mayDial: (address: string) => boolean): void {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) throw badRequest("the webhook needs an http:// or https:// URL");
  if (url.username || url.password)
    throw badRequest("the webhook's URL cannot have a user name or password. Give the webhook a secret instead");
  const host = hostOf(url);
  if (isIP(host) && !mayDial(host)) throw badRequest(`${host} is a private address. ${ALLOW_HINT}`);
}

function describe({ organization, stack }: Scope, webhook: Webhook): object {
  const { name, displayName, format, filters, groups } = webhook;
  return {
    organizationName: organization,
    projectName: stack?.project,
    stackName: stack?.name,
    name,
    displayName,
    payloadUrl: webhook.url,
    active: webhook.isActive,
    format,
    filters,
    groups,
    hasSecret: webhook.secret !== undefined,
    secretCiphertext: "",
  };
}

function describeDelivery({ url }: Webhook, { id, event, exchange, attempts, due }: DeliveryRow): object {
  const stored = JSON.parse(event) as StoredEvent;
  return {
    id,
    kind: kindOf(stored),
    requestUrl: url,
    ...(JSON.parse(exchange ?? "{}") as Exchange),
    purlin: { event: stored.name, attempts, nextAttempt: due === null ? undefined : Math.floor(due / 1000) },
  };
}
