// Commands for the pools that runners take their runs from.
import type { NewRunnerPool, RunnerPool } from "@purlin/model";
import type { Handlers, Session } from "../command.js";
import { printList } from "../print-list.js";
import { identifier } from "../runs/routes.js";
import { yesOrNo } from "../runs/show.js";

export const RUNNER_POOLS = {
  async "runner pool add"(session, { org, description }, [name = ""]) {
    const { tokenValue } = await call<NewRunnerPool>(session, org, "POST", [], { body: { name, description } });
    session.terminal.note(`Created the pool ${name}. This is the only time that its token is shown.`);
    session.terminal.print(tokenValue);
  },

  async "runner pool ls"(session, flags) {
    const { agentPools } = await call<{ agentPools: RunnerPool[] }>(session, flags.org, "GET", []);
    printList(session, flags, agentPools, ["NAME", "DEFAULT", "STATUS", "ID", "DESCRIPTION"], (pool) => [
      ...[pool.name, yesOrNo(pool.isDefault), pool.status],
      ...[pool.id, pool.description],
    ]);
  },

  async "runner pool default"(session, { org }, [name = ""]) {
    await call(session, org, "PATCH", [name], { body: { isDefault: true } });
    session.terminal.print(`Runs that name no pool now go to ${name}.`);
  },

  async "runner pool token"(session, { org }, [name = ""]) {
    const { tokenValue } = await call<NewRunnerPool>(session, org, "POST", [name, "token"]);
    session.terminal.note(`Replaced the token of the pool ${name}. This is the only time that the new one is shown.`);
    session.terminal.print(tokenValue);
  },

  async "runner pool rm"(session, { org, force }, [name = ""]) {
    await call(session, org, "DELETE", [name], { query: { force: force ? "true" : undefined } });
    session.terminal.print(`Removed the pool ${name}.`);
  },
} satisfies Partial<Handlers>;

async function call<T>(
  { automation, workspace }: Session,
  org: string | undefined,
  method: string,
  path: readonly string[],
  request?: Parameters<Session["automation"]["callServer"]>[3],
): Promise<T> {
  const pools = ["orgs", await automation.organizationOf(workspace, org), "agent-pools"];
  return automation.callServer<T>(workspace, method, [...pools, ...path.map(identifier)], request);
}
