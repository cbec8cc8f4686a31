// Plaintexts and ciphertexts travel in base64.
import { z } from "zod";
import { recordOnStack } from "../access/audit.js";
import { allows, demand } from "../access/rights.js";
import { alsoForRuns, LARGE, onStack, type Route, STACK, type StackCall } from "../http/route.js";
import { seal, unseal } from "../keys/cipher.js";
import { badRequest } from "../refusal.js";
import { parse } from "../shapes.js";
import { outputsOwner } from "../stacks/redaction.js";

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
  // A preview needs the stack's secrets, and a reference to the stack those among its outputs.
  const needed = path.endsWith("decrypt") ? "outputs" : "read";
  return alsoForRuns(onStack(needed)("POST", `${STACK}/${path}`, handle, LARGE));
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

async function decrypt({ instance, stack, caller, role }: StackCall, ciphertexts: readonly string[]): Promise<string[]> {
  if (ciphertexts.length === 0) return [];
  const key = await instance.masterKeys.unwrap(stack);
  const plaintexts = ciphertexts.map((text) => {
    const ciphertext = Buffer.from(text, "base64");
    const plaintext = (allows(role, "read") && unseal(key, stack.id, ciphertext)) || unseal(key, outputsOwner(stack), ciphertext);
    if (plaintext) return plaintext.toString("base64");
    demand(role, "read");
    throw badRequest("a secret cannot be decrypted: it is damaged, or under another stack's key", "DECRYPT_FAILED");
  });
  await recordOnStack(instance.database, caller, "secrets.decrypt", stack, { count: plaintexts.length });
  return plaintexts;
}
