import { randomBytes } from "node:crypto";
import {
  type BatchCipher,
  encodeOutcomes,
  EntryKind,
  findOutcomes,
  type OutcomesKey,
  type PendingOperation,
  type PurlinError,
  replay,
  type SecretsProvider,
  type StoredDeployment,
  type StoredJournalEntry,
} from "@purlin/model";
import type { DeployRequest } from "@purlin/protocol/purlin/v1/deployment";
import type { JournalSink } from "../ledger/journal-writer.js";
import { StateSize } from "./state-size.js";

type Request = Pick<DeployRequest, "environment" | "outcomesFile" | "secretsProviderJson">;

/** The journal of one update in its backend, with a local file for the outcomes that the backend does not take. */
export class BackendJournal implements JournalSink {
  readonly encrypt: BatchCipher;
  readonly #request: Request;
  readonly #send: JournalSink["append"];
  #base: StoredDeployment = {};
  /** The entries that are durable, since `#base`. */
  #entries: StoredJournalEntry[] = [];
  #size: StateSize | undefined;
  #key: OutcomesKey | undefined;

  constructor(request: Request, { encrypt, append }: Pick<JournalSink, "encrypt" | "append">) {
    this.#request = request;
    this.encrypt = encrypt;
    this.#send = append;
  }

  /** Takes the state that the update begins with. */
  startFrom(base: StoredDeployment): void {
    this.#base = base;
    this.#size = new StateSize(base, this.#request.environment);
  }

  readonly append = async (entries: readonly StoredJournalEntry[]): Promise<void> => {
    // Before the first provider call, since the stack's key may be out of reach after it.
    if (!this.#key && entries.some(({ operation }) => operation)) this.#key = await this.#createKey();
    await this.#send(entries);
    for (const entry of entries) {
      this.#entries.push(entry);
      this.#size?.note(entry);
      if (entry.kind !== EntryKind.write && entry.kind !== EntryKind.rebuiltBaseState) continue;
      this.#base = entry.newSnapshot ?? replay(this.#base, this.#entries);
      this.#entries = [];
      this.#size?.reset(this.#base);
    }
  };

  readonly checkRoom = (intent: PendingOperation<unknown>): PurlinError | undefined => this.#size?.checkRoom(intent);

  readonly saveLocally = async (unwritten: readonly StoredJournalEntry[]): Promise<string | undefined> => {
    const { outcomesFile: file } = this.#request;
    if (!this.#key) return undefined;
    const { replacePrivateFile } = await import("@purlin/workspace");
    const calls = new Map(
      this.#entries.flatMap(({ operation, operationID: id }) => (operation ? [[id, operation]] : [])),
    );
    const answers = unwritten.filter(({ operationID }) => calls.has(operationID));
    if (answers.length === 0) return replacePrivateFile(file, undefined).then(() => undefined);

    const durable = replay(this.#base, this.#entries);
    const inDoubt = new Set(durable.pending_operations?.map(({ resource }) => resource.urn));
    // An intent that is not durable has led to no provider call. It matters only where it renews an earlier doubt.
    const effective = unwritten.filter(({ operation }) => !operation || inDoubt.has(operation.resource.urn));
    const created = answers.flatMap(({ state, operationID }) =>
      state && calls.get(operationID)?.type === "creating" ? state : [],
    );
    const outcomes = findOutcomes(durable, replay(this.#base, [...this.#entries, ...effective]), created);
    await replacePrivateFile(file, encodeOutcomes(outcomes, this.#key));
    return file;
  };

  async #createKey(): Promise<OutcomesKey | undefined> {
    const { outcomesFile, secretsProviderJson } = this.#request;
    if (!outcomesFile || !secretsProviderJson) return undefined;
    const key = randomBytes(32).toString("base64");
    const [encryptedKey = ""] = await this.encrypt([key]);
    return { key, encryptedKey, secretsProvider: JSON.parse(secretsProviderJson) as SecretsProvider };
  }
}
