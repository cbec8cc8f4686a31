// Commands for the users, organizations, tokens and roles of Purlin's server.
import { ROLE_NAMES } from "@purlin/spec";
import type { Handlers } from "../command.js";
import { printList } from "../print-list.js";
import { usageError } from "../syntax/usage-error.js";
import { ACCESS } from "./access.js";

export const ADMIN = {
  ...ACCESS,

  async "admin user add"({ automation, workspace, terminal }, flags, [name = ""]) {
    const { token } = await automation.addUser(workspace, name, flags);
    terminal.note(`Created the user ${name}. This is the only time that its token is shown:`);
    terminal.print(token);
  },

  async "admin user ls"(session, flags) {
    const users = await session.automation.listUsers(session.workspace);
    printList(session, flags, users, ["NAME", "ADMIN"], ({ name, admin }) => [name, admin ? "yes" : "no"]);
  },

  async "admin user rm"({ automation, workspace, terminal }, _, [name = ""]) {
    await automation.removeUser(workspace, name);
    terminal.print(`Removed the user ${name}.`);
  },

  async "admin org add"({ automation, workspace, terminal }, _, [name = ""]) {
    await automation.addOrganization(workspace, name);
    terminal.print(`Created the organization ${name}.`);
  },

  async "admin org rm"({ automation, workspace, terminal }, _, [name = ""]) {
    await automation.removeOrganization(workspace, name);
    terminal.print(`Removed the organization ${name}.`);
  },

  async "admin token add"({ automation, workspace, terminal }, flags) {
    const { id, token } = await automation.addToken(workspace, flags);
    terminal.note(`Created the token ${id}. This is the only time that it is shown:`);
    terminal.print(token);
  },

  async "admin token ls"(session, flags) {
    const tokens = await session.automation.listTokens(session.workspace, flags);
    printList(session, flags, tokens, ["ID", "CREATED", "EXPIRES", "DESCRIPTION"], (token) => [
      token.id,
      token.created,
      token.expires ?? "never",
      token.description,
    ]);
  },

  async "admin token rm"({ automation, workspace, terminal }, flags, [id = ""]) {
    await automation.revokeToken(workspace, id, flags);
    terminal.print("The token is revoked.");
  },

  async "admin role set"({ automation, workspace, terminal }, flags, [user = "", given]) {
    const role = ROLE_NAMES.find((each) => each === given);
    if (!role) throw usageError(`the role is one of ${ROLE_NAMES.join(", ")}`);
    await automation.setRole(workspace, user, role, flags);
    terminal.print(`${user} has the role ${role} there.`);
  },

  async "admin role ls"(session, flags) {
    const { automation, workspace } = session;
    const { roles, teams = [] } = await automation.readRoles(workspace, flags);
    printList(session, flags, [...roles, ...teams], ["HOLDER", "ROLE"], (held) => [
      "team" in held ? `team ${held.team}` : held.user,
      held.role,
    ]);
  },

  async "admin role rm"({ automation, workspace, terminal }, flags, [user = ""]) {
    await automation.setRole(workspace, user, undefined, flags);
    terminal.print(`${user} has no role of its own there.`);
  },

  async "admin audit"(session, flags) {
    const entries = await session.automation.readAuditLog(session.workspace, flags);
    printList(session, flags, entries, ["TIME", "WHO", "ACTION", "ORGANIZATION", "DETAILS"], (entry) => [
      entry.time,
      entry.actor,
      entry.action,
      entry.organization ?? "",
      JSON.stringify(entry.details),
    ]);
  },
} satisfies Partial<Handlers>;
