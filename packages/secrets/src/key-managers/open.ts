import { isPurlinError, PurlinError } from "@purlin/model";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import { KEY_BYTES } from "../cipher.js";
import type { Environment } from "../passphrase.js";
import { isAgeUrl } from "./age-url.js";
import { CHECK_ENDPOINT, keyFailure, refused } from "./failure.js";
import type { KeyAddress, KeyManager } from "./key-manager.js";

interface Kind {
  readonly parameters: RegExp;
  readonly sdks: readonly string[];
  load(): Promise<{ open: (address: KeyAddress) => KeyManager }>;
}

const KEY_MANAGERS: Readonly<Record<string, Kind>> = {
  awskms: {
    // KMS has no checksums, so the two parameters for them change nothing, here or in Pulumi.
    parameters:
      /^(region|endpoint|profile|role|fips|dualstack|anonymous|hostname_immutable|rate_limiter_capacity|request_checksum_calculation|response_checksum_validation|awssdk|context_.+)$/,
    sdks: ["@aws-sdk/client-kms"],
    load: () => import("./aws.js"),
  },
  gcpkms: {
    parameters: /^additional_authenticated_data$/,
    sdks: ["@google-cloud/kms"],
    load: () => import("./gcp.js"),
  },
  azurekeyvault: {
    parameters: /^algorithm$/,
    sdks: ["@azure/keyvault-keys", "@azure/identity"],
    load: () => import("./azure.js"),
  },
  hashivault: { parameters: /^engine$/, sdks: [], load: () => import("./vault.js") },
};

/** Encrypts a stack's key under the key that a URL names. */
export async function wrapKey(url: string, env: Environment, key: Uint8Array): Promise<Uint8Array> {
  if (isAgeUrl(url)) return (await import("./age.js")).wrapForRecipients(url, key);
  return callKeyManager(
    url,
    env,
    (manager) => manager.wrap(key),
    ({ length }) => length >= KEY_BYTES,
  );
}

export async function unwrapKey(url: string, env: Environment, wrapped: Uint8Array, cwd: string): Promise<Uint8Array> {
  if (isAgeUrl(url)) return (await import("./age.js")).unwrapWithIdentity(url, wrapped, env, cwd);
  return callKeyManager(
    url,
    env,
    (manager) => manager.unwrap(wrapped),
    ({ length }) => length === KEY_BYTES,
  );
}

/** Opens the key manager, makes one call, and closes it. A result that cannot be a key must never be stored or used. */
async function callKeyManager(
  url: string,
  env: Environment,
  call: (manager: KeyManager) => Promise<Uint8Array | undefined>,
  isKey: (result: Uint8Array) => boolean,
): Promise<Uint8Array> {
  const [, scheme = "", key = "", query] = /^(\w+):\/\/\/?([^?]+)(?:\?(.*))?$/.exec(url) ?? [];
  const kind = Object.hasOwn(KEY_MANAGERS, scheme) ? KEY_MANAGERS[scheme] : undefined;
  const parameters = new URLSearchParams(query);
  const unknown = [...parameters.keys()].find((name) => !kind?.parameters.test(name));
  if (!kind || unknown !== undefined) {
    throw new PurlinError(
      "SECRETS_PROVIDER_INVALID",
      kind
        ? `${scheme}:// has no parameter "${unknown}"`
        : `${/AGE-SECRET-KEY/i.test(url) ? "a private key" : `"${url}"`} is not a secrets provider`,
      {
        hint: `Use passphrase, or a URL that starts with one of ${[...Object.keys(KEY_MANAGERS), "age"]
          .map((name) => `${name}://`)
          .join(", ")}.`,
      },
    );
  }
  assertPeersInstalled(import.meta.url, kind.sdks, `a key in ${scheme}://`);
  const { open } = await kind.load();
  let manager: KeyManager | undefined;
  try {
    manager = open({ key, parameters, env });
    const result = await call(manager);
    if (result && isKey(result)) return result;
    throw refused(url, { reason: "the answer holds no key", hint: CHECK_ENDPOINT });
  } catch (error) {
    throw isPurlinError(error) ? error : keyFailure(url, manager, error);
  } finally {
    await manager?.close();
  }
}
