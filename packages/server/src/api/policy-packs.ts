import type { JsonObject } from "@purlin/model";
import { z } from "zod";
import type { PolicyPackRow } from "../database/policy-tables.js";
import {
  alsoForRuns,
  Answer,
  type Call,
  MIB,
  onOrganization,
  onStack,
  type OrganizationCall,
  type Route,
  type RouteMaker,
  routes,
  STACK,
  type StackCall,
} from "../http/route.js";
import { LEVELS } from "../policies/group-changes.js";
import { type EnabledPack, groupsOf, listGroups, packsOf } from "../policies/groups.js";
import { ARCHIVES, findByLink, linkTo } from "../policies/links.js";
import { changingPolicies, type PolicyChange } from "../policies/locking.js";
import {
  announcePack,
  completePack,
  detailsOf,
  findPack,
  listPacks,
  loadArchive,
  type PackDetails,
  removePack,
  saveArchive,
} from "../policies/packs.js";
import { anyObject, parse } from "../shapes.js";

const PACKS = "/api/orgs/:organization/policypacks";
const VERSION = `${PACKS}/:pack/versions/:tag`;
const MAX_ARCHIVE_BYTES = 32 * MIB;
const MAX_DESCRIPTION_BYTES = 4 * MIB;

const text = z.string().default("");
const announcement = z.object({
  name: z.string(),
  displayName: text,
  versionTag: z.string().optional(),
  policies: z
    .array(
      z.looseObject({
        name: z.string(),
        displayName: text,
        description: text,
        message: text,
        enforcementLevel: z.enum(LEVELS),
        configSchema: anyObject.optional(),
      }),
    )
    .nullish(),
});

// A pack runs on the machine of everyone who deploys, with their credentials, so only administrators publish one.
export const POLICY_PACK_ROUTES: readonly Route[] = [
  onOrganization("view")("GET", PACKS, async ({ instance, organization, query }) => {
    const all = await listPacks(instance.database, organization, query.policypack);
    const latest = new Map(all.map((pack) => [pack.name, pack]));
    return {
      policyPacks: [...latest].map(([name, pack]) => {
        const versions = all.filter((each) => each.name === name).reverse();
        return {
          name,
          displayName: detailsOf(pack).displayName,
          versions: versions.map(({ version }) => version),
          versionTags: versions.map(({ tag }) => tag),
        };
      }),
    };
  }),

  onOrganization("admin")(
    "POST",
    PACKS,
    async (call, body) => {
      const { name, versionTag, displayName, policies } = parse(announcement, body);
      const details = { displayName, policies: (policies ?? []) as unknown as PackDetails["policies"] };
      const pack = await changingPoliciesOf(call, (change) => announcePack(change, name, versionTag, details));
      const path = linkTo(pack, "PUT");
      const created = { version: pack.version, uploadURI: baseUrlOf(call) + path, purlin: { path } };
      return new Answer(JSON.stringify(created), { "content-type": "application/json" }, 201);
    },
    MAX_DESCRIPTION_BYTES,
  ),

  {
    ...withLink("PUT")(
      "PUT",
      `${ARCHIVES}/:pack`,
      ({ instance, pack }, body) => instance.database.write((queries) => saveArchive(queries, pack, body as Buffer)),
      MAX_ARCHIVE_BYTES,
    ),
    takesBytes: true,
  },

  withLink("GET")(
    "GET",
    `${ARCHIVES}/:pack`,
    async ({ instance, pack }) =>
      new Answer(await loadArchive(instance.database, pack), { "content-type": "application/gzip" }),
  ),

  onOrganization("admin")("POST", `${VERSION}/complete`, (call) =>
    changingPoliciesOf(call, (change) => completePack(change, call.params.pack ?? "", call.params.tag ?? "")),
  ),

  onOrganization("view")("GET", VERSION, async (call) => {
    const { database } = call.instance;
    const pack = await findVersion(call);
    const enabled = await packsOf(database, await listGroups(database, call.organization));
    const applied = enabled.some((each) => each.pack.id === pack.id);
    return { name: pack.name, version: pack.version, versionTag: pack.tag, ...detailsOf(pack), applied };
  }),

  onOrganization("view")("GET", `${VERSION}/schema`, async (call) => {
    const { policies } = detailsOf(await findVersion(call));
    return { configSchema: Object.fromEntries(policies.map(({ name, configSchema }) => [name, configSchema])) };
  }),

  ...[`${PACKS}/:pack`, VERSION].map((path) =>
    onOrganization("admin")("DELETE", path, async (call) => {
      await changingPoliciesOf(call, (change) => removePack(change, call.params.pack ?? "", call.params.tag));
      return {};
    }),
  ),

  alsoForRuns(
    onStack("read")("GET", `${STACK}/policypacks`, async (call) => ({
      requiredPolicies: await describeRequiredPacks(call),
    })),
  ),
];

/** Returns the packs that a deployment of the stack has to run, with links to their archives. */
export async function describeRequiredPacks(call: StackCall): Promise<object[]> {
  const required = await call.instance.database.read(async (queries) =>
    packsOf(queries, await groupsOf(queries, call.stack)),
  );
  return required.map((enabled) => {
    const path = linkTo(enabled.pack, "GET");
    const purlin = { path, checksum: enabled.pack.checksum };
    return { ...describeEnabled(enabled), packLocation: baseUrlOf(call) + path, purlin };
  });
}

export function describeEnabled({ pack, config }: EnabledPack): JsonObject {
  const { name, version, tag: versionTag } = pack;
  return { name, displayName: detailsOf(pack).displayName, version, versionTag, config };
}

export function changingPoliciesOf<T>(call: OrganizationCall, work: (change: PolicyChange) => Promise<T>): Promise<T> {
  return changingPolicies(call.instance.database, call.organization, call.caller, work);
}

function withLink(use: "GET" | "PUT"): RouteMaker<Call & { readonly pack: PolicyPackRow }> {
  return routes(async (call) => ({
    ...call,
    pack: await findByLink(call.instance.database, use, { ...call.query, ...call.params }),
  }), "anyone");
}

function findVersion({ instance, organization, params: { pack = "", tag } }: OrganizationCall): Promise<PolicyPackRow> {
  return findPack(instance.database, organization, { name: pack, versionTag: tag === "latest" ? undefined : tag });
}

/** The link goes only to this caller, so the address that it has used will do where the operator has named none. */
function baseUrlOf({ instance, isSecure, headers }: Call): string {
  return instance.outbound.publicUrl ?? `${isSecure ? "https" : "http"}://${headers.host ?? ""}`;
}
