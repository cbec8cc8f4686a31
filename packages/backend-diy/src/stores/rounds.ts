import { PurlinError } from "@purlin/model";

/** Enough for any race with a running update, which has to win each round anew. */
const MAX_ROUNDS = 50;

/** Bounds a loop that starts over when someone else has written meanwhile. The function that it gives counts a round. */
export function countRounds(what: string, limit: number = MAX_ROUNDS): () => void {
  let rounds = 0;
  return () => {
    if (++rounds < limit) return;
    throw new PurlinError("STORE_FAILED", `cannot ${what}: it had changed again after each of ${limit} attempts`, {
      hint: "Wait for the update that is running. If there is none, the store contradicts itself: `purlin doctor` checks it.",
    });
  };
}
