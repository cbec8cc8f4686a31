// An organization's policy groups, each of which requires its packs of its stacks.
import { type JsonObject, PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { callServer, organizationOf } from "../server-call.js";
import type { Workspace } from "../workspace.js";

export interface PolicyGroupSummary {
  readonly name: string;
  readonly default: boolean;
  readonly numPolicyPacks: number;
  readonly numStacks: number;
}

export interface PolicyGroup {
  readonly name: string;
  readonly isOrgDefault: boolean;
  readonly stacks: readonly { readonly name: string; readonly routingProject: string }[];
  readonly appliedPolicyPacks: readonly {
    readonly name: string;
    readonly versionTag: string;
    readonly config?: JsonObject;
  }[];
}

type Owner = OptionsOf<"policy group get">;

export async function listPolicyGroups(workspace: Workspace, org?: string): Promise<PolicyGroupSummary[]> {
  type Listed = { name: string; isOrgDefault: boolean; numEnabledPolicyPacks: number; numStacks: number };
  const { policyGroups } = await callServer<{ policyGroups: Listed[] }>(
    workspace,
    "GET",
    await routeOf(workspace, org),
  );
  return policyGroups.map(({ name, isOrgDefault, numEnabledPolicyPacks, numStacks }) => ({
    name,
    default: isOrgDefault,
    numPolicyPacks: numEnabledPolicyPacks,
    numStacks,
  }));
}

export async function getPolicyGroup(workspace: Workspace, name: string, { org }: Owner = {}): Promise<PolicyGroup> {
  return callServer(workspace, "GET", await routeOf(workspace, org, name));
}

export async function createPolicyGroup(
  workspace: Workspace,
  name: string,
  { org, entityType = "stacks", mode = "preventative" }: OptionsOf<"policy group new"> = {},
): Promise<PolicyGroup> {
  await callServer(workspace, "POST", await routeOf(workspace, org), { body: { name, entityType, mode } });
  return getPolicyGroup(workspace, name, { org });
}

/** Makes all of the changes, or none. A pack that moves to another version keeps its config. */
export async function editPolicyGroup(
  workspace: Workspace,
  name: string,
  options: OptionsOf<"policy group edit">,
): Promise<PolicyGroup> {
  const {
    org,
    name: newName,
    addStacks = [],
    removeStacks = [],
    addPolicyPacks = [],
    removePolicyPacks = [],
  } = options;
  const edits = [
    ...removeStacks.map((text) => ({ removeStack: parseStack(text) })),
    ...addStacks.map((text) => ({ addStack: parseStack(text) })),
    ...removePolicyPacks.map((text) => ({ removePolicyPack: parsePack(text) })),
    ...addPolicyPacks.map((text) => ({ addPolicyPack: parsePack(text) })),
    ...(newName ? [{ newName }] : []),
  ];
  if (edits.length === 0)
    throw new PurlinError("USAGE", "there is nothing to change: give --name, or what to add or remove");
  await callServer(workspace, "PATCH", await routeOf(workspace, org, name, "batch"), { body: edits });
  return getPolicyGroup(workspace, newName || name, { org });
}

export async function removePolicyGroup(workspace: Workspace, name: string, { org }: Owner = {}): Promise<void> {
  await callServer(workspace, "DELETE", await routeOf(workspace, org, name));
}

async function routeOf(workspace: Workspace, organization: string | undefined, ...rest: string[]): Promise<string[]> {
  return ["orgs", await organizationOf(workspace, organization), "policygroups", ...rest];
}

function parseStack(text: string): { name: string; routingProject: string | undefined } {
  const [, routingProject, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(text) ?? [];
  if (name === undefined)
    throw new PurlinError("USAGE", `a stack here is PROJECT/STACK or STACK, which ${text} is not`);
  return { name, routingProject };
}

function parsePack(text: string): { name: string; versionTag: string | undefined } {
  const [, name, version] = /^([^@]+)(?:@(.+))?$/.exec(text) ?? [];
  if (name === undefined) throw new PurlinError("USAGE", `a pack here is NAME@VERSION or NAME, which ${text} is not`);
  return { name, versionTag: version === "latest" ? undefined : version };
}
