// The data key of a stack whose whole state is encrypted, and the checks that keep a stack under the right key.
import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { DATA_KEY_BYTES, PurlinError, type SecretsProvider, type StateKey } from "@purlin/model";
import { isAgeUrl, type SecretsManager, withoutRecovery } from "@purlin/secrets";
import { kindOf, openKey, stateKeyOf } from "./keys.js";
import { describeStack, fullName, ownStackFile, type Stack } from "./stack.js";
import type { Workspace } from "./workspace.js";

export function parseStateKey(json: string): StateKey | undefined {
  return json ? (JSON.parse(json) as StateKey) : undefined;
}

/** Undefined for state in plaintext. */
export async function dataKeyOf({ backend, name }: Stack): Promise<StateKey | undefined> {
  return backend.info.encryptsState ? parseStateKey((await backend.client.getStateKey(name)).json) : undefined;
}

export async function newDataKey({ workspace }: Stack, manager: SecretsManager): Promise<StateKey> {
  const { provider } = manager;
  const [wrapped = ""] = await manager.encrypt([randomBytes(DATA_KEY_BYTES).toString("base64")]);
  if (provider.type === "passphrase" && workspace.options.env.PULUMI_CONFIG_PASSPHRASE === "")
    workspace.notify("PULUMI_CONFIG_PASSPHRASE is empty. Anyone can decrypt state that is under an empty passphrase");
  return { provider, wrapped };
}

export async function unwrapDataKey(workspace: Workspace, { provider, wrapped }: StateKey): Promise<Buffer> {
  const [text = ""] = await openKey(workspace, provider).decrypt([wrapped]);
  return Buffer.from(text, "base64");
}

export function assertEncryptsState({ backend: { info } }: Stack): void {
  if (info.encryptsState) return;
  throw new PurlinError("BACKEND_UNSUPPORTED", `${info.url} is a server, and only self-managed state can be encrypted`);
}

export function requiresEncryption({ workspace: { project }, name }: Stack): boolean {
  return project?.requiresEncryptedState === true && project.name === name.project;
}

/** Refuses state in plaintext, if the stack's project requires encryption. */
export async function assertEncryptedIfRequired(stack: Stack): Promise<void> {
  if (!requiresEncryption(stack) || (await dataKeyOf(stack))) return;
  // An absent stack has an error of its own.
  await describeStack(stack);
  throw plaintextRefused(stack);
}

/**
 * Checks a stack that is about to be changed. An update puts the secrets under the key in the stack file, so a file
 * from before a rotation would bring a retired key back. And anyone can wrap a key for the recipients of age, so only
 * the stack file shows that encrypted state is genuine.
 */
export async function assertKeyFits(stack: Stack, dataKey: StateKey | undefined): Promise<void> {
  if (!dataKey && requiresEncryption(stack)) throw plaintextRefused(stack);
  // Not every command needs a valid stack file.
  const file = await ownStackFile(stack)?.catch((error: unknown) => {
    if (dataKey) throw error;
  });
  const named = file?.secretsProvider;
  if (!named || !(dataKey ?? (isAge(named) || file.hasRecoveryKey))) return;
  const actual = dataKey?.provider ?? (await stateKeyOf(stack).catch(() => undefined));
  // Pulumi drops the recovery key from state in plaintext, and the next update puts it back.
  const compared = (provider: SecretsProvider): SecretsProvider => (dataKey ? provider : withoutRecovery(provider));
  if (actual && !isDeepStrictEqual(compared(actual), compared(named))) throw keyMismatch(stack, file.path);
}

export function isAge(provider: SecretsProvider): boolean {
  return isAgeUrl(kindOf(provider));
}

export function keyMismatch({ name }: Stack, path: string): PurlinError {
  return new PurlinError(
    "STATE_KEY_MISMATCH",
    `${path} names another key than the state of ${fullName(name)} is under`,
    {
      hint: "If someone has changed the key, get their version of that file. If your own change was cut off, run that command again. To choose a new key, run `purlin stack change-secrets-provider`.",
    },
  );
}

function plaintextRefused({ workspace, name }: Stack): PurlinError {
  return new PurlinError(
    "ENCRYPTION_REQUIRED",
    `the state of ${fullName(name)} is in plaintext, and ${workspace.project?.file.path} has requireEncryptedState`,
    { hint: "If it has never been encrypted, run `purlin stack encrypt`. If it has, find out who replaced it." },
  );
}
