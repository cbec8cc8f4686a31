// Plaintexts and ciphertexts travel in base64.
import { z } from "zod";
import { recordOnStack } from "../access/audit.js";
import { LARGE, onStack, type Route, STACK, type StackCall } from "../http/route.js";
import { seal, unseal } from "../keys/cipher.js";
import { badRequest } from "../refusal.js";
import { parse } from "../shapes.js";

const MAX_SECRETS = 200_000;
/** Go writes null for no bytes. */
const bytes = z
  .string()
  .regex(/^[A-Za-z\d+/]*={0,2}$/, "expected base64")
  .nullable()
  .transform((text) => text ?? "");
const many = z
  .array(bytes)
  .max(MAX_SECRETS)
  .nullable()
  .transform((texts) => texts ?? []);

function secretRoute(path: string, handle: (call: StackCall, body: unknown) => Promise<object>): Route {
  // A preview needs the stack's secrets, and so does a reference to the stack.
  return onStack("read")("POST", `${STACK}/${path}`, handle, LARGE);
}

export const SECRET_ROUTES: readonly Route[] = [
  secretRoute("encrypt", async (call, body) => {
    const [ciphertext] = await encrypt(call, [parse(z.object({ plaintext: bytes }), body).plaintext]);
    return { ciphertext };
  }),
  secretRoute("batch-encrypt", async (call, body) => ({
    ciphertexts: await encrypt(call, parse(z.object({ plaintexts: many }), body).plaintexts),
  })),
  secretRoute("decrypt", async (call, body) => {
    const [plaintext] = await decrypt(call, [parse(z.object({ ciphertext: bytes }), body).ciphertext]);
    return { plaintext };
  }),
  // Older releases of Pulumi use the second name.
  ...["batch-decrypt", "bulk-decrypt"].map((path) =>
    secretRoute(path, async (call, body) => {
      const { ciphertexts } = parse(z.object({ ciphertexts: many }), body);
      const plaintexts = await decrypt(call, ciphertexts);
      return { plaintexts: Object.fromEntries(ciphertexts.map((text, index) => [text, plaintexts[index]])) };
    }),
  ),
];

async function encrypt({ instance, stack }: StackCall, plaintexts: readonly string[]): Promise<string[]> {
  const key = await instance.masterKeys.unwrap(stack);
  return plaintexts.map((text) => seal(key, stack.id, Buffer.from(text, "base64")).toString("base64"));
}

async function decrypt({ instance, stack, caller }: StackCall, ciphertexts: readonly string[]): Promise<string[]> {
  if (ciphertexts.length === 0) return [];
  const key = await instance.masterKeys.unwrap(stack);
  const plaintexts = ciphertexts.map((text) => {
    const plaintext = unseal(key, stack.id, Buffer.from(text, "base64"));
    if (plaintext) return plaintext.toString("base64");
    throw badRequest("a secret cannot be decrypted: it is damaged, or under another stack's key", "DECRYPT_FAILED");
  });
  await recordOnStack(instance.database, caller, "secrets.decrypt", stack, { count: plaintexts.length });
  return plaintexts;
}
