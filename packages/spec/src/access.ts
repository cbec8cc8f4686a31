// Sign-on, teams and trusted issuers on Purlin's server.
import { commandLine, count, duration, list, type Operation, text, toggle } from "./option.js";
import { JSON_FLAG } from "./shared.js";

export const ROLE_NAMES = ["outputs", "view", "read", "write", "admin"] as const;

export const ORGANIZATION = { org: text("The organization. The default is your default one") };

/** Of `serve`. */
export const ACCESS_SETTINGS = commandLine({
  signOnIssuer: text("The URL of an OpenID Connect provider. The client's secret is in PURLIN_SERVER_SIGN_ON_SECRET"),
  signOnClientId: text("The server's client ID at that provider"),
  signOnScopes: list("A scope to ask for, beside openid, profile, email and groups", { flag: "sign-on-scope" }),
  signOnGroupsClaim: text("The claim that lists a person's groups. The default is groups"),
  signOnAllow: list("CLAIM=PATTERN of people who may sign on although they are in no team"),
  rateLimit: count("Requests in a minute with one token. The default is 60000, and 0 is no limit", { least: 0 }),
  signInLimit: count("Failed sign-ins in a minute from one address. The default is 30, and 0 is no limit", {
    least: 0,
  }),
});

/** Of `login`. */
export const SIGN_ON = {
  ...commandLine({ browser: toggle("Log in to a server through the browser, even if there is an earlier login") }),
  oidcToken: text("The OIDC token of a CI job, or file://PATH, to exchange for a short-lived login"),
  oidcOrg: text("The organization that trusts its issuer. The default is in the token's audience"),
  oidcTeam: text("Ask for the roles of this team"),
  oidcUser: text("Ask for the roles of this user"),
  oidcExpiration: duration("How long the login lasts. The default is 2h"),
};
export const SIGN_ON_NEEDS = {
  oidcOrg: "oidcToken",
  oidcTeam: "oidcToken",
  oidcUser: "oidcToken",
  oidcExpiration: "oidcToken",
};

const LISTING = { aliases: ["list"], options: { ...ORGANIZATION, ...JSON_FLAG } } as const;
const REMOVAL = { aliases: ["remove"], options: ORGANIZATION } as const;
const ISSUER = {
  ...ORGANIZATION,
  jwks: text("A file with its public keys, if the server is not to fetch them"),
  maxExpiration: duration("The longest that a login with one of its tokens lasts. The default is 25h"),
};

export const ACCESS = {
  "admin user link": {
    summary: "Make an account of the identity provider sign on as an existing user",
    args: "<name> <subject>",
    api: "linkUser",
    examples: ["alice 00u1abcd"],
  },
  "admin team": { summary: "Manage teams, which hold roles for their members", group: true },
  "admin team add": {
    summary: "Create a team",
    args: "<name>",
    api: "addTeam",
    options: {
      ...ORGANIZATION,
      groups: list("A group of the identity provider, whose users are members", { flag: "group" }),
    },
    examples: ["platform --org acme --group platform-engineers"],
  },
  "admin team set-groups": {
    summary: "Replace the groups whose users are members of a team",
    args: "<name> [groups..]",
    api: "setTeamGroups",
    options: ORGANIZATION,
    examples: ["platform platform-engineers sre --org acme"],
  },
  "admin team ls": { summary: "List the teams, with their groups and members", api: "listTeams", ...LISTING },
  "admin team rm": {
    summary: "Remove a team, with its roles",
    args: "<name>",
    api: "removeTeam",
    ...REMOVAL,
    examples: ["platform"],
  },
  "admin team member": { summary: "Manage the members of a team who are not in it through a group", group: true },
  "admin team member add": {
    summary: "Add a user to a team",
    args: "<team> <user>",
    api: "addTeamMember",
    options: ORGANIZATION,
    examples: ["platform ci"],
  },
  "admin team member rm": {
    summary: "Take a user out of a team",
    args: "<team> <user>",
    api: "removeTeamMember",
    ...REMOVAL,
    examples: ["platform ci"],
  },

  "admin issuer": { summary: "Manage the issuers whose OIDC tokens `login --oidc-token` takes", group: true },
  "admin issuer add": {
    summary: "Trust an issuer. Its tokens get nothing until it has a rule",
    args: "<name> <url>",
    api: "addIssuer",
    options: ISSUER,
    examples: ["github https://token.actions.githubusercontent.com --org acme"],
  },
  "admin issuer set": {
    summary: "Change an issuer's keys or limit",
    args: "<name>",
    api: "changeIssuer",
    options: ISSUER,
    examples: ["github --max-expiration 1h"],
  },
  "admin issuer ls": { summary: "List the issuers", api: "listIssuers", ...LISTING },
  "admin issuer rm": {
    summary: "Stop trusting an issuer, and end the logins that its tokens got",
    args: "<name>",
    api: "removeIssuer",
    ...REMOVAL,
    examples: ["github"],
  },
  "admin issuer rule": { summary: "Manage what an issuer's tokens get, by their claims", group: true },
  "admin issuer rule add": {
    summary: "Say what the tokens with certain claims get",
    args: "<issuer>",
    api: "addIssuerRule",
    options: {
      ...ORGANIZATION,
      claims: list("NAME=PATTERN that a token has to match", { flag: "claim", required: true }),
      role: text("They get this role on the organization", { choices: ROLE_NAMES }),
      team: text("They get the roles of this team"),
      user: text("They act as this user, within the organization"),
      deny: toggle("They are refused, whatever other rules say"),
    },
    exclusive: [
      ["role", "team", "user"],
      ["role", "deny"],
    ],
    examples: ["github --claim sub=repo:acme/shop:ref:refs/heads/main --team deployers"],
  },
  "admin issuer rule ls": {
    summary: "List an issuer's rules",
    args: "<issuer>",
    api: "listIssuerRules",
    ...LISTING,
    examples: ["github"],
  },
  "admin issuer rule rm": {
    summary: "Remove a rule by its number",
    args: "<issuer> <number>",
    api: "removeIssuerRule",
    ...REMOVAL,
    examples: ["github 1"],
  },
} as const satisfies Record<string, Operation>;
