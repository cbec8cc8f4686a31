// Pulumi uploads and downloads a pack's archive without its token, so the link itself has to carry the right.
import { createHmac, timingSafeEqual } from "node:crypto";
import { isId, type Queries } from "../database/database.js";
import type { PolicyPackRow } from "../database/policy-tables.js";
import { Refusal } from "../refusal.js";

export const ARCHIVES = "/api/policy-archives";
const LINK_LIFE_MS = 3600 * 1000;

type Use = "GET" | "PUT";

/** Returns a path with a query, which is good for that method alone, for an hour. */
export function linkTo(pack: PolicyPackRow, use: Use, now: number = Date.now()): string {
  const expires = String(now + LINK_LIFE_MS);
  return `${ARCHIVES}/${pack.id}?expires=${expires}&signature=${sign(pack, use, expires).toString("hex")}`;
}

export async function findByLink(
  { db }: Queries,
  use: Use,
  { pack: id = "", expires = "", signature = "" }: Readonly<Record<string, string | undefined>>,
): Promise<PolicyPackRow> {
  const isUsable = isId(id) && /^[\da-f]{64}$/.test(signature) && Number(expires) > Date.now();
  const pack = isUsable && (await db.selectFrom("policy_packs").selectAll().where("id", "=", id).executeTakeFirst());
  if (pack && timingSafeEqual(sign(pack, use, expires), Buffer.from(signature, "hex"))) return pack;
  throw new Refusal(403, "Forbidden: the link is wrong or has expired");
}

function sign(pack: PolicyPackRow, use: Use, expires: string): Buffer {
  return createHmac("sha256", pack.link_key).update(`${use} ${expires}`).digest();
}
