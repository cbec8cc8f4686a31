export { Keyring, type KeyringOptions, type SecretsManager, type ServiceKey } from "./keyring.js";
export type { PassphrasePrompt } from "./passphrase.js";
