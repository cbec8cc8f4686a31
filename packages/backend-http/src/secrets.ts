// The key that the server keeps for a stack. Values travel in base64, and a ciphertext is stored that way.
import { batchesBySize, getOwn, PurlinError } from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { CallOptions } from "./api.js";
import type { Refused } from "./failures.js";
import type { Server } from "./server.js";

const BATCH_SIZE = 1000;

export async function encrypt(
  server: Server,
  name: StackName,
  texts: readonly string[],
  options: CallOptions = {},
): Promise<string[]> {
  const call = <T>(path: string, body: object): Promise<T> =>
    server.onStack("POST", name, path, { ...options, body, isRepeatable: true });
  return inBatches(
    server,
    texts.map((text) => Buffer.from(text).toString("base64")),
    async (plaintexts) => (await call<{ ciphertexts?: string[] }>("/batch-encrypt", { plaintexts })).ciphertexts ?? [],
    async (plaintext) => (await call<{ ciphertext?: string }>("/encrypt", { plaintext })).ciphertext,
  );
}

export async function decrypt(
  server: Server,
  name: StackName,
  texts: readonly string[],
  options: CallOptions = {},
): Promise<string[]> {
  const onRefusal = ({ status }: Refused): PurlinError | undefined =>
    status === 400
      ? new PurlinError("DECRYPT_FAILED", "a secret cannot be decrypted: it is damaged, or under another stack's key", {
          hint: "A secret cannot be copied between stack files. Set it again with `purlin config set --secret`.",
        })
      : undefined;
  const call = <T>(path: string, body: object): Promise<T> =>
    server.onStack("POST", name, path, { ...options, body, isRepeatable: true, onRefusal });
  const encoded = await inBatches(
    server,
    texts,
    async (ciphertexts) => {
      const { plaintexts } = await call<{ plaintexts?: Record<string, string | null> }>("/batch-decrypt", {
        ciphertexts,
      });
      return ciphertexts.map((ciphertext) => getOwn(plaintexts, ciphertext));
    },
    async (ciphertext) => (await call<{ plaintext?: string | null }>("/decrypt", { ciphertext })).plaintext,
  );
  return encoded.map((text) => Buffer.from(text, "base64").toString());
}

/** Go writes null for no bytes. */
type Converted = string | null | undefined;

async function inBatches(
  server: Server,
  texts: readonly string[],
  many: (batch: readonly string[]) => Promise<Converted[]>,
  one: (text: string) => Promise<Converted>,
): Promise<string[]> {
  const results: Converted[] = [];
  if (server.capabilities.has("batch-encrypt")) {
    const room = server.maxRequestBytes - '{"ciphertexts":[]}'.length;
    for (const batch of batchesBySize(texts, ({ length }) => length + 3, room, BATCH_SIZE))
      results.push(...(await many(batch)));
  } else {
    for (const text of texts) results.push(await one(text));
  }
  if (results.length !== texts.length || results.includes(undefined))
    throw new PurlinError("STORE_FAILED", `${server.url} has left secrets out of its answer`);
  return results.map((text) => text ?? "");
}
