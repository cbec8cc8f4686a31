import { type AccessTable, E, ESC, type Row } from "../access-table.js";

const OLD = "/api/preview/environments";
const OLD_E = `${OLD}/:organization/:name`;

export const table: AccessTable = {
  rows: [
    ["GET /oidc/.well-known/openid-configuration", "nothing", 404],
    ["GET /oidc/.well-known/jwks", "nothing", 404],
    ...[ESC, OLD].flatMap((path): Row[] => [
      [`GET ${path}`, "user", 200],
      [`POST ${path}/:organization/yaml/check`, "documents read", 200, "values: {}"],
      [`POST ${path}/:organization/yaml/open`, "documents read", 200, "values: {}"],
      [`GET ${path}/:organization/yaml/open/:session`, "documents read", 404],
    ]),
    [`GET ${ESC}/:organization`, "documents view", 200],
    [`POST ${ESC}/:organization`, "organization write", 409, { project: "p", name: "dev" }],
    [`POST ${OLD_E}`, "organization write", 409],
    [`POST ${E}/clone`, "environment clone", 409, { name: "dev" }],
    ...[E, `${E}/versions/:version`, OLD_E].flatMap((path): Row[] => [
      [`GET ${path}`, "environment view", 200],
      [`GET ${path}/decrypt`, "environment read", 200],
      [`POST ${path}/open`, "environment read", 200],
    ]),
    ...[E, OLD_E].flatMap((path): Row[] => [
      [`GET ${path}/open/:session`, "environment read", 404],
      [`PATCH ${path}`, "environment write", 200, "values: {}"],
      [`DELETE ${path}`, "environment write", 204],
    ]),
    ...["versions", "roles", "tags", "tags/:tag", "versions/tags", "versions/tags/:tag"].map((rest): Row => [
      `GET ${E}/${rest}`,
      "environment view",
      200,
    ]),
    [`POST ${E}/tags`, "environment write", 409, { name: "stable", value: "yes" }],
    [`PATCH ${E}/tags/:tag`, "environment write", 200, { newTag: { value: "no" } }],
    [`DELETE ${E}/tags/:tag`, "environment write", 204],
    [`POST ${E}/versions/tags`, "environment write", 409, { name: "stable" }],
    [`PATCH ${E}/versions/tags/:tag`, "environment write", 204],
    [`DELETE ${E}/versions/tags/:tag`, "environment write", 204],
    // The only revision has no other to stand in for it.
    [`POST ${E}/versions/:version/retract`, "environment admin", 400],
    [`PUT ${E}/roles/:user`, "environment admin", 204, { role: "read" }],
    [`DELETE ${E}/roles/:user`, "environment admin", 204],
  ],
  async prepare(harness) {
    for (const tags of ["tags", "versions/tags"])
      await harness.send(`POST ${ESC}/acme/p/dev/${tags}`, { name: "stable", value: "yes" });
    return {};
  },
  forRuns: [
    ...[ESC, OLD].flatMap((path) => [
      `POST ${path}/:organization/yaml/check`,
      `POST ${path}/:organization/yaml/open`,
      `GET ${path}/:organization/yaml/open/:session`,
    ]),
    ...[E, `${E}/versions/:version`, OLD_E].map((path) => `POST ${path}/open`),
    ...[E, OLD_E].map((path) => `GET ${path}/open/:session`),
  ],
};
