import { type ExactJson, type Json, MASKED_SECRET, toGoJson } from "@purlin/model";
import type { SecretsManager } from "@purlin/secrets";
import { ciphertextsIn, hasSecrets, mapSecure } from "@purlin/workspace";

/** Has the shape of an entry of `pulumi config --json`. A hidden secret has no value. */
export interface ConfigEntry {
  readonly value?: string | undefined;
  /** A structure, parsed. An integer beyond 2^53 is rounded here, and exact in `value`. */
  readonly objectValue?: Json | undefined;
  readonly secret?: boolean | undefined;
  /** For a stack with an environment: where the value is defined, as `file:line`, and then those that it overrides. */
  readonly sources?: readonly string[] | undefined;
}

export type Config = Record<string, ConfigEntry>;
/** Config as the stack file has it, with secrets as `{secure: ciphertext}`. */
export type StoredConfig = ReadonlyMap<string, ExactJson>;
/** What each secret is, by its ciphertext. One from an environment may be a number or a boolean. */
export type Plaintexts = ReadonlyMap<string, ExactJson>;
/** A key is slow to get, so it is asked for only if there is a secret. */
export type KeySource = () => SecretsManager | Promise<SecretsManager>;

function entryOf(value: ExactJson, secret: boolean): ConfigEntry {
  if (typeof value !== "object") return { value: String(value), secret };
  const text = toGoJson(value);
  return { value: text, objectValue: JSON.parse(text) as Json, secret };
}

export function maskedConfig(config: StoredConfig): Config {
  return Object.fromEntries(
    [...config].map(([key, value]) => [key, hasSecrets(value) ? { secret: true } : entryOf(value, false)]),
  );
}

/** `known` has the secrets that need no key, by what stands in for their ciphertexts. */
export async function plainConfig(
  config: StoredConfig,
  key: KeySource,
  known: Plaintexts = new Map(),
): Promise<Config> {
  return revealedConfig(config, new Map([...known, ...(await plaintextsOf(config.values(), key, known))]));
}

export function revealedConfig(config: StoredConfig, plain: Plaintexts): Config {
  const reveal = (value: ExactJson): ExactJson => mapSecure(value, (ciphertext) => plain.get(ciphertext) ?? null);
  return Object.fromEntries([...config].map(([name, value]) => [name, entryOf(reveal(value), hasSecrets(value))]));
}

/** Decrypts the secrets in `values` that are not `known`. Returns their plaintexts by ciphertext. */
export async function plaintextsOf(
  values: Iterable<ExactJson>,
  key: KeySource,
  known?: Plaintexts,
): Promise<Map<string, string>> {
  const ciphertexts = ciphertextsIn(values).filter((ciphertext) => !known?.has(ciphertext));
  const plaintexts = ciphertexts.length > 0 ? await (await key()).decrypt(ciphertexts) : [];
  return new Map(ciphertexts.map((ciphertext, index) => [ciphertext, plaintexts[index] ?? MASKED_SECRET]));
}

/** Encrypts each plaintext under `key`. Returns the new ciphertexts by the old ones. */
export async function reencrypt(plain: ReadonlyMap<string, string>, key: KeySource): Promise<Map<string, string>> {
  const replacements = plain.size > 0 ? await (await key()).encrypt([...plain.values()]) : [];
  return new Map([...plain.keys()].map((ciphertext, index) => [ciphertext, replacements[index] ?? ""]));
}
