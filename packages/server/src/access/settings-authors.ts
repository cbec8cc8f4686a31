// Stored settings choose the code of other people's runs. So outside its own stack, a run may read only what each
// author of its settings may read too.
import type { Queries } from "../database/database.js";
import { findRequester, nameOfRequester } from "./requesters.js";
import type { User } from "./tokens.js";

/** For the token of a run, says why an author of its settings keeps it from `what`. Undefined if none does. */
export async function whyAuthorsDeny(
  queries: Queries,
  { stackScope }: User,
  what: string,
  mayRead: (author: User) => Promise<boolean>,
): Promise<string | undefined> {
  for (const stored of stackScope?.authors ?? []) {
    const author = await findRequester(queries, stored);
    if (author && (await mayRead(author))) continue;
    const name = nameOfRequester(stored);
    const who = author?.scope ? `a CI login as ${name}` : name;
    return (
      `this run may not read ${what}, because its stored settings were written by ${who}, who ` +
      (author ? "may not. Give that author the role, or review" : "has been removed or is no longer trusted. Review") +
      " the settings, remove them with `purlin deployment settings destroy`, store them again as somebody who may " +
      "read it, and start another run."
    );
  }
  return undefined;
}
