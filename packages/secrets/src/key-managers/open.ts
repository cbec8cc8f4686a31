import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import type { Environment } from "../passphrase.js";
import type { KeyAddress, KeyManager } from "./key-manager.js";

interface Kind {
  readonly parameters: RegExp;
  readonly sdks: readonly string[];
  load(): Promise<{ open(address: KeyAddress): KeyManager }>;
}

const KEY_MANAGERS: Readonly<Record<string, Kind>> = {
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

/** Opens the key manager that a URL names, calls `use`, and closes it. */
export async function withKeyManager<T>(
  url: string,
  env: Environment,
  use: (manager: KeyManager) => Promise<T>,
): Promise<T> {
  const [, scheme = "", key = "", query] = /^(\w+):\/\/\/?([^?]+)(?:\?(.*))?$/.exec(url) ?? [];
  const kind = Object.hasOwn(KEY_MANAGERS, scheme) ? KEY_MANAGERS[scheme] : undefined;
  const parameters = new URLSearchParams(query);
  const unknown = [...parameters.keys()].find((name) => !kind?.parameters.test(name));
  if (!kind || unknown !== undefined) {
    throw new PurlinError(
      "SECRETS_PROVIDER_INVALID",
      kind ? `${scheme}:// has no parameter "${unknown}"` : `"${url}" is not a secrets provider`,
      {
        hint: `Use passphrase, or a URL that starts with one of ${Object.keys(KEY_MANAGERS)
          .map((name) => `${name}://`)
          .join(", ")}.`,
      },
    );
  }
  assertPeersInstalled(import.meta.url, kind.sdks, `a key in ${scheme}://`);
  let manager: KeyManager | undefined;
  try {
    manager = (await kind.load()).open({ key, parameters, env });
    return await use(manager);
  } catch (error) {
    if (isPurlinError(error)) throw error;
    throw new PurlinError("KEY_MANAGER_FAILED", `the key ${url} cannot be used: ${messageOf(error)}`, {
      cause: error,
      hint: "Check that the key exists, and that your credentials may encrypt and decrypt with it.",
    });
  } finally {
    await manager?.close?.();
  }
}
