// The token of a managed run. It acts in the name of whoever asked for the run, on one stack.
import type { NewToken } from "@purlin/model";
import type { Queries } from "../database/database.js";
import type { StackRow } from "../database/tables.js";
import { conflict, Refusal } from "../refusal.js";
import type { Actor } from "./audit.js";
import { findRequester } from "./requesters.js";
import { allows, findWithRole } from "./roles.js";
import { type Caller, issueToken, type Limits } from "./tokens.js";

export interface StackTokenRequest {
  /** From `requesterOf`. */
  readonly requester: string;
  /** Those of the stored settings that the run uses, in the same form. */
  readonly authors?: readonly string[] | undefined;
  readonly stack: StackRow;
  /** With `read`, the run can only preview. */
  readonly role: "read" | "write";
  readonly description: string;
  readonly expiresInSeconds: number;
}

export async function issueStackToken(
  queries: Queries,
  actor: Actor,
  { requester, authors, stack, role, ...request }: StackTokenRequest,
): Promise<NewToken> {
  const user = await findRequester(queries, requester);
  if (!user || !allows((await findWithRole(queries, user, stack))?.role, role))
    throw new Refusal(403, `Forbidden: whoever asked for this run no longer has the role ${role} on the stack`);
  const stackScope = { stackId: stack.id, organization: stack.organization, role, authors };
  return issueToken(queries, actor, { ...request, user: user.name, limits: { scope: user.scope, stackScope } });
}

/** Does nothing if the token is gone already. */
export async function revokeStackToken({ db }: Queries, id: string): Promise<void> {
  await db.deleteFrom("tokens").where("id", "=", id).execute();
}

/** Names the environments that the caller's token opens from now on. They cannot be changed afterwards. */
export async function limitEnvironments(
  { db }: Queries,
  { tokenId, scope, stackScope }: Caller,
  environments: readonly string[],
): Promise<void> {
  if (!stackScope) throw new Refusal(403, "Forbidden: this needs the token of a run");
  const limitsWith = (names: readonly string[] | undefined): string =>
    JSON.stringify({ scope, stackScope: { ...stackScope, environments: names } } satisfies Limits);
  const changed = await db
    .updateTable("tokens")
    .set({ limits: limitsWith(environments) })
    .where("id", "=", tokenId)
    .where("limits", "in", [limitsWith(undefined), limitsWith(environments)])
    .returning("id")
    .executeTakeFirst();
  if (!changed) throw conflict("the environments of this token have been named already");
}
