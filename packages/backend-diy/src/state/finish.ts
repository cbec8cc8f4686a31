import { recordUpdate, removeHistory } from "../history/record.js";
import type { UpdateInfo, Verdict } from "../journal/records.js";
import type { StackLocation } from "../location.js";
import type { Draft } from "../journal/draft.js";
import type { Publisher } from "./publisher.js";

export interface Ending {
  readonly update: UpdateInfo;
  readonly verdict: Verdict;
  readonly allowInvalid: boolean;
}

/** The last publish of an update, and its history. It may be repeated after a crash at any point. */
export async function finish(
  location: StackLocation,
  draft: Draft,
  publisher: Publisher,
  { update, verdict, allowInvalid }: Ending,
): Promise<void> {
  if (draft.removed) {
    // Listed while the journal is still ours, so that nothing of a later stack by this name is among them.
    const remove = await removeHistory(location);
    await publisher.publish(draft, verdict, allowInvalid);
    return remove();
  }
  if (!draft.exists) return;
  if (draft.changed) await publisher.publish(draft, verdict, allowInvalid);
  const [checkpoint] = publisher.checkpoints;
  if (checkpoint && update.kind !== "") await recordUpdate(location, { update, verdict, checkpoint, draft });
}
