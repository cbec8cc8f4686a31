import { isPurlinError } from "@purlin/model";
import type { StackLocation } from "../location.js";
import { countRounds } from "../stores/rounds.js";
import { type OpenJournal, readJournal } from "./read.js";
import { JournalWriter } from "./writer.js";

/** Claims the next batch, which stops the last holder. Gives false if that holder wrote the batch first. */
export async function seal(writer: JournalWriter): Promise<boolean> {
  try {
    await writer.append({ kind: "seal" });
    return true;
  } catch (error) {
    if (isPurlinError(error, "LEASE_LOST")) return false;
    throw error;
  }
}

/** Stops whoever is writing the stack's journal. Gives the journal up to the seal, if one was open. */
export async function sealOpenJournal(location: StackLocation): Promise<OpenJournal | undefined> {
  for (const next = countRounds(`seal ${location.keys.journal}`); ; next()) {
    const { open } = await readJournal(location);
    if (!open || (await seal(new JournalWriter(location, open.epoch, open.next)))) return open;
  }
}
