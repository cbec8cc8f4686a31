import { randomBytes } from "node:crypto";
import { type BatchCipher, isPurlinError, messageOf, PurlinError, type SecretsProvider } from "@purlin/model";
import { KEY_BYTES, encryptText, decryptText } from "./cipher.js";
import {
  type Environment,
  newPassphraseKey,
  passphraseFrom,
  type PassphrasePrompt,
  unlockPassphraseKey,
} from "./passphrase.js";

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
  /** Reaches a key that never leaves its server. */
  readonly openService?: ((key: ServiceKey) => Promise<Record<"encrypt" | "decrypt", BatchCipher>>) | undefined;
}

/** Creates and opens the keys of stacks. Each is unlocked once, when it is first used. */
export class Keyring {
  readonly #options: KeyringOptions;
  readonly #keys = new Map<string, Promise<Uint8Array>>();
  #passphrase: Promise<string> | undefined;

  constructor(options: KeyringOptions) {
    this.#options = options;
  }

  /** Whether the environment has a passphrase, or names a file with one. */
  get hasPassphrase(): boolean {
    const { PULUMI_CONFIG_PASSPHRASE: passphrase, PULUMI_CONFIG_PASSPHRASE_FILE: file } = this.#options.env;
    return passphrase !== undefined || Boolean(file);
  }

  /** `otherPassphrase` is tried if the usual one is wrong. */
  open(provider: SecretsProvider, otherPassphrase?: string): SecretsManager {
    const { openService } = this.#options;
    const serviceKey = serviceKeyOf(provider);
    if (serviceKey && openService) return serviceManager(provider, () => openService(serviceKey));
    const id = JSON.stringify([provider.type, provider.state?.salt, provider.state?.url, provider.state?.encryptedkey]);
    const key = (): Promise<Uint8Array> => {
      const known = this.#keys.get(id) ?? this.#unlock(provider);
      this.#keys.set(id, known);
      const salt = provider.state?.salt;
      if (otherPassphrase === undefined || typeof salt !== "string") return known;
      return known.catch(() => unlockPassphraseKey(otherPassphrase, salt));
    };
    return managerOf(provider, key);
  }

  /** `kind` is `passphrase`, or the URL of a key in a key manager. */
  async create(kind: string, passphrase?: string): Promise<SecretsManager> {
    if (kind === "passphrase" || kind === "default") {
      const { key, salt } = await newPassphraseKey(passphrase ?? (await this.#askFor("new")));
      return managerOf({ type: "passphrase", state: { salt } }, () => Promise.resolve(key));
    }
    const key = randomBytes(KEY_BYTES);
    // The URL that is recorded has to be the one that can unwrap the key.
    const url = this.#options.env.PULUMI_CLOUD_SECRET_OVERRIDE || kind;
    const { wrapKey } = await import("./key-managers/open.js");
    const wrapped = await wrapKey(url, this.#options.env, key);
    const provider = { type: "cloud", state: { url, encryptedkey: Buffer.from(wrapped).toString("base64") } };
    return managerOf(provider, () => Promise.resolve(key));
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
    const { env } = this.#options;
    const { unwrapKey } = await import("./key-managers/open.js");
    const override = env.PULUMI_CLOUD_SECRET_OVERRIDE;
    if (!override || override === url) return unwrapKey(url, env, wrapped);
    try {
      return await unwrapKey(override, env, wrapped);
    } catch (error) {
      if (!isPurlinError(error)) throw error;
      return unwrapKey(url, env, wrapped).catch((other: unknown) => {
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
