// What can be said of an encrypted stack without its key. None of it is authenticated.
import { headerOf, type SecretsProvider, type StateKey } from "@purlin/model";
import { findCheckpoints } from "../checkpoint/find.js";
import { KeyNeeded } from "../encryption/objects.js";
import { isConversion, keyOfJournal } from "../journal/encrypted.js";
import { readJournal } from "../journal/read.js";
import { isCommitted } from "../journal/transactions.js";
import { type StackLocation, stackNotFound } from "../location.js";
import { readState } from "./inspect.js";

export interface Outline {
  readonly resourceCount: number;
  readonly time: string | undefined;
  readonly provider: SecretsProvider | undefined;
}

/** Undefined for a stack in plaintext, and for one that is absent. */
export async function readStateKey(location: StackLocation): Promise<StateKey | undefined> {
  const { open, closed } = await readJournal(location);
  const key = open && !isConversion(open) ? keyOfJournal(open) : closed?.key;
  if (key) return key;
  const [current] = (await findCheckpoints(location)).checkpoints;
  return current && headerOf(current.data)?.key;
}

/** Never asks for a key. */
export async function readOutline(location: StackLocation): Promise<Outline> {
  try {
    const state = await readState({ ...location, keyService: undefined }, true);
    const { resources = [], manifest, secrets_providers: provider } = state;
    return { resourceCount: resources.length, time: manifest?.time, provider };
  } catch (error) {
    if (error instanceof KeyNeeded) return readEncryptedOutline(location);
    throw error;
  }
}

async function readEncryptedOutline(location: StackLocation): Promise<Outline> {
  const { open } = await readJournal(location);
  const [current] = (await findCheckpoints(location)).checkpoints;
  let exists = current !== undefined;
  for (const record of open?.records ?? []) {
    if (record?.kind === "open") exists ||= record.base !== null || record.encrypted?.hasEntries === true;
    if (record?.kind === "change" && (!record.transaction || (await isCommitted(location.store, record.transaction))))
      exists = !record.remove;
  }
  if (!exists) throw stackNotFound(location);
  const header = current && headerOf(current.data);
  const { resourceCount, time } = header?.outline ?? {};
  return {
    resourceCount: typeof resourceCount === "number" ? resourceCount : 0,
    time: typeof time === "string" ? time : undefined,
    provider: (header?.key ?? (open && keyOfJournal(open)))?.provider,
  };
}
