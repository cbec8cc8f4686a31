// The file in which outcomes wait on the local disk: a line of JSON, and then the outcomes under AES-256-GCM.
// Its key is made for one update, and is encrypted with the stack's key before the first step. So the file can be
// written while the server that keeps the stack's key is down.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { PurlinError } from "../error.js";
import { isJsonObject } from "../json.js";
import { parseJsonBytes, toJsonBytes } from "../large-json.js";
import type { SecretsProvider } from "./deployment.js";
import type { Outcome } from "./outcomes.js";

const VERSION = 1;
const ALGORITHM = "aes-256-gcm";

export interface OutcomesKey {
  /** 32 bytes in base64. */
  readonly key: string;
  /** `key`, under the key that `secretsProvider` names. */
  readonly encryptedKey: string;
  readonly secretsProvider: SecretsProvider;
}

interface Header extends Omit<OutcomesKey, "key"> {
  readonly purlinOutcomes: number;
  readonly nonce: string;
  readonly tag: string;
}

/** Secrets in the outcomes are in plain, or under the key that `secretsProvider` names. */
export function encodeOutcomes(outcomes: readonly Outcome[], { key, ...named }: OutcomesKey): Buffer {
  const nonce = randomBytes(12);
  const cipher = createCipheriv(ALGORITHM, Buffer.from(key, "base64"), nonce);
  const body = [cipher.update(gzipSync(toJsonBytes(outcomes), { level: 1 })), cipher.final()];
  const tag = cipher.getAuthTag().toString("base64");
  const header: Header = { purlinOutcomes: VERSION, ...named, nonce: nonce.toString("base64"), tag };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), ...body]);
}

export async function decodeOutcomes(
  file: Buffer,
  decryptKey: (provider: SecretsProvider, encryptedKey: string) => Promise<string>,
): Promise<{ outcomes: Outcome[]; secretsProvider: SecretsProvider }> {
  const split = file.indexOf("\n");
  const header = unlessDamaged(() => parseJsonBytes(file.subarray(0, split)));
  if (!isJsonObject(header) || typeof header.purlinOutcomes !== "number") throw damaged();
  if (header.purlinOutcomes > VERSION) throw new PurlinError("STATE_TOO_NEW", "a newer Purlin wrote it");
  const { secretsProvider, encryptedKey, nonce, tag } = header as unknown as Header;
  const key = await decryptKey(secretsProvider, encryptedKey);
  return unlessDamaged(() => {
    const decipher = createDecipheriv(ALGORITHM, Buffer.from(key, "base64"), Buffer.from(nonce, "base64"));
    decipher.setAuthTag(Buffer.from(tag, "base64"));
    const packed = Buffer.concat([decipher.update(file.subarray(split + 1)), decipher.final()]);
    return { secretsProvider, outcomes: parseJsonBytes(gunzipSync(packed)) as unknown as Outcome[] };
  });
}

function unlessDamaged<T>(read: () => T): T {
  try {
    return read();
  } catch {
    throw damaged();
  }
}

function damaged(): PurlinError {
  return new PurlinError("STATE_UNREADABLE", "it is damaged");
}
