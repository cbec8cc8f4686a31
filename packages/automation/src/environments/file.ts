// An environment in a file, whose secrets are encrypted in place under the key that the file names.
import { relative } from "node:path";
import { decryptDefinition, type Definition, encryptDefinition, parseDocument } from "@purlin/environments";
import { isPurlinError, PurlinError } from "@purlin/model";
import { Keyring, type SecretsManager } from "@purlin/secrets";
import { readText, writeAtomically } from "@purlin/workspace";
import { KEY_FIELDS, readKey, readKeyUrl, withKey, YamlFile } from "@purlin/workspace/yaml";
import type { Workspace } from "../workspace.js";
import type { Folder } from "./folder.js";

const keyrings = new WeakMap<Workspace, Keyring>();

/** Stacks with different passphrases can share environments, whose own is then in PURLIN_ENV_PASSPHRASE. */
function keyringOf(workspace: Workspace): Keyring {
  const original = workspace.withBackendVariables({});
  const { cwd, env } = original.options;
  if (env.PURLIN_ENV_PASSPHRASE === undefined) return original.keyring;
  const own =
    keyrings.get(original) ??
    new Keyring({ cwd, env: { ...env, PULUMI_CONFIG_PASSPHRASE: env.PURLIN_ENV_PASSPHRASE } });
  keyrings.set(original, own);
  return own;
}

export class EnvironmentFile {
  /** The path as messages show it. */
  readonly shown: string;
  readonly #keyring: Keyring;

  constructor(
    workspace: Workspace,
    readonly folder: Folder,
    readonly name: string,
    readonly path: string,
  ) {
    this.shown = relative(workspace.options.cwd, path);
    this.#keyring = keyringOf(workspace);
  }

  async read(): Promise<string> {
    return (await readText(this.path))?.text ?? "";
  }

  /** Keeps the file's encoding and line ends. `before` is the text that was read, which it must still have. */
  async write(text: string, before: string): Promise<void> {
    const current = await readText(this.path);
    if ((current?.text ?? "") !== before)
      throw new PurlinError("ENVIRONMENT_CHANGED", `${this.shown} has been changed since it was read`);
    if (!current || text !== before) await writeAtomically(this.path, current?.encode(text) ?? text);
  }

  definition(text: string): Definition & { readonly decrypt: (ciphertext: Buffer) => Promise<string> } {
    let key: SecretsManager | undefined;
    return {
      name: this.name,
      file: this.shown,
      text,
      hostKeys: KEY_FIELDS,
      plaintextHint: `Run \`purlin env encrypt ${this.name}\`.`,
      decrypt: async (ciphertext) => {
        key ??= this.#existingKey(text);
        const [plaintext = ""] = await key
          .decrypt([ciphertext.toString()])
          .catch((error: unknown) => this.#explain(error));
        return plaintext;
      },
    };
  }

  decrypt(text: string): Promise<string> {
    const definition = this.definition(text);
    return decryptDefinition(definition, definition.decrypt);
  }

  /** Encrypts the secrets that are in plain. If the text names no key, it gets one. */
  async encrypt(text: string): Promise<string> {
    if (parseDocument(this.definition(text)).secrets.every(({ isEncrypted }) => isEncrypted)) return text;
    const yaml = new YamlFile(this.shown, text);
    const named = readKey(yaml);
    const key = named ? this.#keyring.open(named) : await this.#firstKey(readKeyUrl(yaml));
    return this.#encryptUnder(key, yaml);
  }

  /** Puts all secrets under a new key. `kind` is `passphrase` or the URL of a key. */
  async rekey(text: string, kind: string, passphrase?: string): Promise<string> {
    const plain = new YamlFile(this.shown, await this.decrypt(text));
    return this.#encryptUnder(await this.#keyring.create(kind, passphrase), plain);
  }

  /** `passphrase`, or the URL of the file's key. */
  kindOfKey(text: string): string {
    return readKeyUrl(new YamlFile(this.shown, text)) ?? "passphrase";
  }

  /** Wraps the file's key under another URL. A file that has no key yet gets one. */
  async rewrap(text: string, url: string): Promise<string> {
    const yaml = new YamlFile(this.shown, text);
    const named = readKey(yaml);
    const key = await (named ? this.#keyring.rewrap(named, undefined, url) : this.#keyring.create(url));
    return withKey(yaml, key.provider).text;
  }

  async #encryptUnder(key: SecretsManager, yaml: YamlFile): Promise<string> {
    return encryptDefinition(this.definition(withKey(yaml, key.provider).text), async (plaintext) => {
      const [ciphertext = ""] = await key.encrypt([plaintext]).catch((error: unknown) => this.#explain(error));
      return Buffer.from(ciphertext);
    });
  }

  #existingKey(text: string): SecretsManager {
    const named = readKey(new YamlFile(this.shown, text));
    if (named) return this.#keyring.open(named);
    throw new PurlinError("SECRETS_PROVIDER_INVALID", "the file does not say which key this secret is under", {
      hint: "Restore its `encryptionsalt` or `encryptedkey`. To copy an environment from a server, print it with --show-secrets.",
    });
  }

  /** Deriving a passphrase's key is slow, so a file shares the key of another if the passphrase opens that. */
  async #firstKey(kind = "passphrase"): Promise<SecretsManager> {
    for (const path of kind === "passphrase" ? (await this.folder.list()).values() : []) {
      const salt = /^encryptionsalt: *(\S+)/m.exec((await readText(path).catch(() => undefined))?.text ?? "")?.[1];
      if (salt === undefined) continue;
      const shared = this.#keyring.open({ type: "passphrase", state: { salt } });
      if (
        await shared.unlock().then(
          () => true,
          (error: unknown) => (isPurlinError(error, "CANCELLED") ? this.#explain(error) : false),
        )
      )
        return shared;
      break;
    }
    return this.#keyring.create(kind).catch((error: unknown) => this.#explain(error));
  }

  /** The keyring's own messages speak of a stack. */
  #explain(error: unknown): never {
    const passphraseHint = "Set PURLIN_ENV_PASSPHRASE, or else PULUMI_CONFIG_PASSPHRASE.";
    if (isPurlinError(error, "PASSPHRASE_MISSING") && !this.#keyring.hasPassphrase)
      throw new PurlinError(error.code, `the secrets of ${this.name} need a passphrase`, { hint: passphraseHint });
    if (isPurlinError(error, "PASSPHRASE_WRONG"))
      throw new PurlinError(error.code, `incorrect passphrase for ${this.name}`, { hint: passphraseHint });
    if (!isPurlinError(error, "DECRYPT_FAILED")) throw error;
    throw new PurlinError(error.code, `a secret of ${this.name} is damaged, or is under another key`, {
      hint: "Set it again with `purlin env set --secret`.",
    });
  }
}
