import { commandLine, count, list, type Operation, type Options, text, toggle } from "./option.js";
import { OUTPUT, STACK, YES } from "./shared.js";

const ORGANIZATION = { org: text("The organization, instead of the default one") };
const COUNT = commandLine({ count: count("List at most this many") });
const SETTINGS = {
  hookFormat: text("What to send: Pulumi's JSON, or a chat message", { choices: ["raw", "slack", "ms_teams"] }),
  active: toggle("Send events, which is the default. --active=false pauses that"),
};

/** A stack and an organization have the same commands. `owner` has the flag that names which. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the table is its own type
function webhookOperations<const Kind extends string, const O extends Options>(kind: Kind, owner: O) {
  const printing = { ...owner, ...OUTPUT };
  const operations = {
    webhook: { summary: `Manage the webhooks of ${kind === "org" ? "an organization" : "a stack"}`, group: true },
    "webhook new": {
      summary: "Create a webhook. Without --event and --group, it gets every event",
      aliases: ["create", "setup"],
      api: "createWebhook",
      options: {
        ...printing,
        ...YES,
        ...SETTINGS,
        name: text("What to call it", { required: true }),
        url: text("Where to send its events", { required: true }),
        events: list("An event to send, such as update_failed", { flag: "event" }),
        groups: list("A group of events to send: stacks, deployments or policies", { flag: "group" }),
        secret: text("The key with which each request is signed"),
      },
      examples: ["--name alerts --url https://example.com/hook --event update_failed"],
    },
    "webhook edit": {
      summary: "Change a webhook",
      args: "<id>",
      aliases: ["update", "modify"],
      api: "editWebhook",
      options: {
        ...printing,
        ...SETTINGS,
        displayName: text("What to call it"),
        url: text("Where to send its events"),
        addEvents: list("An event to send too", { flag: "add-event" }),
        removeEvents: list("An event to send no longer", { flag: "remove-event" }),
        addGroups: list("A group of events to send too", { flag: "add-group" }),
        removeGroups: list("A group of events to send no longer", { flag: "remove-group" }),
        secret: text("The key with which each request is signed. An empty one ends the signing"),
      },
      examples: ["3f9c01ab --add-group deployments"],
    },
    "webhook ls": {
      summary: "List the webhooks",
      aliases: ["list"],
      api: "listWebhooks",
      options: { ...printing, ...COUNT, ...commandLine({ all: toggle("List all, which is the default") }) },
      exclusive: [["count", "all"]],
    },
    "webhook get": { summary: "Show a webhook", args: "<id>", api: "getWebhook", options: printing },
    "webhook rm": {
      summary: "Remove a webhook, with its deliveries",
      args: "<id>",
      aliases: ["remove", "delete"],
      api: "removeWebhook",
      options: { ...owner, ...YES },
    },
    "webhook ping": {
      summary: "Send a test event, and show the answer",
      args: "<id>",
      api: "pingWebhook",
      options: printing,
    },
    "webhook delivery": { summary: "See what a webhook has sent", group: true },
    "webhook delivery ls": {
      summary: "List the latest deliveries",
      args: "<id>",
      aliases: ["list"],
      api: "listWebhookDeliveries",
      options: { ...printing, ...COUNT },
    },
    "webhook delivery redeliver": {
      summary: "Send an event again, and show the answer",
      args: "<id> <event-id>",
      api: "redeliverWebhookEvent",
      options: printing,
    },
  } as const satisfies Record<string, Operation>;
  type Declared = typeof operations;
  const named = Object.entries(operations).map(([words, operation]) => [`${kind} ${words}`, operation]);
  return Object.fromEntries(named) as { [Words in keyof Declared as `${Kind} ${Words}`]: Declared[Words] };
}

export const WEBHOOKS = {
  ...webhookOperations("stack", STACK),
  org: { summary: "Manage what belongs to a whole organization on a server", group: true },
  ...webhookOperations("org", commandLine(ORGANIZATION)),
} as const;
