import { isPurlinError, PurlinError } from "@purlin/model";
import type { SecretsManager } from "@purlin/secrets";
import { fullName, type Stack } from "./stack.js";

const ONE_PASSPHRASE =
  "PULUMI_CONFIG_PASSPHRASE has to open both stacks. If they have different ones, unset it and run this on a terminal, which asks for each.";

/**
 * Wraps a stack's key for a command that opens two. Its errors name the stack, and if the passphrase that was typed
 * does not open it, the user is asked for its own.
 */
export function namedKey({ workspace, name }: Stack, key: SecretsManager): SecretsManager {
  const { keyring, options } = workspace;
  const ask = keyring.hasPassphrase ? undefined : options.askPassphrase;
  let retyped: Promise<string> | undefined;

  async function use<T>(work: (key: SecretsManager) => Promise<T>): Promise<T> {
    try {
      return await work(key).catch(async (error: unknown) => {
        if (!ask || !isPurlinError(error, "PASSPHRASE_WRONG")) throw error;
        return work(keyring.open(key.provider, await (retyped ??= ask("unlock", fullName(name)))));
      });
    } catch (error) {
      if (!isPurlinError(error) || error.code === "CANCELLED") throw error;
      throw new PurlinError(error.code, `the secrets of ${fullName(name)}: ${error.message}`, {
        cause: error,
        hint: error.code === "PASSPHRASE_WRONG" && !ask ? ONE_PASSPHRASE : error.hint,
      });
    }
  }

  return {
    provider: key.provider,
    encrypt: (texts) => use((opened) => opened.encrypt(texts)),
    decrypt: (texts) => use((opened) => opened.decrypt(texts)),
    unlock: () => use((opened) => opened.unlock()),
  };
}
