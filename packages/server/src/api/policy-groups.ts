import { z } from "zod";
import type { Queries } from "../database/database.js";
import type { PolicyGroupRow } from "../database/policy-tables.js";
import { onOrganization, onStack, type OrganizationCall, type Route, STACK } from "../http/route.js";
import { createGroup, editGroup, type GroupEdit, removeGroup } from "../policies/group-changes.js";
import { findGroup, groupsOf, isDefault, listGroups, packsOf, stacksOf } from "../policies/groups.js";
import { anyObject, natural, parse } from "../shapes.js";
import { changingPoliciesOf, describeEnabled } from "./policy-packs.js";

const GROUPS = "/api/orgs/:organization/policygroups";
const GROUP = `${GROUPS}/:group`;
const ONLY_STACKS = "a policy group on this server has stacks, and no accounts";
const NO_POOL = z.literal("", "policies run where the deployment runs, and not in a pool of their own").nullish();

const creation = z.object({
  name: z.string(),
  entityType: z.enum(["stacks", ""], ONLY_STACKS).nullish(),
  mode: z.enum(["preventative", ""], "a policy group here is preventative. To only report, use the level advisory").nullish(),
  agentPoolId: NO_POOL,
});
const stack = z.object({ name: z.string(), routingProject: z.string().nullish() });
const pack = z.object({
  name: z.string(),
  version: natural.nullish(),
  versionTag: z.string().nullish(),
  config: anyObject.nullish(),
  environments: z.array(z.never("a policy pack on this server takes no environments")).nullish(),
});
const edit = z.object({
  newName: z.string().nullish(),
  stacks: z.array(stack).nullish(),
  addStack: stack.nullish(),
  removeStack: stack.nullish(),
  policyPacks: z.array(pack).nullish(),
  addPolicyPack: pack.nullish(),
  removePolicyPack: pack.nullish(),
  insightsAccounts: z.array(z.never(ONLY_STACKS)).nullish(),
  addInsightsAccount: z.null(ONLY_STACKS).optional(),
  removeInsightsAccount: z.null(ONLY_STACKS).optional(),
  agentPoolId: NO_POOL,
});

export const POLICY_GROUP_ROUTES: readonly Route[] = [
  onOrganization("view")("GET", GROUPS, ({ instance, organization }) =>
    instance.database.read(async (queries) => summarize(queries, await listGroups(queries, organization))),
  ),

  onStack("view")("GET", `${STACK}/policygroups`, (call) =>
    call.instance.database.read(async (queries) => summarize(queries, await groupsOf(queries, call.stack))),
  ),

  onOrganization("admin")("POST", GROUPS, (call, body) => {
    const { name } = parse(creation, body);
    return changingPoliciesOf(call, (change) => createGroup(change, name));
  }),

  onOrganization("view")("GET", GROUP, ({ instance, organization, params }) =>
    instance.database.read(async (queries) => {
      const group = await findGroup(queries, organization, params.group ?? "");
      const members = (await stacksOf(queries, group)).filter(({ isMember }) => isMember);
      return {
        ...describe(group),
        stacks: members.map(({ name, project }) => ({ name, routingProject: project })),
        appliedPolicyPacks: (await packsOf(queries, [group])).map(describeEnabled),
        accounts: [],
      };
    }),
  ),

  onOrganization("admin")("PATCH", GROUP, (call, body) => applyEdits(call, [parse(edit, body)])),
  onOrganization("admin")("PATCH", `${GROUP}/batch`, (call, body) =>
    applyEdits(call, parse(z.array(edit).max(500), body)),
  ),

  onOrganization("admin")("DELETE", GROUP, (call) =>
    changingPoliciesOf(call, (change) => removeGroup(change, call.params.group ?? "")),
  ),
];

function applyEdits(call: OrganizationCall, edits: readonly GroupEdit[]): Promise<void> {
  return changingPoliciesOf(call, (change) => editGroup(change, call.params.group ?? "", edits));
}

async function summarize(queries: Queries, groups: readonly PolicyGroupRow[]): Promise<object> {
  const policyGroups = [];
  for (const group of groups) {
    policyGroups.push({
      ...describe(group),
      numStacks: (await stacksOf(queries, group)).filter(({ isMember }) => isMember).length,
      numEnabledPolicyPacks: (await packsOf(queries, [group])).length,
    });
  }
  return { policyGroups };
}

function describe(group: PolicyGroupRow): object {
  return { name: group.name, isOrgDefault: isDefault(group), entityType: "stacks", mode: "preventative" };
}
