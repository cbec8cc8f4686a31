// Teams, sign-on and trusted issuers, and callers who have their roles through those.
import { type AccessTable, E, ESC, O, type Row, T } from "../access-table.js";
import { S } from "../harness.js";
import { exchangeForm, ISSUER, ISSUERS, JWKS, logInJob, trust } from "../issuer.js";

const ACME = "/api/admin/organizations/acme";
const I = "/api/orgs/:organization/oidc/issuers";
const POLICIES = "/api/orgs/:organization/auth/policies";
const SPARE = { name: "spare", url: "https://spare.example.com", jwks: JWKS };
const CLI_LOGIN = "/cli-login?cliSessionPort=1&cliSessionNonce=0123456789abcdef";
/** Where each team has its role. */
const TEAMS: Record<string, string[]> = {
  "organization write": [ACME],
  "stack view": [S],
  "environment read": [`${ESC}/acme/p/dev`, `${ESC}/acme/default/dev`],
};
const nameOf = (held: string) => `team-${held.replace(" ", "-")}`;

export const table: AccessTable = {
  rows: [
    [`GET ${O}/teams`, "organization view", 200],
    [`POST ${O}/teams`, "organization admin", 409, { name: "crew" }],
    [`PATCH ${O}/teams/:team`, "organization admin", 204, { groups: ["crew"] }],
    [`DELETE ${O}/teams/:team`, "organization admin", 204],
    [`PUT ${O}/teams/:team/members/:user`, "organization admin", 204],
    [`DELETE ${O}/teams/:team/members/:user`, "organization admin", 204],
    ...Object.entries({ organization: O, stack: T, environment: E }).flatMap(([scope, path]): Row[] => [
      [`PUT ${path}/team-roles/:team`, `${scope as "stack"} admin`, 204, { role: "view" }],
      [`DELETE ${path}/team-roles/:team`, `${scope as "stack"} admin`, 204],
    ]),
    [`GET ${I}`, "organization admin", 200],
    [`POST ${I}`, "organization admin", 409, SPARE],
    [`GET ${I}/:issuer`, "organization admin", 200],
    [`PATCH ${I}/:issuer`, "organization admin", 200, { maxExpiration: 60 }],
    [`DELETE ${I}/:issuer`, "organization admin", 204],
    [`GET ${POLICIES}/oidcissuers/:issuer`, "organization admin", 200],
    [`PATCH ${POLICIES}/:issuer`, "organization admin", 200, { policies: [] }],
    ["GET /api/orgs/:organization/auditlogs", "organization admin", 200],
    ["POST /api/oauth/token", "nothing", 401, exchangeForm("not.a.jwt")],
    // This server has no identity provider.
    ["PUT /api/admin/users/:user/identity", "root", 404, { subject: "1" }],
    ["GET /sign-on", "nothing", 404],
    ["GET /sign-on/callback", "nothing", 404],
    [`GET ${CLI_LOGIN}`, "user", 200],
    [`POST ${CLI_LOGIN}`, "user", 303],
    ["GET /welcome/cli", "nothing", 200],
  ],

  async prepare(harness) {
    if ((await harness.status(`POST ${ACME}/teams`, { name: "crew" })) === 204)
      for (const held of Object.keys(TEAMS)) await harness.send(`POST ${ACME}/teams`, { name: nameOf(held) });
    for (const [held, paths] of Object.entries(TEAMS))
      for (const path of paths)
        await harness.ok(`PUT ${path}/team-roles/${nameOf(held)}`, { role: held.split(" ")[1] });
    const { status, text } = await harness.send(`POST ${ISSUERS}`, SPARE);
    return { team: "crew", ...(status === 200 && { issuer: JSON.parse(text).id }) };
  },

  async callers(harness) {
    const callers: Record<string, string> = {};
    for (const held of Object.keys(TEAMS)) {
      callers[`${held} team`] = await harness.newUser(nameOf(held));
      await harness.ok(`PUT ${ACME}/teams/${nameOf(held)}/members/${nameOf(held)}`);
    }
    // A personal token has none of the rights that its user has over the server.
    await harness.ok("POST /api/admin/users", { name: "operator", admin: true });
    await harness.ok(`PUT ${ACME}/roles/operator`, { role: "read" });
    await trust(
      harness,
      { name: "ci", url: ISSUER },
      { roleID: "outputs", authorizedPermissions: ["admin"] },
      { tokenType: "team", teamName: "team-stack-view" },
      { tokenType: "personal", userLogin: "operator" },
    );
    const scopes = {
      "organization outputs": "",
      "organization admin": "admin",
      "stack view": "team:team-stack-view",
      "organization read": "user:operator",
    };
    for (const [held, scope] of Object.entries(scopes)) callers[`${held} job`] = await logInJob(harness, {}, scope);
    return callers;
  },
};
