import { pbkdf2, randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { messageOf, PurlinError } from "@purlin/model";
import { KEY_BYTES, encryptText, decryptText } from "./cipher.js";

/** A new passphrase should be asked for twice. `stack` is given where a command opens the keys of two stacks. */
export type PassphrasePrompt = (purpose: "new" | "unlock", stack?: string) => Promise<string>;

export type Environment = Readonly<Record<string, string>>;

const ROUNDS = 1_000_000;
/** Stored under the key beside the salt, so that a wrong passphrase shows at once. */
const CHECK_TEXT = "pulumi";

/** An empty passphrase is a passphrase. Undefined means that none is set. */
export async function passphraseFrom(env: Environment, cwd: string): Promise<string | undefined> {
  const { PULUMI_CONFIG_PASSPHRASE: passphrase, PULUMI_CONFIG_PASSPHRASE_FILE: file } = env;
  if (passphrase !== undefined || !file) return passphrase;
  try {
    return (await readFile(resolve(cwd, file), "utf8")).trim();
  } catch (error) {
    throw new PurlinError("PASSPHRASE_MISSING", `PULUMI_CONFIG_PASSPHRASE_FILE cannot be read: ${messageOf(error)}`, {
      hint: "Correct the path.",
    });
  }
}

export async function newPassphraseKey(passphrase: string): Promise<{ key: Buffer; salt: string }> {
  const salt = randomBytes(8);
  const key = await derive(passphrase, salt);
  return { key, salt: `v1:${salt.toString("base64")}:${encryptText(key, CHECK_TEXT)}` };
}

export async function unlockPassphraseKey(passphrase: string, state: string): Promise<Buffer> {
  const [, salt, check] = /^v1:([^:]+):(v1:[^:]+:[^:]+)$/.exec(state) ?? [];
  if (!salt || !check) {
    throw new PurlinError("SECRETS_PROVIDER_INVALID", "the stack's encryptionsalt is malformed", {
      hint: "Restore that line of the stack file from version control.",
    });
  }
  const key = await derive(passphrase, Buffer.from(salt, "base64"));
  if (decryptText(key, check) === CHECK_TEXT) return key;
  throw new PurlinError("PASSPHRASE_WRONG", "incorrect passphrase", {
    hint: "Check PULUMI_CONFIG_PASSPHRASE, which counts even when it is empty, and PULUMI_CONFIG_PASSPHRASE_FILE.",
  });
}

function derive(passphrase: string, salt: Buffer): Promise<Buffer> {
  return promisify(pbkdf2)(passphrase, salt, ROUNDS, KEY_BYTES, "sha256");
}
