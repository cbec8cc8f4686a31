import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import type { Environment } from "../passphrase.js";

/** A key manager. It holds the key that a stack's own key is wrapped in. */
export interface Keeper {
  wrap(key: Uint8Array): Promise<Uint8Array>;
  unwrap(wrapped: Uint8Array): Promise<Uint8Array>;
  close?(): unknown;
}

/** Split by hand, because an ARN is not a valid host. */
export interface KeyAddress {
  readonly key: string;
  readonly parameters: URLSearchParams;
  readonly env: Environment;
}

interface Kind {
  readonly parameters: RegExp;
  readonly sdks: readonly string[];
  load(): Promise<{ open(address: KeyAddress): Keeper }>;
}

const KEEPERS: Readonly<Record<string, Kind>> = {
  awskms: {
    parameters: /^(region|endpoint|profile|awssdk|context_.+)$/,
    sdks: ["@aws-sdk/client-kms"],
    load: () => import("./aws.js"),
  },
  gcpkms: { parameters: /^$/, sdks: ["@google-cloud/kms"], load: () => import("./gcp.js") },
  azurekeyvault: {
    parameters: /^algorithm$/,
    sdks: ["@azure/keyvault-keys", "@azure/identity"],
    load: () => import("./azure.js"),
  },
  hashivault: { parameters: /^engine$/, sdks: [], load: () => import("./vault.js") },
};

export async function withKeeper<T>(url: string, env: Environment, use: (keeper: Keeper) => Promise<T>): Promise<T> {
  const [, scheme = "", key = "", query] = /^(\w+):\/\/\/?([^?]+)(?:\?(.*))?$/.exec(url) ?? [];
  const kind = Object.hasOwn(KEEPERS, scheme) ? KEEPERS[scheme] : undefined;
  const parameters = new URLSearchParams(query);
  const stray = [...parameters.keys()].find((name) => !kind?.parameters.test(name));
  if (!kind || stray !== undefined) {
    throw new PurlinError(
      "SECRETS_PROVIDER_INVALID",
      kind ? `${scheme}:// has no parameter "${stray}"` : `"${url}" is not a secrets provider`,
      {
        hint: `Use passphrase, or a URL that starts with one of ${Object.keys(KEEPERS)
          .map((name) => `${name}://`)
          .join(", ")}.`,
      },
    );
  }
  assertPeersInstalled(import.meta.url, kind.sdks, `a key in ${scheme}://`);
  let keeper: Keeper | undefined;
  try {
    keeper = (await kind.load()).open({ key, parameters, env });
    return await use(keeper);
  } catch (error) {
    if (isPurlinError(error)) throw error;
    throw new PurlinError("KEY_MANAGER_FAILED", `the key ${url} cannot be used: ${messageOf(error)}`, {
      cause: error,
      hint: "Check that the key exists, and that your credentials may encrypt and decrypt with it.",
    });
  } finally {
    await keeper?.close?.();
  }
}
