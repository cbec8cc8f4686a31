import { headerOf, isUnreadableState, PurlinError } from "@purlin/model";
import type { Checkpoint } from "../checkpoint/find.js";
import { parseCheckpoint } from "../checkpoint/format.js";
import { withoutMarker } from "../checkpoint/marker.js";
import { contentOf, contentUnder, type Encryption } from "../encryption/objects.js";
import { type Base, Draft } from "../journal/draft.js";
import type { StackLocation } from "../location.js";

type Stored = Pick<Checkpoint, "key" | "data" | "hash">;

const REPLACE =
  "Earlier versions are in the .bak file beside it, and in `purlin stack export --version N`. Once you trust one, bring it back with `purlin stack import --force`.";

/** Starts a draft from a checkpoint. `expected` is what the journal says of it, if the stack is encrypted. */
export async function draftFrom(
  location: StackLocation,
  checkpoint: Stored | undefined,
  expected?: Encryption,
): Promise<Draft> {
  if (!checkpoint) return new Draft(undefined, expected?.hash === null ? expected : undefined);
  const key = expected ? undefined : headerOf(checkpoint.data)?.key;
  const encryption = expected ?? (key && { key, hash: checkpoint.hash });
  return new Draft(await readBase(location, checkpoint, encryption), encryption);
}

async function readBase(
  location: StackLocation,
  checkpoint: Stored,
  encryption: Encryption | undefined,
): Promise<Base> {
  const name = `${checkpoint.key} of ${location.url}`;
  try {
    const content = await (encryption
      ? contentUnder(location, encryption.key, checkpoint)
      : contentOf(location, checkpoint, false));
    if (encryption && encryption.hash !== checkpoint.hash)
      throw new PurlinError("STATE_ALTERED", `${name} is not the checkpoint that the last update wrote`);
    const { deployment, envelope } = await parseCheckpoint(content, name);
    return { deployment: withoutMarker(deployment), envelope };
  } catch (error) {
    if (!isUnreadableState(error)) throw error;
    if (error.code === "STATE_UNREADABLE") return { failure: error };
    return { failure: new PurlinError(error.code, error.message, { hint: REPLACE }) };
  }
}
