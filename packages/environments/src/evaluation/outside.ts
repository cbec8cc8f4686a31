// Evaluation is synchronous. It notes each document and each call that it lacks, and goes on with an unknown value.
// Those are then fetched together, and it is repeated.
import { isPurlinError, type PurlinError } from "@purlin/model";
import { type Document, parseDocument } from "../syntax/document.js";
import type { Range } from "../values/diagnostics.js";
import { LimitExceeded, MAX_DOCUMENTS } from "../values/limits.js";
import type { Value } from "../values/value.js";
import type { Definition, Evaluated, Host } from "./host.js";

export interface Parsed {
  readonly definition: Definition;
  readonly document: Document;
}

export interface Failed {
  readonly error: PurlinError;
}

/** A decryption, or a call of a provider. */
export interface OutsideCall {
  readonly start: () => Promise<Value>;
  result?: Evaluated | Failed;
}

/** What has been fetched. It lasts through all the passes of one evaluation, so nothing is fetched twice. */
export class Outside {
  /** Undefined while it is being loaded. */
  readonly documents = new Map<string, Parsed | Evaluated | Failed | undefined>();
  /** By the expression that makes each. */
  readonly calls = new Map<object, OutsideCall>();
  providerCalls = 0;

  constructor(readonly host: Host) {}

  async add(name: string, definition: Definition): Promise<Parsed> {
    const parsed = { definition, document: parseDocument(definition) };
    this.documents.set(name, parsed);
    const loads = parsed.document.imports.map(({ name: written, range }) => {
      const resolved = this.resolve(written, definition.name);
      return typeof resolved === "string" ? this.load(resolved, range) : Promise.resolve();
    });
    await settleAll(loads);
    return parsed;
  }

  resolve(name: string, importer: string): string | Failed {
    try {
      return this.host.resolve(name, importer);
    } catch (error) {
      return asFailure(error);
    }
  }

  /** Loads a document with all that it imports. */
  async load(name: string, range: Range): Promise<void> {
    if (this.documents.has(name)) return;
    if (this.documents.size >= MAX_DOCUMENTS)
      throw new LimitExceeded(range, `more than ${MAX_DOCUMENTS} environments are imported`);
    this.documents.set(name, undefined);
    const loaded = await this.host.load(name).catch(asFailure);
    if ("text" in loaded) await this.add(name, loaded);
    else this.documents.set(name, loaded);
  }

  async finish(call: OutsideCall): Promise<void> {
    call.result = await call.start().then((value) => ({ value }), asFailure);
  }
}

/** Waits for all, even after one has failed, so that nothing is still running when the evaluation ends. */
export async function settleAll(promises: readonly Promise<unknown>[]): Promise<void> {
  const failed = (await Promise.allSettled(promises)).find((result) => result.status === "rejected");
  if (failed) throw failed.reason;
}

function asFailure(error: unknown): Failed {
  if (!isPurlinError(error) || error.code === "CANCELLED") throw error;
  return { error };
}
