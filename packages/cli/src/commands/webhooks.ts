// The same commands for the webhooks of a stack and of an organization.
import type { Webhook, WebhookDelivery, WebhookOwner } from "@purlin/automation";
import { PurlinError } from "@purlin/model";
import type { FlagsOf } from "@purlin/spec";
import { type Handlers, type RunnableName, type Session, stackOf, wantsJson } from "../command.js";
import { oneLine, table } from "../display/values.js";

type Verb = RunnableName extends infer Name ? (Name extends `org webhook ${infer Rest}` ? Rest : never) : never;
type Output = Parameters<typeof wantsJson>[0];

const MAX_SHOWN_CHARACTERS = 300;

const COMMANDS: {
  readonly [V in Verb]: (
    session: Session,
    owner: WebhookOwner,
    flags: FlagsOf<`stack webhook ${V}`>,
    args: readonly string[],
  ) => Promise<void>;
} = {
  async new(session, owner, flags) {
    showWebhook(session, flags, await session.automation.createWebhook(owner, flags));
  },

  async edit(session, owner, flags, [id = ""]) {
    showWebhook(session, flags, await session.automation.editWebhook(owner, id, flags));
  },

  async get(session, owner, flags, [id = ""]) {
    showWebhook(session, flags, await session.automation.getWebhook(owner, id));
  },

  async ls({ automation, terminal }, owner, flags) {
    const webhooks = (await automation.listWebhooks(owner)).slice(0, flags.count);
    if (wantsJson(flags)) return terminal.printJson({ webhooks, count: webhooks.length });
    // The rest of a URL may be a credential, which `get` shows.
    const rows = webhooks.map((each) =>
      [each.id, each.name, new URL(each.url).origin, each.format, yesOrNo(each.active), eventsOf(each)].map(oneLine),
    );
    terminal.print(table([["ID", "NAME", "RECEIVER", "FORMAT", "ACTIVE", "EVENTS"], ...rows]));
  },

  async rm({ automation, terminal }, owner, flags, [id = ""]) {
    const ask = terminal.needsConfirmation(flags.yes);
    const name = oneLine((await automation.getWebhook(owner, id)).name);
    if (ask) await terminal.confirm(`Remove the webhook '${name}' and its deliveries?`);
    await automation.removeWebhook(owner, id);
    terminal.print(`Removed the webhook '${name}'.`);
  },

  async ping(session, owner, flags, [id = ""]) {
    showAttempt(session, flags, await session.automation.pingWebhook(owner, id));
  },

  async "delivery ls"({ automation, terminal }, owner, flags, [id = ""]) {
    const deliveries = (await automation.listWebhookDeliveries(owner, id)).slice(0, flags.count);
    if (wantsJson(flags)) return terminal.printJson({ deliveries, count: deliveries.length });
    const rows = deliveries.map(({ id: eventId, kind, timestamp, responseCode, purlin }) => [
      eventId,
      purlin?.event ?? kind,
      timeOf(timestamp),
      responseCode === 0 ? "none" : String(responseCode),
      String(purlin?.attempts ?? ""),
      purlin?.nextAttempt ? timeOf(purlin.nextAttempt) : "",
    ]);
    terminal.print(table([["ID", "EVENT", "TIME", "ANSWER", "ATTEMPTS", "NEXT ATTEMPT"], ...rows]));
  },

  async "delivery redeliver"(session, owner, flags, [id = "", eventId = ""]) {
    showAttempt(session, flags, await session.automation.redeliverWebhookEvent(owner, id, eventId));
  },
};

export const WEBHOOKS = {
  ...commandsFor("stack", stackOf),
  ...commandsFor("org", ({ workspace }, { org }) => ({ workspace, organization: org })),
};

function commandsFor<Kind extends "stack" | "org">(
  kind: Kind,
  ownerOf: (session: Session, flags: { stack?: string; org?: string }) => Promise<WebhookOwner> | WebhookOwner,
): Handlers<`${Kind} webhook ${Verb}` & RunnableName> {
  const handlers = Object.entries(COMMANDS).map(([verb, run]) => [
    `${kind} webhook ${verb}`,
    async (session: Session, flags: object, args: readonly string[]) =>
      run(session, await ownerOf(session, flags), flags, args),
  ]);
  return Object.fromEntries(handlers) as Handlers<`${Kind} webhook ${Verb}` & RunnableName>;
}

function showWebhook({ terminal }: Session, flags: Output, webhook: Webhook): void {
  if (wantsJson(flags)) return terminal.printJson(webhook);
  const { id, name, url, format, active, hasSecret } = webhook;
  const fields = { ID: id, Name: name, URL: url, Format: format, Active: yesOrNo(active), Signed: yesOrNo(hasSecret) };
  const rows = Object.entries({ ...fields, Events: eventsOf(webhook) });
  terminal.print(table(rows.map(([label, value]) => [`${label}:`, oneLine(value)])));
}

/** An event that the receiver has not accepted fails the command. */
function showAttempt({ terminal }: Session, flags: Output, delivery: WebhookDelivery): void {
  const { id, responseCode: status, responseBody, duration } = delivery;
  if (wantsJson(flags)) terminal.printJson(delivery);
  if (status < 200 || status >= 300) {
    const said = oneLine(responseBody.slice(0, MAX_SHOWN_CHARACTERS));
    const why = status === 0 ? said : `the receiver answered ${status} ${said}`.trimEnd();
    throw new PurlinError("REQUEST_REFUSED", `the event ${id} was not delivered: ${why}`, {
      hint: "Check the webhook's URL and its receiver. Redirects are not followed.",
    });
  }
  if (!wantsJson(flags))
    terminal.print(`Delivered the event ${id}. The receiver answered ${status} in ${duration} ms.`);
}

function eventsOf({ eventGroups, events }: Webhook): string {
  return [...eventGroups, ...events].join(", ") || "all";
}

function yesOrNo(value: boolean): string {
  return value ? "yes" : "no";
}

function timeOf(seconds: number): string {
  return new Date(seconds * 1000).toISOString().replace(".000", "");
}
