// Makes changes to several stacks count together. One object, created only if absent, decides for all of them.
import { transactionKey } from "../layout.js";
import { putIfAbsent } from "../stores/bulk.js";
import type { Store } from "../stores/store.js";

const COMMITTED = "committed";

/** Commits or aborts the transaction, unless that is decided already. Gives whether it is committed. */
export async function decide(store: Store, id: string, commit: boolean): Promise<boolean> {
  return (await putIfAbsent(store, transactionKey(id), commit ? COMMITTED : "aborted"))
    ? commit
    : isCommitted(store, id);
}

export async function isCommitted(store: Store, id: string): Promise<boolean> {
  return (await store.get(transactionKey(id)))?.data.toString() === COMMITTED;
}
