// The API opens an environment in one call and fetches it in another, perhaps from another instance. So the result is
// kept in the database, under a key that only the client gets.
import { randomBytes } from "node:crypto";
import type { User } from "../access/tokens.js";
import { isId, newId, type Queries } from "../database/database.js";
import { KEY_BYTES, seal, unseal } from "../keys/cipher.js";
import { badRequest, notFound } from "../refusal.js";
import { pack, unpack } from "../stacks/packing.js";

const DEFAULT_SECONDS = 2 * 3600;
const LONGEST_SECONDS = 24 * 3600;

/** Reads a duration as Go writes it, such as `2h0m0s`. */
export function lifetimeOf(duration: string | undefined): number {
  const [whole, hours = 0, minutes = 0, seconds = 0] =
    /^(?:(\d+)h)?(?:(\d+)m)?(?:([\d.]+)s)?$/.exec(duration ?? "") ?? [];
  const total = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  if (whole !== undefined && total <= LONGEST_SECONDS) return total || DEFAULT_SECONDS;
  throw badRequest("the duration has to be like 1h30m, and at most 24h");
}

/** Returns the ID for the client. */
export async function keepSession({ db }: Queries, user: User, json: string, seconds: number): Promise<string> {
  const [id, key, now] = [newId(), randomBytes(KEY_BYTES), Date.now()];
  const data = seal(key, id, await pack(Buffer.from(json)));
  await db.deleteFrom("environment_sessions").where("expires", "<", now).execute();
  await db
    .insertInto("environment_sessions")
    .values({ id, user_name: user.name, expires: now + seconds * 1000, data })
    .execute();
  return `${id}-${key.toString("hex")}`;
}

export async function readSession({ db }: Queries, user: User, given: string): Promise<string> {
  const [id = "", key = ""] = given.split("-");
  const own = db
    .selectFrom("environment_sessions")
    .where("user_name", "=", user.name)
    .where("expires", ">", Date.now());
  const row =
    isId(id) && /^[\da-f]{64}$/.test(key) && (await own.where("id", "=", id).select("data").executeTakeFirst());
  const packed = row && unseal(Buffer.from(key, "hex"), id, Buffer.from(row.data));
  if (packed) return (await unpack(packed)).toString();
  throw notFound("open environment");
}
