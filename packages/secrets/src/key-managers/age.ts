// Wraps a stack's key as an age file for several recipients. The identity of any one of them unwraps it.
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { errnoOf, PurlinError } from "@purlin/model";
import { Decrypter, Encrypter } from "age-encryption";
import { KEY_BYTES } from "../cipher.js";
import type { Environment } from "../passphrase.js";
import { invalidRecipient, recipientsOf } from "./age-url.js";

export async function wrapForRecipients(url: string, key: Uint8Array): Promise<Uint8Array> {
  const encrypter = new Encrypter();
  for (const recipient of recipientsOf(url)) {
    try {
      encrypter.addRecipient(recipient);
    } catch {
      throw invalidRecipient(recipient);
    }
  }
  return encrypter.encrypt(key);
}

export async function unwrapWithIdentity(
  url: string,
  wrapped: Uint8Array,
  env: Environment,
  cwd: string,
): Promise<Uint8Array> {
  const recipients = recipientsOf(url).join(", ");
  const decrypter = new Decrypter();
  let count = 0;
  for (const [source, text] of await identitySources(env, cwd)) {
    for (const [index, line] of text.split("\n").entries()) {
      const identity = line.trim();
      if (identity === "" || identity.startsWith("#")) continue;
      try {
        decrypter.addIdentity(identity);
        count++;
      } catch {
        // The library's message may quote the line.
        throw new PurlinError("AGE_KEY_WRONG", `line ${index + 1} of ${source} is not an identity of age`, {
          hint: "Give what `age-keygen` wrote. SSH keys, plugins and files under a passphrase are not supported.",
        });
      }
    }
  }
  if (count === 0)
    throw new PurlinError("AGE_KEY_MISSING", `the key needs the age identity of one of ${recipients}, and none is set`);
  const key = await decrypter.decrypt(wrapped).catch((error: unknown) => {
    if (error instanceof Error && error.message.includes("no identity matched"))
      throw new PurlinError("AGE_KEY_WRONG", `the age identity is not that of any of ${recipients}`);
  });
  if (key?.length === KEY_BYTES) return key;
  throw new PurlinError("SECRETS_PROVIDER_INVALID", "the key that is wrapped for age is damaged", {
    hint: "Restore `encryptedkey` in the file from version control.",
  });
}

async function identitySources(env: Environment, cwd: string): Promise<[name: string, text: string][]> {
  const { PURLIN_AGE_KEY: text = "", PURLIN_AGE_KEY_FILE: file } = env;
  if (!file) return [["PURLIN_AGE_KEY", text]];
  const bytes = await readFile(resolve(cwd, file)).catch((error: unknown) => {
    // The system's message has the path, which may be an identity in the wrong variable.
    throw new PurlinError("AGE_KEY_MISSING", `the file in PURLIN_AGE_KEY_FILE cannot be read: ${errnoOf(error)}`, {
      hint: "Correct the path. An identity itself goes into PURLIN_AGE_KEY.",
    });
  });
  // Windows PowerShell writes UTF-16 for `age-keygen > FILE`.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8";
  return [
    ["PURLIN_AGE_KEY", text],
    ["PURLIN_AGE_KEY_FILE", bytes.toString(encoding)],
  ];
}
