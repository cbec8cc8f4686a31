// Commands for the policy packs that a server requires.
import type { PolicyGroup } from "@purlin/automation";
import { type Handlers, type Session, stackOf, wantsJson } from "../command.js";
import { oneLine } from "../display/values.js";
import { printList } from "../print-list.js";
import { withTools } from "./tools.js";

export const POLICIES = {
  async "policy publish"(session, _, [named]) {
    const { automation, workspace, terminal } = session;
    const { organization, name, version, files } = await withTools(session, (tools) =>
      automation.publishPolicyPack(workspace, named, tools),
    );
    terminal.note(files.map((path) => `  ${oneLine(path)}`).join("\n"));
    terminal.print(`Published ${organization}/${name} ${version}.`);
    terminal.note(`To require it: purlin policy enable ${organization}/${name} ${version}`);
  },

  async "policy ls"(session, flags, [organization]) {
    const packs = await session.automation.listPolicyPacks(session.workspace, organization);
    printList(session, flags, packs, ["NAME", "VERSIONS"], ({ name, versions }) => [name, versions.join(", ")]);
  },

  async "policy enable"({ automation, workspace, terminal }, flags, [pack = "", version = ""]) {
    const enabled = await automation.enablePolicyPack(workspace, pack, version, flags);
    terminal.print(`Enabled ${pack} ${enabled} in ${flags.policyGroup ?? "the default policy group"}.`);
  },

  async "policy disable"({ automation, workspace, terminal }, flags, [pack = ""]) {
    await automation.disablePolicyPack(workspace, pack, flags);
    terminal.print(`Disabled ${pack} in ${flags.policyGroup ?? "the default policy group"}.`);
  },

  async "policy rm"({ automation, workspace, terminal }, flags, [pack = "", version = ""]) {
    const what = version === "all" ? `all versions of ${pack}` : `${pack} ${version}`;
    if (terminal.needsConfirmation(flags.yes)) await terminal.confirm(`Remove ${what} for good?`);
    await automation.removePolicyPack(workspace, pack, version);
    terminal.print(`Removed ${what}.`);
  },

  async "policy validate-config"({ automation, workspace, terminal }, { config = "" }, [pack = "", version = ""]) {
    await automation.validatePolicyConfig(workspace, pack, version, config);
    terminal.print(`${config} is valid for ${pack} ${version}.`);
  },

  async "policy install"(session, flags) {
    const { automation, terminal } = session;
    const stack = await stackOf(session, flags);
    const packs = await withTools(session, (tools) => automation.installRequiredPolicyPacks(stack, tools));
    if (packs.length === 0) terminal.print("The stack requires no policy pack.");
    for (const { name, version, path } of packs) terminal.print(oneLine(`${name} ${version} is installed in ${path}`));
  },

  async "policy group ls"(session, flags, [organization]) {
    const groups = await session.automation.listPolicyGroups(session.workspace, organization);
    printList(session, flags, groups, ["NAME", "DEFAULT", "POLICY PACKS", "STACKS"], (group) => [
      group.name,
      group.default ? "yes" : "no",
      String(group.numPolicyPacks),
      String(group.numStacks),
    ]);
  },

  async "policy group get"(session, flags, [name = ""]) {
    showGroup(session, flags, await session.automation.getPolicyGroup(session.workspace, name, flags));
  },

  async "policy group new"(session, flags, [name = ""]) {
    showGroup(session, flags, await session.automation.createPolicyGroup(session.workspace, name, flags));
  },

  async "policy group edit"(session, flags, [name = ""]) {
    showGroup(session, flags, await session.automation.editPolicyGroup(session.workspace, name, flags));
  },

  async "policy group rm"({ automation, workspace, terminal }, flags, [name = ""]) {
    if (terminal.needsConfirmation(flags.yes))
      await terminal.confirm(`Remove the policy group '${name}'? Its stacks will no longer need its packs.`);
    await automation.removePolicyGroup(workspace, name, flags);
    if (!wantsJson(flags)) return terminal.print(`Removed the policy group ${name}.`);
    terminal.printJson({ organizationName: flags.org ?? (await workspace.backend()).info.defaultOrganization, name });
  },
} satisfies Partial<Handlers>;

function showGroup({ terminal }: Session, flags: Parameters<typeof wantsJson>[0], group: PolicyGroup): void {
  if (wantsJson(flags)) return terminal.printJson(group);
  const packs = group.appliedPolicyPacks.map(({ name, versionTag, config = {} }) =>
    [name, versionTag, ...(Object.keys(config).length > 0 ? [JSON.stringify(config)] : [])].join(" "),
  );
  const stacks = group.stacks.map(({ routingProject, name }) => `${routingProject}/${name}`);
  terminal.print(`Policy group ${group.name}`);
  for (const [heading, lines] of Object.entries({ "Policy packs": packs, Stacks: stacks }))
    terminal.print([`${heading}:${lines.length === 0 ? " none" : ""}`, ...lines.map(oneLine)].join("\n  "));
}
