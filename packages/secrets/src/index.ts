export { Keyring, type KeyringOptions, type SecretsManager, type ServiceKey } from "./keyring.js";
export type { PassphrasePrompt } from "./passphrase.js";
export { ageUrlOf, isAgeUrl, recipientsOf } from "./key-managers/age-url.js";
export { recoveryUrlOf, withoutRecovery } from "./recovery.js";
