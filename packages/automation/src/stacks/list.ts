import { getOwn } from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { OptionsOf } from "@purlin/spec";
import { fullName, selectedName, workspaceFor } from "../stack.js";
import type { Workspace } from "../workspace.js";

export interface StackSummary {
  /** Short within the current project, and in full elsewhere. */
  readonly name: string;
  readonly current: boolean;
  readonly lastUpdate?: string;
  readonly updateInProgress: boolean;
  readonly resourceCount: number;
}

export interface ProjectSummary {
  readonly name: string;
  readonly stackCount: number;
}

export async function listStacks(
  workspace: Workspace,
  {
    all,
    organization,
    project,
    tag,
    fullyQualifyStackNames,
  }: OptionsOf<"stack ls"> & { readonly fullyQualifyStackNames?: boolean | undefined } = {},
): Promise<StackSummary[]> {
  const { client, info } = await (await workspaceFor(workspace)).backend();
  const { stacks } = await client.listStacks({ project: project ?? (all ? "" : workspace.requireProject().name), tag });
  const selected = await selectedName(workspace);
  const summaries: StackSummary[] = [];
  for (const { name, lastUpdate, updateInProgress, resourceCount, tags } of stacks) {
    if (!name || !isOf(organization, name) || (tag && !hasTag(tags, tag))) continue;
    const isHere = name.project === "" || name.project === workspace.project?.name;
    const isShort = name.project === "" || (isHere && !fullyQualifyStackNames);
    const shortName =
      name.organization === info.defaultOrganization ? name.stack : `${name.organization}/${name.stack}`;
    const spellings = [fullName(name), ...(isHere ? [shortName, `${name.organization}/${name.stack}`] : [])];
    const current =
      spellings.includes(selected ?? "") || (name.project === "" && selected?.split("/").at(-1) === name.stack);
    summaries.push({
      name: isShort ? shortName : fullName(name),
      current,
      ...(lastUpdate && { lastUpdate }),
      updateInProgress,
      resourceCount,
    });
  }
  return summaries;
}

export async function listProjects(
  workspace: Workspace,
  { organization }: OptionsOf<"project ls"> = {},
): Promise<ProjectSummary[]> {
  const { stacks } = await (await (await workspaceFor(workspace)).backend()).client.listStacks({});
  const counts = new Map<string, number>();
  for (const { name } of stacks)
    if (name?.project && isOf(organization, name)) counts.set(name.project, (counts.get(name.project) ?? 0) + 1);
  return [...counts].map(([name, stackCount]) => ({ name, stackCount }));
}

function isOf(organization: string | undefined, name: StackName): boolean {
  return !organization || name.organization === organization;
}

function hasTag(tags: Readonly<Record<string, string>>, filter: string): boolean {
  const [name = "", ...value] = filter.split("=");
  return value.length > 0 ? getOwn(tags, name) === value.join("=") : Object.hasOwn(tags, name);
}
