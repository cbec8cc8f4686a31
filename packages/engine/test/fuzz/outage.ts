// A store that fails for good in mid-update. The engine saves its outcomes in a file, as it does for the next run.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { decodeOutcomes, integrityProblems, mergeOutcomes, type StoredDeployment } from "@purlin/model";
import type { JournalSink } from "../../src/ledger/journal-writer.js";
import { BackendJournal } from "../../src/service/backend-journal.js";

export function journalWithLocalFile(state: StoredDeployment, sink: JournalSink) {
  const outcomesFile = join(tmpdir(), `purlin-fuzz-${randomUUID()}`);
  const journal = new BackendJournal({ environment: {}, outcomesFile, secretsProviderJson: '{"type":"none"}' }, sink);
  journal.startFrom(state);

  /** Gives the state that the next run starts from. */
  async function recover(durable: StoredDeployment): Promise<StoredDeployment> {
    if (!existsSync(outcomesFile)) return durable;
    const file = readFileSync(outcomesFile);
    rmSync(outcomesFile);
    const { outcomes } = await decodeOutcomes(file, async (_, key) => key);
    const merged = mergeOutcomes(durable, outcomes);
    assert.deepEqual(integrityProblems(merged.state), [], "the state is valid with the saved outcomes");
    return merged.state;
  }
  return { journal, recover };
}
