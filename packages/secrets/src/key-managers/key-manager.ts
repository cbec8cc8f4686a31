import type { Environment } from "../passphrase.js";

/** A key manager. It holds the key that a stack's own key is wrapped in. */
export interface KeyManager {
  wrap(key: Uint8Array): Promise<Uint8Array>;
  unwrap(wrapped: Uint8Array): Promise<Uint8Array>;
  close?(): unknown;
}

/** The parts of a key's URL. It is not parsed with `URL`, because an ARN is not a valid host. */
export interface KeyAddress {
  readonly key: string;
  readonly parameters: URLSearchParams;
  readonly env: Environment;
}
