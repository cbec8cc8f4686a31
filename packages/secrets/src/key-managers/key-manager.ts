import type { NetworkSettings } from "@purlin/http";
import { PurlinError } from "@purlin/model";
import type { Environment } from "../passphrase.js";

/** A key manager. It holds the key that a stack's own key is wrapped in. */
export interface KeyManager {
  /** How it is reached, for explaining a failure. */
  readonly network: NetworkSettings;
  /** Its URL, unless its SDK chooses that. */
  readonly endpoint: string | undefined;
  /** Both return undefined if the answer lacks the result. */
  wrap(key: Uint8Array): Promise<Uint8Array | undefined>;
  unwrap(wrapped: Uint8Array): Promise<Uint8Array | undefined>;
  /** Reads an error that is not the network's. */
  explain(error: unknown): Refusal;
  close(): unknown;
}

export interface Refusal {
  readonly reason: string;
  /** The HTTP status that the refusal amounts to, if it has one. */
  readonly status?: number | undefined;
  /** Better than the next step for that status. */
  readonly hint?: string | undefined;
}

/** The parts of a key's URL. It is not parsed with `URL`, because an ARN is not a valid host. */
export interface KeyAddress {
  readonly key: string;
  readonly parameters: URLSearchParams;
  readonly env: Environment;
}

/** Reads a switch with the spellings that Go accepts. It is undefined when it is not set. */
export function readSwitch(name: string, value: string | null | undefined): boolean | undefined {
  if (!value) return undefined;
  if (/^(1|t|true|0|f|false)$/i.test(value)) return /^[1t]/i.test(value);
  throw invalidSetting(`${name} has to be true or false`);
}

export function readCount(name: string, value: string | null | undefined): number | undefined {
  if (!value) return undefined;
  if (/^\d{1,9}$/.test(value)) return Number(value);
  throw invalidSetting(`${name} has to be a whole number`);
}

export function invalidSetting(problem: string, hint = "Correct it, or leave it out."): PurlinError {
  return new PurlinError("SECRETS_PROVIDER_INVALID", problem, { hint });
}
