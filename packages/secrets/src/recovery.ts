// A recovery key is a second wrapping of a stack's key, which is kept in the provider's state beside the first.
import { createHash } from "node:crypto";
import { PurlinError, type SecretsProvider } from "@purlin/model";

export function recoveryUrlOf(provider: SecretsProvider | undefined): string | undefined {
  const url = provider?.state?.recoveryurl;
  return typeof url === "string" ? url : undefined;
}

export function withoutRecovery({
  type,
  state: { recoveryurl, recoverykey, ...state } = {},
}: SecretsProvider): SecretsProvider {
  return { type, state };
}

export function withRecovery(provider: SecretsProvider, url: string, wrapped: Uint8Array): SecretsProvider {
  const recoverykey = `${fingerprintOf(provider)}:${Buffer.from(wrapped).toString("base64")}`;
  return { ...provider, state: { ...provider.state, recoveryurl: url, recoverykey } };
}

/** Pulumi leaves the recovery fields of a file as they are when it changes the key, so they say which key they hold. */
export function wrappedForRecovery(provider: SecretsProvider): Buffer {
  const field = provider.state?.recoverykey;
  const [fingerprint, wrapped = ""] = typeof field === "string" ? field.split(":") : [];
  if (fingerprint === fingerprintOf(provider)) return Buffer.from(wrapped, "base64");
  throw new PurlinError("SECRETS_PROVIDER_INVALID", "it was set for a key that the stack no longer has");
}

function fingerprintOf({ state }: SecretsProvider): string {
  const first = JSON.stringify(state?.salt ?? state?.encryptedkey ?? "");
  return createHash("sha256").update(first).digest("hex").slice(0, 16);
}
