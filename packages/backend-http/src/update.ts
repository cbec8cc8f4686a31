import {
  isPurlinError,
  type Json,
  Replayer,
  type StoredDeployment,
  type StoredJournalEntry,
  toJsonBytes,
  verifyIntegrity,
} from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { CallOptions } from "./api.js";
import { eventBodies } from "./events.js";
import type { Lease } from "./lease.js";
import type { Server } from "./server.js";
import { exportState, type State, toEnvelope } from "./stacks.js";
import { uploadIfLarge } from "./upload.js";

export interface UpdateParts {
  readonly server: Server;
  readonly name: StackName;
  readonly id: string;
  readonly lease: Lease;
  readonly allowInvalid: boolean;
}

export type Ending = "succeeded" | "failed" | "abandoned";

/** For events, which only serve a display, and for ending an update whose writes have failed. */
const SHORT_RETRY_MS = 3000;

/** The one writer of a stack, from the start of its lease to the end. */
export class Update {
  readonly #parts: UpdateParts;
  #base: Promise<State> | undefined;
  /** For a server that takes only checkpoints. */
  #replayer: Replayer<Json> | undefined;
  #hasByteStrings = false;
  #staged: { readonly deployment: StoredDeployment; readonly force: boolean } | undefined;
  #hasFailedToWrite = false;

  constructor(parts: UpdateParts) {
    this.#parts = parts;
  }

  /** The state that the update began with, if it is first asked for before a write. */
  base(): Promise<State> {
    return (this.#base ??= exportState(this.#parts.server, this.#parts.name));
  }

  async append(entries: readonly StoredJournalEntry[]): Promise<void> {
    const { server, lease } = this.#parts;
    try {
      if (server.takesJournals) await this.#patch("/journalentries", { entries });
      else await this.#saveReplayed(entries);
      await lease.verifyIfStale();
    } catch (error) {
      this.#hasFailedToWrite = true;
      throw error;
    }
  }

  /** Runs a call that the update cannot go on without, such as the encryption of an outcome's secrets. */
  async withVitalCall<T>(call: (options: CallOptions) => Promise<T>): Promise<T> {
    try {
      return await call({ isVital: true, retryForMs: this.#parts.lease.retryForMs });
    } catch (error) {
      this.#hasFailedToWrite ||= isPurlinError(error, "STORE_FAILED");
      throw error;
    }
  }

  async recordEvents(eventsJson: readonly string[]): Promise<void> {
    const { server, lease } = this.#parts;
    for (const body of eventBodies(eventsJson, server.maxRequestBytes))
      await lease.call("POST", "/events/batch", { body, isVital: false, retryForMs: SHORT_RETRY_MS });
  }

  /** Nothing is written before `commitTogether` or `end`. */
  stage(deployment: StoredDeployment, force: boolean): void {
    if (!force) verifyIntegrity(deployment);
    this.#staged = { deployment, force };
  }

  /**
   * Another server cannot change two stacks at once. There the last is written first, so that a failure between the
   * two leaves a moved resource in both stacks, and never in neither.
   */
  static async commitTogether(server: Server, updates: readonly Update[]): Promise<void> {
    if (!server.isOurs) {
      for (const update of updates.toReversed()) await update.#saveStaged();
      return;
    }
    const checkpoints = [];
    for (const update of updates) {
      const { name, id, lease } = update.#parts;
      const state = await update.#takeStaged();
      if (!state) continue;
      const stack = { organization: name.organization, project: name.project, name: name.stack };
      // All the checkpoints share one request.
      const upload = await uploadIfLarge(server, lease, toJsonBytes(state), updates.length + 1);
      checkpoints.push({ stack, updateID: id, lease: lease.token, ...(upload ? { upload } : { state }) });
    }
    await server.api.call("POST", "/api/checkpoints", { body: { checkpoints }, isRepeatable: true });
  }

  /** What is only staged is dropped when the update is abandoned. */
  async end(ending: Ending, resourceChanges: Readonly<Record<string, number>>): Promise<void> {
    const { server, name, lease, allowInvalid } = this.#parts;
    const complete = (status: Ending): Promise<{ purlin?: { isStateValid: boolean } }> =>
      lease.call("POST", "/complete", {
        body: server.isOurs ? { status, resourceChanges } : { status: status === "abandoned" ? "cancelled" : status },
        ...(this.#hasFailedToWrite && { isVital: false, retryForMs: SHORT_RETRY_MS }),
      });
    try {
      const mayBeInvalid = allowInvalid || ending === "abandoned" || this.#staged?.force;
      try {
        if (ending !== "abandoned") await this.#saveStaged();
        if (this.#replayer && !mayBeInvalid) verifyIntegrity(this.#replayer.deployment());
      } catch (error) {
        await complete("failed").catch(() => undefined);
        throw error;
      }
      const { purlin } = await complete(ending);
      if (purlin?.isStateValid === false && !mayBeInvalid)
        verifyIntegrity((await exportState(server, name)).deployment);
    } finally {
      await lease.stop();
    }
  }

  async #saveReplayed(entries: readonly StoredJournalEntry[]): Promise<void> {
    const base = await this.base();
    this.#replayer ??= new Replayer(base.deployment);
    for (const entry of entries) this.#replayer.apply(entry);
    this.#hasByteStrings ||= base.hasByteStrings || entries.some(({ requiresByteString }) => requiresByteString);
    const body = toEnvelope({ deployment: this.#replayer.deployment(), hasByteStrings: this.#hasByteStrings });
    await this.#patch("/checkpoint", body);
  }

  async #takeStaged(): Promise<object | undefined> {
    const staged = this.#staged;
    this.#staged = undefined;
    return staged && toEnvelope({ deployment: staged.deployment, hasByteStrings: (await this.base()).hasByteStrings });
  }

  async #saveStaged(): Promise<void> {
    const { server } = this.#parts;
    const force = this.#staged?.force;
    const state = await this.#takeStaged();
    if (!state) return;
    this.#replayer = undefined;
    await this.#patch("/checkpoint", state, server.isOurs ? { force } : {});
  }

  async #patch(path: string, value: object, query: CallOptions["query"] = {}): Promise<void> {
    const { server, lease } = this.#parts;
    const body = toJsonBytes(value);
    const upload = await uploadIfLarge(server, lease, body);
    await lease.call("PATCH", path, upload ? { query: { ...query, upload } } : { query, body });
  }
}
