// `age://` and the public keys of the recipients, with commas between them.
import { PurlinError } from "@purlin/model";

const SCHEME = "age://";

export function isAgeUrl(url: string): boolean {
  return url.startsWith(SCHEME);
}

export function recipientsOf(url: string): string[] {
  return checkRecipients(url.slice(SCHEME.length).split(","));
}

export function ageUrlOf(recipients: readonly string[]): string {
  return SCHEME + checkRecipients(recipients).join(",");
}

function checkRecipients(given: readonly string[]): string[] {
  const recipients = [...new Set(given.map((recipient) => recipient.trim()))];
  const misfit = recipients.find((recipient) => !/^age1[\da-z]+$/.test(recipient));
  if (misfit !== undefined || recipients.length === 0) throw invalidRecipient(misfit ?? "");
  return recipients;
}

export function invalidRecipient(text: string): PurlinError {
  const what = /AGE-SECRET-KEY/i.test(text) ? "a private key" : JSON.stringify(text);
  return new PurlinError("SECRETS_PROVIDER_INVALID", `${what} is not a recipient of age`, {
    hint: "Give the public key, which starts with age1. `age-keygen -y FILE` prints it.",
  });
}
