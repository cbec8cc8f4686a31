// Encrypts what runs store, with the stack's key.
import { PurlinError } from "@purlin/model";
import type { StackRow } from "../database/tables.js";
import type { Instance } from "../instance.js";
import { seal, unseal } from "../keys/cipher.js";

export interface Sealer {
  seal(value: unknown): string;
  open<T>(sealed: string): T;
}

export async function sealerOf({ masterKeys }: Instance, stack: StackRow): Promise<Sealer> {
  const key = await masterKeys.unwrap(stack);
  // With another owner than the stack's secrets have, the stack's routes for decryption cannot open these.
  const owner = `runs:${stack.id}`;
  return {
    seal: (value) => seal(key, owner, Buffer.from(JSON.stringify(value))).toString("base64"),
    open<T>(sealed: string): T {
      const plain = unseal(key, owner, Buffer.from(sealed, "base64"));
      if (!plain) throw new PurlinError("DECRYPT_FAILED", "the stored settings of this stack's runs are damaged");
      return JSON.parse(plain.toString()) as T;
    },
  };
}
