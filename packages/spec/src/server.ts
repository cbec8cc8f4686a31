import { ACCESS, ACCESS_SETTINGS, ORGANIZATION } from "./access.js";
import { commandLine, count, duration, list, type Operation, text, toggle } from "./option.js";
import { JSON_FLAG } from "./shared.js";

const DATABASE = commandLine({
  data: text("The folder of the SQLite database and the master key"),
  database: text("The URL of a PostgreSQL database, instead", { variable: "PURLIN_SERVER_DATABASE" }),
});
const KEYS = commandLine({ masterKeyFile: text("A file of master keys, of which the first is the current one") });
const OWNER = { user: text("Whose token it is. The default is you") };
const SCOPE = {
  ...ORGANIZATION,
  stack: text("One stack, instead of an organization", { short: "s" }),
  env: text("One environment, instead of an organization"),
};
const HOLDER = { ...SCOPE, team: toggle("The name is that of a team, and not of a user") };
const ONE_SCOPE = [["org", "stack", "env"]] as const;

export const SERVER = {
  serve: {
    summary: "Run a server that keeps a team's state, for Purlin and for Pulumi",
    options: {
      ...DATABASE,
      ...KEYS,
      ...commandLine({
        port: count("The port. The default is 8080, and 0 is any free one", { least: 0 }),
        host: text("The address to listen on. The default is 127.0.0.1"),
        tlsCert: text("A PEM file with the certificate chain"),
        tlsKey: text("A PEM file with its private key"),
        behindProxy: toggle("A proxy in front does TLS, and its X-Forwarded headers can be trusted"),
        allowedHosts: list("HOST[:PORT] or *.DOMAIN, for the providers of environments and for private OIDC issuers", {
          flag: "allow-host",
        }),
        publicUrl: text(
          "Where people and clouds reach the server. Sign-on and the OIDC logins of environments need it",
        ),
        webhookNetworks: list("A private address or range, such as 10.0.0.0/8, that webhooks may be sent to", {
          flag: "allow-webhook-network",
        }),
      }),
      ...ACCESS_SETTINGS,
    },
    needs: {
      tlsCert: "tlsKey",
      tlsKey: "tlsCert",
      signOnClientId: "signOnIssuer",
      signOnScopes: "signOnIssuer",
      signOnGroupsClaim: "signOnIssuer",
      signOnAllow: "signOnIssuer",
    },
    examples: ["--data ./server --port 8080"],
  },
  "serve backup": {
    summary: "Write all of a server's data into one file, even while it runs",
    args: "<file>",
    options: DATABASE,
    examples: ["backup.gz --data ./server"],
  },
  "serve restore": {
    summary: "Fill a new database from a backup",
    args: "<file>",
    options: DATABASE,
    examples: ["backup.gz --data ./restored"],
  },
  "serve rotate-key": {
    summary: "Put the keys of all stacks under a new master key",
    options: { ...DATABASE, ...KEYS },
    examples: ["--data ./server"],
  },
  "serve token": {
    summary: "Make a token straight in a server's database, when all others are lost",
    args: "<user>",
    options: DATABASE,
    examples: ["admin --data ./server"],
  },

  admin: { summary: "Manage the users, teams, tokens and roles of Purlin's server", group: true },
  "admin user": { summary: "Manage users", group: true },
  "admin user add": {
    summary: "Create a user, and print that user's first token",
    args: "<name>",
    api: "addUser",
    options: { admin: toggle("An administrator of the whole server") },
    examples: ["ci"],
  },
  "admin user ls": { summary: "List the users", aliases: ["list"], api: "listUsers", options: JSON_FLAG },
  "admin user rm": {
    summary: "Remove a user, with all tokens and roles",
    args: "<name>",
    aliases: ["remove"],
    api: "removeUser",
    examples: ["ci"],
  },
  "admin org": { summary: "Manage organizations. `whoami --verbose` lists yours", group: true },
  "admin org add": { summary: "Create an organization", args: "<name>", api: "addOrganization", examples: ["acme"] },
  "admin org rm": {
    summary: "Remove an organization that has no stacks and no environments",
    args: "<name>",
    aliases: ["remove"],
    api: "removeOrganization",
    examples: ["acme"],
  },
  "admin token": { summary: "Manage access tokens", group: true },
  "admin token add": {
    summary: "Create a token, and print it. It cannot be shown again",
    api: "addToken",
    options: {
      ...OWNER,
      description: text("What it is for"),
      expiresInSeconds: duration("How long it lasts. The default is for ever", { flag: "expires" }),
    },
    examples: ["--user ci --expires 720h"],
  },
  "admin token ls": {
    summary: "List tokens by their IDs",
    aliases: ["list"],
    api: "listTokens",
    options: { ...OWNER, ...JSON_FLAG },
  },
  "admin token rm": {
    summary: "Revoke a token",
    args: "<id>",
    aliases: ["remove", "revoke"],
    api: "revokeToken",
    options: OWNER,
    examples: ["0663a1f07c52e04b1d9e6a27c3f85b10 --user ci"],
  },
  "admin role": { summary: "Manage who may read, write and administer", group: true },
  "admin role set": {
    summary: "Give a user or a team the role outputs, view, read, write or admin",
    args: "<name> <role>",
    api: "setRole",
    options: HOLDER,
    exclusive: ONE_SCOPE,
    examples: ["ci read --org acme", "ci write --stack acme/shop/staging", "--team platform view --org acme"],
  },
  "admin role ls": {
    summary: "List who has a role",
    aliases: ["list"],
    api: "listRoles",
    options: { ...SCOPE, ...JSON_FLAG },
    exclusive: ONE_SCOPE,
    examples: ["--org acme"],
  },
  "admin role rm": {
    summary: "Take a role away. A user who leaves an organization also loses the roles on its stacks and environments",
    args: "<name>",
    aliases: ["remove"],
    api: "setRole",
    options: HOLDER,
    exclusive: ONE_SCOPE,
    examples: ["ci --org acme"],
  },
  "admin audit": {
    summary: "List who did what, newest first",
    api: "readAuditLog",
    options: {
      org: text("Only this organization, as its administrators may see it"),
      stack: text("Only this stack", { short: "s" }),
      user: text("Only what this user did"),
      action: text("Only this action, such as update.start, or this kind, such as update"),
      since: text("Only from this time on: a date, an RFC 3339 time, or an age such as 12h or 7d"),
      until: text("Only before this time"),
      limit: count("How many entries. The default is 100"),
      ...JSON_FLAG,
    },
    examples: ["--org acme --limit 20", "--stack acme/shop/prod --action secrets --since 7d"],
  },
  ...ACCESS,
} as const satisfies Record<string, Operation>;
