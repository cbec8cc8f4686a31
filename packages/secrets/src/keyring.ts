import { randomBytes } from "node:crypto";
import { type BatchCipher, isPurlinError, messageOf, PurlinError, type SecretsProvider } from "@purlin/model";
import { KEY_BYTES, encryptText, decryptText } from "./cipher.js";
import { isAgeUrl } from "./key-managers/age-url.js";
import {
  type Environment,
  newPassphraseKey,
  passphraseFrom,
  type PassphrasePrompt,
  unlockPassphraseKey,
} from "./passphrase.js";
import { recoveryUrlOf, withoutRecovery, withRecovery, wrappedForRecovery } from "./recovery.js";

export interface SecretsManager {
  /** Names the key, in the form that state records. */
  readonly provider: SecretsProvider;
  readonly encrypt: BatchCipher;
  readonly decrypt: BatchCipher;
  /** Unlocks the key now. Otherwise that happens at the first secret. */
  unlock(): Promise<void>;
}

/** The state of the secrets provider `service`. */
export type ServiceKey = Readonly<Record<"url" | "owner" | "project" | "stack", string>>;

export interface KeyringOptions {
  readonly env: Environment;
  readonly cwd: string;
  /** Used when the environment has no passphrase. */
  readonly askPassphrase?: PassphrasePrompt | undefined;
  /** Is told when a recovery key is used. */
  readonly onNotice?: ((message: string) => void) | undefined;
  /** Reaches a key that never leaves its server. */
  readonly openService?: ((key: ServiceKey) => Promise<Record<"encrypt" | "decrypt", BatchCipher>>) | undefined;
}

/** Creates and opens the keys of stacks. Each is unlocked once, when it is first used. */
export class Keyring {
  readonly #options: KeyringOptions;
  readonly #keys = new Map<string, Promise<Uint8Array>>();
  /** The providers that `noteRecovery` was given, by their first keys. */
  readonly #recoverable = new Map<string, SecretsProvider>();
  #passphrase: Promise<string> | undefined;
  /** While `alsoTrying` runs: its passphrase, and the keys that have been tried with that. */
  #second: { readonly ask: () => Promise<string>; readonly keys: Map<string, Promise<Uint8Array>> } | undefined;

  constructor(options: KeyringOptions) {
    this.#options = options;
  }

  /** Whether the environment has a passphrase, or names a file with one. */
  get hasPassphrase(): boolean {
    const { PULUMI_CONFIG_PASSPHRASE: passphrase, PULUMI_CONFIG_PASSPHRASE_FILE: file } = this.#options.env;
    return passphrase !== undefined || Boolean(file);
  }

  /** `otherPassphrase` is tried if the usual one is wrong. If it opens the key, that key stays open. */
  open(provider: SecretsProvider, otherPassphrase?: string): SecretsManager {
    const { openService } = this.#options;
    const serviceKey = serviceKeyOf(provider);
    if (serviceKey && openService) return serviceManager(provider, () => openService(serviceKey));
    return managerOf(provider, () => this.#keyOf(provider, otherPassphrase));
  }

  /** `kind` is `passphrase`, or the URL of a key. `recoveryUrl` names a second key that opens the same secrets. */
  async create(kind: string, passphrase?: string, recoveryUrl?: string): Promise<SecretsManager> {
    if (kind === "passphrase" || kind === "default") {
      const { key, salt } = await newPassphraseKey(passphrase ?? (await this.#askFor("new")));
      return this.#adopt({ type: "passphrase", state: { salt } }, key, recoveryUrl);
    }
    const key = randomBytes(KEY_BYTES);
    // The URL that is recorded has to be the one that can unwrap the key.
    const url = (!isAgeUrl(kind) && this.#options.env.PULUMI_CLOUD_SECRET_OVERRIDE) || kind;
    return this.#adopt(await this.#wrap(url, key), key, recoveryUrl);
  }

  /** Makes a new key under the same passphrase or URL as `provider`, or else under `url`. */
  async renew(provider: SecretsProvider, recoveryUrl: string | undefined, url?: string): Promise<SecretsManager> {
    const wrapUnder = url ?? provider.state?.url;
    if (typeof wrapUnder === "string") {
      const key = randomBytes(KEY_BYTES);
      return this.#adopt(await this.#wrap(wrapUnder, key), key, recoveryUrl);
    }
    // The recovery key must not stand in here: a wrong passphrase would become the new one.
    await this.#unlock(provider);
    return this.create("passphrase", await this.#passphrase, recoveryUrl);
  }

  /** Gives the same key, so that what it has encrypted stays readable, with this recovery key and perhaps another URL. */
  async rewrap(provider: SecretsProvider, recoveryUrl: string | undefined, url?: string): Promise<SecretsManager> {
    const key = await this.#keyOf(provider);
    return this.#adopt(url === undefined ? withoutRecovery(provider) : await this.#wrap(url, key), key, recoveryUrl);
  }

  /** Pulumi leaves the recovery key out of the state that it writes. With this, the one in the stack file opens that too. */
  noteRecovery(provider: SecretsProvider | undefined): void {
    if (provider && recoveryUrlOf(provider)) this.#recoverable.set(idOf(withoutRecovery(provider)), provider);
  }

  /** While `work` runs, the passphrase that `ask` gives is tried on each key that the usual one does not open. */
  async alsoTrying<T>(ask: (() => Promise<string>) | undefined, work: () => Promise<T>): Promise<T> {
    if (!ask) return work();
    this.#second = { ask, keys: new Map() };
    try {
      return await work();
    } finally {
      this.#second = undefined;
    }
  }

  /** Keeps a key open that has just been wrapped, so that it needs no unwrapping, which its maker may be unable to do. */
  async #adopt(first: SecretsProvider, key: Uint8Array, recoveryUrl: string | undefined): Promise<SecretsManager> {
    const { env } = this.#options;
    const provider =
      recoveryUrl === undefined
        ? first
        : withRecovery(
            first,
            recoveryUrl,
            await (await import("./key-managers/open.js")).wrapKey(recoveryUrl, env, key),
          );
    this.#keys.set(idOf(provider), Promise.resolve(key));
    return managerOf(provider, () => Promise.resolve(key));
  }

  async #wrap(url: string, key: Uint8Array): Promise<SecretsProvider> {
    const { wrapKey } = await import("./key-managers/open.js");
    const wrapped = await wrapKey(url, this.#options.env, key);
    return { type: "cloud", state: { url, encryptedkey: Buffer.from(wrapped).toString("base64") } };
  }

  async #keyOf(provider: SecretsProvider, otherPassphrase?: string): Promise<Uint8Array> {
    const id = idOf(provider);
    const known = this.#keys.get(id) ?? this.#unlockOrRecover(provider);
    this.#keys.set(id, known);
    try {
      return await known;
    } catch (error) {
      const salt = provider.state?.salt;
      if (typeof salt !== "string") throw error;
      if (otherPassphrase !== undefined) {
        const key = await unlockPassphraseKey(otherPassphrase, salt);
        this.#keys.set(id, Promise.resolve(key));
        return key;
      }
      if (!this.#second || isPurlinError(error, "CANCELLED")) throw error;
      const { ask, keys } = this.#second;
      const key = keys.get(salt) ?? ask().then((passphrase) => unlockPassphraseKey(passphrase, salt));
      keys.set(salt, key);
      return key.catch(() => Promise.reject(error as Error));
    }
  }

  async #unlockOrRecover(given: SecretsProvider): Promise<Uint8Array> {
    const provider = this.#recoverable.get(idOf(given)) ?? given;
    const url = recoveryUrlOf(provider);
    if (url === undefined) return this.#unlock(provider);
    try {
      return await this.#unlock(provider);
    } catch (error) {
      if (!isPurlinError(error) || error.code === "CANCELLED") throw error;
      const { env, cwd, onNotice } = this.#options;
      try {
        const { unwrapKey } = await import("./key-managers/open.js");
        const key = await unwrapKey(url, env, wrappedForRecovery(provider), cwd);
        onNotice?.(`the recovery key is used, because the stack's own failed: ${error.message}`);
        return key;
      } catch (other) {
        // Most users of a stack do not have its recovery key.
        if (isPurlinError(other, "AGE_KEY_MISSING") && !env.PURLIN_AGE_KEY_FILE) throw error;
        const message = `${error.message}. The recovery key fails too: ${messageOf(other)}`;
        throw new PurlinError(error.code, message, { hint: error.hint });
      }
    }
  }

  async #unlock({ type, state: { salt, url, encryptedkey } = {} }: SecretsProvider): Promise<Uint8Array> {
    if (type === "passphrase" && typeof salt === "string") {
      return unlockPassphraseKey(await (this.#passphrase ??= this.#askFor("unlock")), salt);
    }
    if (type === "cloud" && typeof url === "string" && typeof encryptedkey === "string") {
      return this.#unwrap(url, Buffer.from(encryptedkey, "base64"));
    }
    throw new PurlinError(
      "SECRETS_PROVIDER_INVALID",
      `the secrets provider "${type}" is incomplete, or is not one that Purlin has`,
    );
  }

  /** The override is meant for the current stack, so the key of another one, as in a stack reference, keeps its URL. */
  async #unwrap(url: string, wrapped: Uint8Array): Promise<Uint8Array> {
    const { env, cwd } = this.#options;
    const { unwrapKey } = await import("./key-managers/open.js");
    const override = env.PULUMI_CLOUD_SECRET_OVERRIDE;
    if (!override || override === url || isAgeUrl(url)) return unwrapKey(url, env, wrapped, cwd);
    try {
      return await unwrapKey(override, env, wrapped, cwd);
    } catch (error) {
      if (!isPurlinError(error)) throw error;
      return unwrapKey(url, env, wrapped, cwd).catch((other: unknown) => {
        const message = `with PULUMI_CLOUD_SECRET_OVERRIDE, ${error.message}; without it, ${messageOf(other)}`;
        throw new PurlinError(error.code, message, { hint: error.hint });
      });
    }
  }

  async #askFor(purpose: "new" | "unlock"): Promise<string> {
    const { env, cwd, askPassphrase } = this.#options;
    const passphrase = (await passphraseFrom(env, cwd)) ?? (await askPassphrase?.(purpose));
    if (passphrase !== undefined) return passphrase;
    throw new PurlinError("PASSPHRASE_MISSING", "the stack's secrets need a passphrase, and none is set", {
      hint: "Set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE. An empty passphrase is allowed.",
    });
  }
}

function idOf({ type, state }: SecretsProvider): string {
  return JSON.stringify([type, state?.salt, state?.url, state?.encryptedkey, state?.recoverykey]);
}

function managerOf(provider: SecretsProvider, getKey: () => Promise<Uint8Array>): SecretsManager {
  const each =
    (convert: (key: Uint8Array, text: string) => string): BatchCipher =>
    async (texts) => {
      if (texts.length === 0) return [];
      const key = await getKey();
      return texts.map((text) => convert(key, text));
    };
  return {
    provider,
    encrypt: each(encryptText),
    decrypt: each(decryptOrFail),
    unlock: async () => void (await getKey()),
  };
}

function serviceKeyOf({ type, state }: SecretsProvider): ServiceKey | undefined {
  const { url, owner, project, stack } = state ?? {};
  const isComplete = [url, owner, project, stack].every((field) => typeof field === "string");
  return type === "service" && isComplete ? (state as ServiceKey) : undefined;
}

function serviceManager(
  provider: SecretsProvider,
  open: () => Promise<Record<"encrypt" | "decrypt", BatchCipher>>,
): SecretsManager {
  return {
    provider,
    encrypt: async (texts) => (texts.length === 0 ? [] : (await open()).encrypt(texts)),
    decrypt: async (texts) => (texts.length === 0 ? [] : (await open()).decrypt(texts)),
    // The key never leaves the server, so this only checks that the server will encrypt.
    unlock: async () => void (await (await open()).encrypt([""])),
  };
}

function decryptOrFail(key: Uint8Array, ciphertext: string): string {
  const plaintext = decryptText(key, ciphertext);
  if (plaintext !== undefined) return plaintext;
  throw new PurlinError("DECRYPT_FAILED", "a secret cannot be decrypted: it is damaged, or under another stack's key", {
    hint: "A secret cannot be copied between stack files. Set it again with `purlin config set --secret`.",
  });
}
