// Remembers a user for whom the server acts later: the requester of a run, or the author of a schedule or of settings.
import { isDeepStrictEqual } from "node:util";
import type { Queries } from "../database/database.js";
import { type User, withLimits } from "./tokens.js";

type Stored = Pick<User, "name" | "scope"> & { readonly asked?: number };

function read(requester: string): Stored {
  return JSON.parse(requester) as Stored;
}

/** Returns text to store with a run, a schedule or settings. It keeps the limits of the user's token, and outlives that token. */
export function requesterOf({ name, scope }: User): string {
  return JSON.stringify({ name, scope, asked: Date.now() });
}

/** Undefined once the user is removed, or the issuer that the user's token came from. */
export async function findRequester(queries: Queries, requester: string): Promise<User | undefined> {
  const { name, scope, asked = Infinity } = read(requester);
  const row = await queries.db.selectFrom("users").selectAll().where("name", "=", name).executeTakeFirst();
  // A later user of the same name is somebody else.
  return row && row.created <= asked ? withLimits(queries, row, { scope }) : undefined;
}

export function nameOfRequester(requester: string): string {
  return read(requester).name;
}

/** Adds the user, unless one with that name and those limits is there. So a namesake never replaces a removed user. */
export function withRequester(requesters: readonly string[], user: User): readonly string[] {
  const added = requesterOf(user);
  const { name, scope } = read(added);
  const isThere = requesters.map(read).some((each) => each.name === name && isDeepStrictEqual(each.scope, scope));
  return isThere ? requesters : [...requesters, added];
}
