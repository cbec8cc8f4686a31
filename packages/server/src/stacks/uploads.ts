// A body that is too large for one request arrives gzipped, in parts. They are kept in the database, because each
// may come to another instance. An update has one upload at a time.
import { sql } from "kysely";
import type { Queries } from "../database/database.js";
import { badRequest, tooLarge } from "../refusal.js";

/** Before and after unpacking. */
export const MAX_UPLOAD_BYTES: number = 1024 ** 3;

export async function savePart(
  { db }: Queries,
  updateId: string,
  part: { readonly upload: string; readonly position: number; readonly data: Buffer },
): Promise<void> {
  await db.deleteFrom("uploads").where("update_id", "=", updateId).where("upload", "!=", part.upload).execute();
  await db
    .insertInto("uploads")
    .values({ update_id: updateId, ...part })
    .onConflict((clash) => clash.doNothing())
    .execute();
  const { total } = await db
    .selectFrom("uploads")
    .select(sql<number | string>`sum(length(data))`.as("total"))
    .where("update_id", "=", updateId)
    .executeTakeFirstOrThrow();
  if (Number(total) > MAX_UPLOAD_BYTES) throw tooLarge(MAX_UPLOAD_BYTES);
}

/** Still gzipped. The parts stay until the update ends, since the request that names them may come twice. */
export async function loadUpload({ db }: Queries, updateId: string, upload: string): Promise<Buffer> {
  const parts = await db
    .selectFrom("uploads")
    .select(["position", "data"])
    .where("update_id", "=", updateId)
    .where("upload", "=", upload)
    .orderBy("position")
    .execute();
  if (parts.at(-1)?.position !== parts.length - 1) throw badRequest("a part of the upload is missing");
  return Buffer.concat(parts.map(({ data }) => data));
}

export async function removeUploads({ db }: Queries, updateId: string): Promise<void> {
  await db.deleteFrom("uploads").where("update_id", "=", updateId).execute();
}
