// The webhooks of a stack or an organization on a server.
import { PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { callServer, organizationOf, stackRoute } from "./server-call.js";
import type { Stack } from "./stack.js";
import type { Workspace } from "./workspace.js";

/** A stack, or an organization. Without a name, that is the default one. */
export type WebhookOwner = Stack | { readonly workspace: Workspace; readonly organization?: string | undefined };

export interface Webhook {
  readonly organizationName: string;
  readonly projectName: string;
  readonly stackName: string;
  readonly id: string;
  readonly name: string;
  readonly url: string;
  readonly format: string;
  readonly active: boolean;
  readonly eventGroups: readonly string[];
  readonly events: readonly string[];
  readonly hasSecret: boolean;
}

/** The latest attempt to deliver an event. */
export interface WebhookDelivery {
  readonly id: string;
  readonly kind: string;
  readonly payload: string;
  /** In Unix seconds. */
  readonly timestamp: number;
  /** In milliseconds. */
  readonly duration: number;
  readonly requestUrl: string;
  readonly requestHeaders: string;
  /** Zero if no answer came. `responseBody` then says why. */
  readonly responseCode: number;
  readonly responseHeaders: string;
  readonly responseBody: string;
  readonly purlin?: { readonly event: string; readonly attempts: number; readonly nextAttempt?: number };
}

/** A webhook as the API has it. */
interface Stored extends Pick<Webhook, "organizationName" | "active" | "hasSecret"> {
  readonly projectName?: string;
  readonly stackName?: string;
  readonly name: string;
  readonly displayName: string;
  readonly payloadUrl: string;
  readonly format?: string;
  readonly filters?: readonly string[];
  readonly groups?: readonly string[];
}

const REMOVE_SECRET = "__remove-secret";

export async function listWebhooks(owner: WebhookOwner): Promise<Webhook[]> {
  return (await call<Stored[]>(owner, "GET", [])).map(toWebhook);
}

export async function getWebhook(owner: WebhookOwner, id: string): Promise<Webhook> {
  return toWebhook(await call(owner, "GET", [id]));
}

export async function createWebhook(owner: WebhookOwner, options: OptionsOf<"stack webhook new">): Promise<Webhook> {
  const { name: displayName, url: payloadUrl, hookFormat: format, events: filters, groups, secret } = options;
  const body = { displayName, payloadUrl, format, filters, groups, secret, active: options.active ?? true };
  return toWebhook(await call(owner, "POST", [], body));
}

/** What the options do not name stays as it is. An empty `secret` removes the secret. */
export async function editWebhook(
  owner: WebhookOwner,
  id: string,
  options: OptionsOf<"stack webhook edit">,
): Promise<Webhook> {
  const old = await call<Stored>(owner, "GET", [id]);
  const filters = edited(old.filters, options.addEvents, options.removeEvents);
  const groups = edited(old.groups, options.addGroups, options.removeGroups);
  if (filters.length + groups.length === 0 && (old.filters?.length || old.groups?.length)) {
    throw new PurlinError("USAGE", "with no event and no group left, the webhook would get every event", {
      hint: "Add the events or groups that it is to get, or turn it off with --active=false.",
    });
  }
  const body = {
    ...old,
    displayName: options.displayName ?? old.displayName,
    payloadUrl: options.url ?? old.payloadUrl,
    format: options.hookFormat ?? old.format,
    active: options.active ?? old.active,
    secret: options.secret === "" ? REMOVE_SECRET : options.secret,
    filters,
    groups,
  };
  return toWebhook(await call(owner, "PATCH", [id], body));
}

export async function removeWebhook(owner: WebhookOwner, id: string): Promise<void> {
  await call(owner, "DELETE", [id]);
}

export function pingWebhook(owner: WebhookOwner, id: string): Promise<WebhookDelivery> {
  return call(owner, "POST", [id, "ping"]);
}

/** Newest first. */
export function listWebhookDeliveries(owner: WebhookOwner, id: string): Promise<WebhookDelivery[]> {
  return call(owner, "GET", [id, "deliveries"]);
}

export function redeliverWebhookEvent(owner: WebhookOwner, id: string, eventId: string): Promise<WebhookDelivery> {
  return call(owner, "POST", [id, "deliveries", eventId, "redeliver"]);
}

async function call<T>(owner: WebhookOwner, method: string, rest: readonly string[], body?: object): Promise<T> {
  const { workspace } = owner;
  const base = "name" in owner ? stackRoute(owner.name) : ["orgs", await organizationOf(workspace, owner.organization)];
  return callServer(workspace, method, [...base, "hooks", ...rest], { body });
}

function edited(old: readonly string[] = [], added: readonly string[] = [], removed: readonly string[] = []): string[] {
  const absent = removed.find((name) => !old.includes(name));
  if (absent !== undefined)
    throw new PurlinError("USAGE", `${absent} cannot be removed, since the webhook does not list it`);
  return [...new Set([...old.filter((name) => !removed.includes(name)), ...added])];
}

function toWebhook(stored: Stored): Webhook {
  const { organizationName, projectName = "", stackName = "", format = "raw", active, hasSecret } = stored;
  const { name: id, displayName: name, payloadUrl: url, groups: eventGroups = [], filters: events = [] } = stored;
  return { organizationName, projectName, stackName, id, name, url, format, active, eventGroups, events, hasSecret };
}
