// What an evaluation gets from outside. A `PurlinError` from any of it becomes a diagnostic at the place that caused
// the call, and any other error ends the evaluation.
import type { Source } from "../syntax/source.js";
import type { Plain, PlainMap } from "../values/plain.js";
import type { Schema } from "../values/schema.js";
import type { Value } from "../values/value.js";

/** `check` calls no provider, so their results are unknown. `rotate` also has the root's rotators make new secrets. */
export type Mode = "check" | "open" | "rotate";

export interface Definition extends Source {
  /** Gets the cipher's own bytes. Without it, the document can have no ciphertext. */
  readonly decrypt?: ((ciphertext: Buffer) => Promise<string>) | undefined;
  /** If set, a secret in plain is an error, and this says what to do about it. */
  readonly plaintextHint?: string | undefined;
}

/** An environment that has been evaluated elsewhere, such as on a server. */
export interface Evaluated {
  readonly value: Value;
}

export interface ProviderCall {
  /** They match the provider's schema, and each number is a `Decimal`. */
  readonly inputs: PlainMap;
  /** The environment that has the call, its file if it is one, and the environment that is being opened. */
  readonly environment: string;
  readonly file: string | undefined;
  readonly root: string;
}

export interface Provider {
  readonly inputs: Schema;
  readonly outputs: Schema;
  open(call: ProviderCall): Promise<Plain>;
}

/** A provider whose results are kept in the document, as its `state`. */
export interface Rotator {
  readonly inputs: Schema;
  readonly state: Schema;
  readonly outputs: Schema;
  open(call: ProviderCall, state: Plain): Promise<Plain>;
  /** Returns the new state. */
  rotate(call: ProviderCall, state: Plain): Promise<Plain>;
}

export interface Host {
  /** Gives the one name of an environment that can be written in several ways. */
  resolve(name: string, importer: string): string;
  load(name: string): Promise<Definition | Evaluated>;
  readonly providers: Readonly<Record<string, Provider>>;
  readonly rotators?: Readonly<Record<string, Rotator>> | undefined;
  /** What `${context}` has beside the names of the environments. */
  readonly context: PlainMap;
  /** Keys of the context that are unknown, such as the stack while an environment is saved. */
  readonly unknownContext?: readonly string[] | undefined;
}
