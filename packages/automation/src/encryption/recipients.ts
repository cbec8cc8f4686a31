// Changes to who can open a stack's key: the recipients of age, and the recovery key. Letting someone in wraps the
// same key again. Taking someone out makes a new key, since they may have kept the old one.
import { isDeepStrictEqual } from "node:util";
import { PurlinError, type SecretsProvider } from "@purlin/model";
import { ageUrlOf, isAgeUrl, recipientsOf, recoveryUrlOf } from "@purlin/secrets";
import { kindOf, stackKey, stateKeyOf } from "../keys.js";
import { notARecipient, recipientsIn, withoutRecipients } from "../recipient-lists.js";
import { ownStackFile, type Stack } from "../stack.js";
import { isAge, keyMismatch } from "../state-key.js";
import { rotate, type Rotation, type RotationOptions } from "../stacks/rotate.js";

/** The ways to open a key. */
interface Access {
  /** `passphrase`, or a URL. */
  readonly kind: string;
  readonly recoveryUrl: string | undefined;
}

/** Returns the public keys of those who can open a stack that is under `age://`. */
export async function listRecipients(stack: Stack): Promise<string[]> {
  return recipientsIn(accessOf(await presentKey(stack)).kind);
}

/** Returns the URL of the stack's recovery key, if it has one. */
export async function getRecoveryKey(stack: Stack): Promise<string | undefined> {
  return recoveryUrlOf(await presentKey(stack));
}

export async function addRecipients(
  stack: Stack,
  recipients: readonly string[],
  options: RotationOptions = {},
): Promise<void> {
  const add = (access: Access): Access => ({
    ...access,
    kind: ageUrlOf([...recipientsIn(access.kind), ...recipients]),
  });
  await changeAccess(stack, "Added a recipient", add, options);
}

/** Makes a new key for the remaining recipients. */
export async function removeRecipients(
  stack: Stack,
  recipients: readonly string[],
  options: RotationOptions = {},
): Promise<void> {
  const unknown = notARecipient(recipients);
  const remove = (access: Access): Access => {
    const present = recipientsIn(access.kind);
    // With none of them there, an earlier run may have been cut off.
    const isPartly = recipients.some((recipient) => present.includes(recipient));
    return isPartly ? { ...access, kind: withoutRecipients(access.kind, recipients) } : access;
  };
  const rotation = await changeAccess(stack, "Removed a recipient", remove, options);
  const recoveryUrl = await getRecoveryKey(stack);
  if (recipients.some((recipient) => recoveryUrl?.includes(recipient)))
    stack.workspace.notify(
      "the recovery key still opens the stack for that recipient. Change it with `purlin stack recovery-key set`",
    );
  assertDidSomething(stack, rotation, unknown);
}

/** Gives the stack a second key that opens all that its own does. One that it had before is retired. */
export async function setRecoveryKey(stack: Stack, url: string, options: RotationOptions = {}): Promise<void> {
  if (!url.includes("://")) {
    throw new PurlinError("SECRETS_PROVIDER_INVALID", "a recovery key has to be a URL", {
      hint: "Give age://RECIPIENT, or the URL of a key in a key manager.",
    });
  }
  await changeAccess(stack, "Set the recovery key", (access) => ({ ...access, recoveryUrl: url }), options);
}

/** Makes a new key, which the recovery key does not open. */
export async function removeRecoveryKey(stack: Stack, options: RotationOptions = {}): Promise<void> {
  const remove = (access: Access): Access => ({ ...access, recoveryUrl: undefined });
  const rotation = await changeAccess(stack, "Removed the recovery key", remove, options);
  assertDidSomething(stack, rotation, new PurlinError("USAGE", "the stack has no recovery key"));
}

/** A removal that finds nothing to remove is a mistake, unless it has finished an earlier one. */
function assertDidSomething({ workspace }: Stack, { configSecrets, history }: Rotation, error: PurlinError): void {
  if (configSecrets !== undefined) return;
  if (!history?.converted) throw error;
  workspace.notify(`${error.message}. What was left of the history is now under the present key`);
}

function changeAccess(
  stack: Stack,
  message: string,
  change: (access: Access) => Access,
  options: RotationOptions,
): Promise<Rotation> {
  const { keyring } = stack.workspace;
  return rotate(
    stack,
    message,
    async ({ file, stored, isEncrypted }) => {
      const named = (await stackKey(stack, file)).provider;
      if (named.type === "service") {
        throw new PurlinError(
          "SECRETS_PROVIDER_INVALID",
          "the stack's key never leaves its server, so nothing else can open it",
          {
            hint: "Back up the server's master key, or run `purlin stack change-secrets-provider` first.",
          },
        );
      }
      // Where the two differ, the file is either out of date, or the result of this very change, cut off.
      const present = stored && (isEncrypted || isAge(stored)) ? stored : named;
      const wanted = change(accessOf(present));
      const isFileAsWanted = isDeepStrictEqual(accessOf(named), wanted);
      const isFileCurrent = isDeepStrictEqual(named, present);
      if (!isFileCurrent && !isFileAsWanted) throw keyMismatch(stack, file.path);
      if (isFileAsWanted && isDeepStrictEqual(named, stored)) return undefined;

      const url = wanted.kind === kindOf(present) ? undefined : wanted.kind;
      const kept = new Set(holdersOf(wanted));
      if ([present, stored ?? present].flatMap((key) => holdersOf(accessOf(key))).some((holder) => !kept.has(holder)))
        return { manager: await keyring.renew(present, wanted.recoveryUrl, url) };
      return { manager: await keyring.rewrap(present, wanted.recoveryUrl, url), opensConfig: isFileCurrent };
    },
    options,
  );
}

async function presentKey(stack: Stack): Promise<SecretsProvider | undefined> {
  return (await stateKeyOf(stack)) ?? (await ownStackFile(stack))?.secretsProvider;
}

function accessOf(provider: SecretsProvider | undefined): Access {
  return { kind: provider ? kindOf(provider) : "none", recoveryUrl: recoveryUrlOf(provider) };
}

function holdersOf({ kind, recoveryUrl }: Access): string[] {
  return [kind, recoveryUrl].flatMap((url) => (url && isAgeUrl(url) ? recipientsOf(url) : (url ?? [])));
}
