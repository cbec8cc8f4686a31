export { Keyring, type KeyringOptions, type SecretsManager } from "./keyring.js";
export type { PassphrasePrompt } from "./passphrase.js";
