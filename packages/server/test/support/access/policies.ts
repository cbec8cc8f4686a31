import { type AccessTable, T } from "../access-table.js";
import { publish } from "../policies-suite.js";

const PACKS = "/api/orgs/:organization/policypacks";
const VERSION = `${PACKS}/:pack/versions/:tag`;
const GROUPS = "/api/orgs/:organization/policygroups";

export const table: AccessTable = {
  rows: [
    [`GET ${PACKS}`, "organization view", 200],
    [`GET ${VERSION}`, "organization view", 200],
    [`GET ${VERSION}/schema`, "organization view", 200],
    [`POST ${PACKS}`, "organization admin", 201, { name: "unfinished", versionTag: "1" }],
    [`POST ${VERSION}/complete`, "organization admin", 204],
    [`DELETE ${VERSION}`, "organization admin", 200],
    [`DELETE ${PACKS}/:pack`, "organization admin", 200],
    // No token stands in for the link's signature.
    ["GET /api/policy-archives/:pack", "nothing", 403],
    ["PUT /api/policy-archives/:pack", "nothing", 403],
    [`GET ${GROUPS}`, "organization view", 200],
    [`GET ${GROUPS}/:group`, "organization view", 200],
    [`POST ${GROUPS}`, "organization admin", 409, { name: "production" }],
    [`PATCH ${GROUPS}/:group`, "organization admin", 204],
    [`PATCH ${GROUPS}/:group/batch`, "organization admin", 204, []],
    [`DELETE ${GROUPS}/:group`, "organization admin", 204],
    [`GET ${T}/policygroups`, "stack view", 200],
    [`GET ${T}/policypacks`, "stack read", 200],
  ],
  forRuns: [`GET ${T}/policypacks`],
  async prepare(harness) {
    await publish(harness, "rules", "stable").catch(() => undefined);
    await harness.send("POST /api/orgs/acme/policygroups", { name: "production" });
    return { pack: "rules", tag: "stable", group: "production" };
  },
};
