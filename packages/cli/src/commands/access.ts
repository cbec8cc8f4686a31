// Commands for the teams and the trusted issuers of Purlin's server.
import type { Handlers } from "../command.js";
import { printList } from "../print-list.js";
import { usageError } from "../syntax/usage-error.js";

export const ACCESS = {
  async "admin user link"({ automation, workspace, terminal }, _, [name = "", subject = ""]) {
    await automation.linkUser(workspace, name, subject);
    terminal.print(`That account now signs on as ${name}.`);
  },

  async "admin team add"({ automation, workspace, terminal }, flags, [name = ""]) {
    await automation.addTeam(workspace, name, flags);
    terminal.print(`Created the team ${name}. \`purlin admin role set --team ${name} ROLE\` gives it a role.`);
  },

  async "admin team set-groups"({ automation, workspace, terminal }, flags, [name = "", ...groups]) {
    await automation.setTeamGroups(workspace, name, groups, flags);
    terminal.print(`The groups of ${name}: ${groups.join(", ") || "none"}.`);
  },

  async "admin team ls"(session, flags) {
    const teams = await session.automation.listTeams(session.workspace, flags);
    printList(session, flags, teams, ["NAME", "GROUPS", "MEMBERS BY GROUP", "OTHER MEMBERS"], (team) => [
      team.name,
      ...[team.groups, team.groupMembers, team.members].map((names) => names.join(", ")),
    ]);
  },

  async "admin team rm"({ automation, workspace, terminal }, flags, [name = ""]) {
    await automation.removeTeam(workspace, name, flags);
    terminal.print(`Removed the team ${name}.`);
  },

  async "admin team member add"({ automation, workspace, terminal }, flags, [team = "", user = ""]) {
    await automation.addTeamMember(workspace, team, user, flags);
    terminal.print(`${user} is a member of ${team}.`);
  },

  async "admin team member rm"({ automation, workspace, terminal }, flags, [team = "", user = ""]) {
    await automation.removeTeamMember(workspace, team, user, flags);
    const left = (await automation.listTeams(workspace, flags)).find(({ name }) => name === team);
    const stays = left?.groupMembers.includes(user);
    terminal.print(
      stays
        ? `${user} is still in ${team} through a group of the identity provider.`
        : `${user} is not a member of ${team}.`,
    );
  },

  async "admin issuer add"({ automation, workspace, terminal }, flags, [name = "", url = ""]) {
    await automation.addIssuer(workspace, name, url, flags);
    terminal.print(`Added the issuer ${name}. \`purlin admin issuer rule add\` says what its tokens get.`);
  },

  async "admin issuer set"({ automation, workspace, terminal }, flags, [name = ""]) {
    if (flags.jwks === undefined && flags.maxExpiration === undefined)
      throw usageError("give --jwks or --max-expiration");
    await automation.changeIssuer(workspace, name, flags);
    terminal.print(`Changed the issuer ${name}.`);
  },

  async "admin issuer ls"(session, flags) {
    const issuers = await session.automation.listIssuers(session.workspace, flags);
    printList(session, flags, issuers, ["NAME", "URL", "LONGEST LOGIN", "LAST USED"], (issuer) => [
      issuer.name,
      issuer.url,
      `${issuer.maxExpiration}s`,
      issuer.lastUsed ?? "never",
    ]);
  },

  async "admin issuer rm"({ automation, workspace, terminal }, flags, [name = ""]) {
    await automation.removeIssuer(workspace, name, flags);
    terminal.print(`Removed the issuer ${name}.`);
  },

  async "admin issuer rule add"({ automation, workspace, terminal }, flags, [issuer = ""]) {
    await automation.addIssuerRule(workspace, issuer, flags);
    terminal.print(`Added the rule to ${issuer}.`);
  },

  async "admin issuer rule ls"(session, flags, [issuer = ""]) {
    const rules = await session.automation.listIssuerRules(session.workspace, issuer, flags);
    printList(session, flags, rules, ["NUMBER", "DECISION", "GETS", "CLAIMS"], (rule) => {
      const role = rule.decision === "deny" ? "anything" : `role ${rule.roleID ?? "write"}`;
      return [
        String(rules.indexOf(rule) + 1),
        rule.decision,
        rule.teamName ? `team ${rule.teamName}` : rule.userLogin ? `user ${rule.userLogin}` : role,
        Object.entries(rule.rules)
          .map(([claim, patterns]) => `${claim}=${[patterns].flat().join(" or ")}`)
          .join(", "),
      ];
    });
  },

  async "admin issuer rule rm"({ automation, workspace, terminal }, flags, [issuer = "", number]) {
    await automation.removeIssuerRule(workspace, issuer, Number(number), flags);
    terminal.print("Removed the rule. Those after it have moved up.");
  },
} satisfies Partial<Handlers>;
