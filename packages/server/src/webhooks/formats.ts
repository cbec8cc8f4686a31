// Turns an event into the body of a request.
import { isJsonObject, type JsonObject } from "@purlin/model";
import { EVENTS, kindOf, type StoredEvent } from "./events.js";

export const FORMATS = ["raw", "slack", "ms_teams"] as const;
export type Format = (typeof FORMATS)[number];

/** Without `publicUrl`, a payload has only the path of the console's page, and a chat message has no link. */
export function render(format: Format, event: StoredEvent, publicUrl: string | undefined): string {
  const url = event.path && `${publicUrl ?? ""}${event.path}`;
  if (format === "raw") return JSON.stringify(rawPayload(event, url));
  const link = publicUrl && url;
  return JSON.stringify(format === "slack" ? slackMessage(event, link) : teamsMessage(event, link));
}

function rawPayload(event: StoredEvent, url: string | undefined): object {
  const kind = kindOf(event);
  const urlField = kind === "deployment" ? "deploymentUrl" : kind.startsWith("drift") ? "referenceUrl" : "updateUrl";
  return {
    user: account(event.user),
    organization: account(event.organization),
    projectName: event.project,
    stackName: event.stack,
    [urlField]: url,
    ...event.fields,
  };
}

function account(name: string): JsonObject {
  return { name, githubLogin: name, avatarUrl: "" };
}

/** Slack takes `<…>` for a link or a mention, so those characters are escaped. */
function slackMessage(event: StoredEvent, link: string | undefined): object {
  const text = summarize(event).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { text: link ? `${text}\n<${link}|Open in Purlin>` : text, unfurl_links: false };
}

/** An Adaptive Card. Unlike a text block, a text run is not read as Markdown. */
function teamsMessage(event: StoredEvent, link: string | undefined): object {
  const content = {
    type: "AdaptiveCard",
    version: "1.2",
    body: [{ type: "RichTextBlock", inlines: [{ type: "TextRun", text: summarize(event) }] }],
    actions: link ? [{ type: "Action.OpenUrl", title: "Open in Purlin", url: link }] : [],
  };
  return { type: "message", attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }] };
}

/** Such as "Update succeeded: acme/shop/prod, by ada (2 create, 1 delete)". */
function summarize({ name, organization, project, stack, user, fields }: StoredEvent): string {
  const subject = [organization, project, stack].filter(Boolean).join("/");
  const { resourceChanges, operation, policyPackName, policyName, resourceUrn } = fields;
  const changes = Object.entries(isJsonObject(resourceChanges) ? resourceChanges : {})
    .filter(([op, count]) => op !== "same" && count !== 0)
    .map(([op, count]) => `${Number(count)} ${op}`);
  const details = [operation, policyPackName, policyName, resourceUrn, ...changes].filter(
    (detail): detail is string => typeof detail === "string" && detail !== "",
  );
  const headline = `${name === "ping" ? "Ping" : EVENTS[name].words}: ${subject}, by ${user}`;
  return details.length > 0 ? `${headline} (${details.join(", ")})` : headline;
}
