// Keys for tests, and the three conversions as `automation` runs them.
import { randomBytes } from "node:crypto";
import {
  decryptSecrets,
  encryptSecrets,
  isEncrypted,
  PurlinError,
  SIGNATURE_KEY,
  SIGNATURES,
  type StateKey,
} from "@purlin/model";
import { decompress } from "../../src/checkpoint/compression.js";
import { convertHistory } from "../../src/conversion/history.js";
import type { KeyService } from "../../src/encryption/key-service.js";
import { contentOf } from "../../src/encryption/objects.js";
import type { StackLocation } from "../../src/location.js";
import { withUpdate } from "../../src/stacks.js";

export const providerNamed = (name: string) => ({ type: "test", state: { name: `key-${name}` } });
export const keyNamed = (name: string): StateKey => ({
  provider: providerNamed(name),
  wrapped: `key-${name}:${randomBytes(32).toString("base64")}`,
});
export const secretUnder = (name: string) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, ciphertext: `key-${name}:"hush"` });

/** A ciphertext is its text after the name of its key. With `only`, no other key is at hand. */
export function keysAtHand(only?: string): KeyService {
  const service: KeyService = {
    encrypt: async ({ state }, texts) => texts.map((text) => `${state!.name}:${text}`),
    decrypt: async ({ state }, texts) =>
      texts.map((text) => {
        if (only !== undefined && state!.name !== `key-${only}`)
          throw new PurlinError("PASSPHRASE_WRONG", "incorrect passphrase");
        if (!text.startsWith(`${state!.name}:`)) throw new PurlinError("DECRYPT_FAILED", "it is under another key");
        return text.slice(text.indexOf(":") + 1);
      }),
    unwrap: async ({ provider, wrapped }) => Buffer.from((await service.decrypt(provider, [wrapped]))[0]!, "base64"),
  };
  return service;
}

export async function encrypt(stack: StackLocation) {
  await withUpdate(
    stack,
    { exists: true, kind: "import" },
    (update) => update.draft.key ?? update.stageKey(keyNamed("old")),
  );
  return withUpdate(stack, { exists: true }, (update) => convertHistory(update, false));
}

export async function decrypt(stack: StackLocation) {
  await withUpdate(stack, { exists: true, kind: "import" }, (update) => update.stageKey(undefined));
  return withUpdate(stack, { exists: true }, (update) => convertHistory(update, false));
}

export async function rotate(stack: StackLocation, name = "new") {
  const keys = stack.keyService!;
  await withUpdate(stack, { exists: true, kind: "import" }, async (update) => {
    const state = update.draft.deployment();
    const plain = await decryptSecrets(state, (texts) => keys.decrypt(state.secrets_providers!, texts));
    const provider = providerNamed(name);
    update.stage(
      await encryptSecrets({ ...plain, secrets_providers: provider }, (texts) => keys.encrypt(provider, texts)),
    );
    if (update.draft.key) update.stageKey(keyNamed(name));
  });
  return withUpdate(stack, { exists: true }, (update) => convertHistory(update, true));
}

/** The keys of the stack's objects that hold `text`: as they are stored, and with `decrypting` also inside. */
export async function objectsWith(stack: StackLocation, text: string, decrypting = false): Promise<string[]> {
  const { store, keys } = stack;
  const folders = [
    keys.checkpoint,
    keys.history,
    keys.backups,
    keys.journal,
    keys.finishedJournals,
    keys.late,
    keys.staged,
  ];
  const found: string[] = [];
  for (const { key } of (await Promise.all(folders.map((folder) => store.list(folder)))).flat()) {
    const object = (await store.get(key))!;
    // A closing batch that has to stay names the key of its time, and holds nothing under it.
    if (object.data.includes('{"kind":"close"')) continue;
    const content = decrypting && isEncrypted(object.data) ? await contentOf(stack, object, true) : object.data;
    if (object.data.includes(text) || (await decompress(content)).includes(text)) found.push(key);
  }
  return found;
}
