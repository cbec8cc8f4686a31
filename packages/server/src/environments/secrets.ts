// Each environment has a key of its own, so a ciphertext that is copied into another one does not open.
import { decryptDefinition, encryptDefinition } from "@purlin/environments";
import { PurlinError } from "@purlin/model";
import type { EnvironmentRow } from "../database/tables.js";
import type { Instance } from "../instance.js";
import { seal, unseal } from "../keys/cipher.js";

export class EnvironmentKey {
  #key: Promise<Buffer> | undefined;

  constructor(
    readonly instance: Instance,
    readonly environment: EnvironmentRow,
  ) {}

  get name(): string {
    return `${this.environment.project}/${this.environment.name}`;
  }

  readonly decrypt = async (ciphertext: Buffer): Promise<string> => {
    const plaintext = unseal(await this.#unwrap(), this.environment.id, ciphertext);
    if (plaintext) return plaintext.toString();
    throw new PurlinError("DECRYPT_FAILED", `a secret in ${this.name} is damaged, or is another environment's`, {
      hint: "A ciphertext cannot be copied between environments. Set the secret again.",
    });
  };

  encryptAll(text: string): Promise<string> {
    return encryptDefinition({ name: this.name, text }, async (plaintext) =>
      seal(await this.#unwrap(), this.environment.id, Buffer.from(plaintext)),
    );
  }

  decryptAll(text: string): Promise<string> {
    return decryptDefinition({ name: this.name, text }, this.decrypt);
  }

  #unwrap(): Promise<Buffer> {
    return (this.#key ??= this.instance.masterKeys.unwrap(this.environment));
  }
}
