// Applies a browser's request once, however often it arrives, and at whichever instance.
import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Queries } from "../database/database.js";
import { refusalFor } from "../http/failures.js";
import { Answer } from "../http/route.js";
import { seal, unseal } from "../keys/cipher.js";
import { conflict } from "../refusal.js";

export interface Action {
  readonly session: string;
  readonly idempotencyKey: string;
  /** All that the request says. The same key with another request is refused. */
  readonly request: string;
}

/** Longer than a session lasts. */
const KEPT_MS = 24 * 3600 * 1000;
const POLL_MS = 100;
const MOST_POLLS = 100;

export async function applyOnce(
  { db }: Queries,
  { session, idempotencyKey, request }: Action,
  apply: () => unknown,
): Promise<unknown> {
  const derive = (use: string): Buffer => createHmac("sha256", session).update(`${use} ${idempotencyKey}`).digest();
  // An answer may hold a new token, so it is stored under a key that the database does not have.
  const [id, key] = [derive("id").toString("hex"), derive("key")];
  await db.deleteFrom("console_actions").where("expires", "<", Date.now()).execute();
  for (let polls = 0; polls < MOST_POLLS; polls++) {
    const claim = db.insertInto("console_actions").values({ id, expires: Date.now() + KEPT_MS, answer: null });
    if (
      await claim
        .onConflict((clash) => clash.doNothing())
        .returning("id")
        .executeTakeFirst()
    ) {
      const answer = await answerOf(apply).catch(async (error: unknown) => {
        // A refusal has changed nothing. After any other failure that is not known, so the claim stays.
        if (refusalFor(error).status < 500) await db.deleteFrom("console_actions").where("id", "=", id).execute();
        throw error;
      });
      const stored = JSON.stringify([Buffer.from(answer.body).toString(), answer.headers, answer.status]);
      const sealed = seal(key, request, Buffer.from(stored)).toString("base64");
      await db.updateTable("console_actions").set({ answer: sealed }).where("id", "=", id).execute();
      return answer;
    }
    const earlier = await db.selectFrom("console_actions").select("answer").where("id", "=", id).executeTakeFirst();
    if (earlier?.answer) {
      const stored = unseal(key, request, Buffer.from(earlier.answer, "base64"));
      if (!stored) throw conflict("this Idempotency-Key has been used for another request");
      return new Answer(...(JSON.parse(stored.toString()) as ConstructorParameters<typeof Answer>));
    }
    await sleep(POLL_MS);
  }
  throw conflict("this request has arrived before, and its outcome is not known. Reload the page to see it");
}

async function answerOf(apply: () => unknown): Promise<Answer> {
  const result = await apply();
  if (result instanceof Answer) return result;
  return result === undefined
    ? new Answer("", {}, 204)
    : new Answer(JSON.stringify(result), { "content-type": "application/json" });
}
