import { PurlinError } from "@purlin/model";
import { ageUrlOf, isAgeUrl, recipientsOf } from "@purlin/secrets";

/** `kind` is `passphrase`, or the URL of a key. */
export function recipientsIn(kind: string): string[] {
  if (isAgeUrl(kind)) return recipientsOf(kind);
  throw new PurlinError(
    "SECRETS_PROVIDER_INVALID",
    `only a key under age:// has recipients, and this one is under ${kind}`,
    {
      hint: "Change to age://RECIPIENT with `purlin stack change-secrets-provider`, or `purlin env encrypt --secrets-provider`.",
    },
  );
}

export function withoutRecipients(kind: string, recipients: readonly string[]): string {
  const present = recipientsIn(kind);
  const absent = recipients.filter((recipient) => !present.includes(recipient));
  if (absent.length > 0) throw notARecipient(absent);
  const remaining = present.filter((recipient) => !recipients.includes(recipient));
  if (remaining.length > 0) return ageUrlOf(remaining);
  throw new PurlinError("USAGE", "the last recipient cannot be removed", { hint: "Add another first." });
}

export function notARecipient(recipients: readonly string[]): PurlinError {
  // This refuses what is no public key, without repeating a private one.
  const names = recipientsOf(ageUrlOf(recipients)).join(", ");
  return new PurlinError("USAGE", `${names} is not among the recipients`, { hint: "`recipient ls` lists them." });
}
