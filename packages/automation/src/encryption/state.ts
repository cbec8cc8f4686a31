// Encrypting and decrypting a stack's whole state. One write converts the checkpoint, and history follows.
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { decryptObject, PurlinError, type StoredDeployment } from "@purlin/model";
import type { SecretsManager } from "@purlin/secrets";
import type { OptionsOf } from "@purlin/spec";
import { createKey, openKey, stackKey, stateKeyOf } from "../keys.js";
import { loadStackFile, ownStackFile, type Stack } from "../stack.js";
import { assertEncryptsState, assertKeyFits, newDataKey, requiresEncryption, unwrapDataKey } from "../state-key.js";
import { parseExport } from "../state/read.js";
import { stageDataKey, withUpdate } from "../state/update.js";
import type { Workspace } from "../workspace.js";
import { convertHistory, type HistoryConversion } from "../state/convert-history.js";

/** Encrypts the stack's state, history and backups under its secrets provider. Calling it again finishes the work. */
export async function encryptStack(
  stack: Stack,
  { waitForLockSeconds }: OptionsOf<"stack encrypt"> = {},
): Promise<HistoryConversion> {
  assertEncryptsState(stack);
  const request = { kind: "import", message: "Encrypted the state", waitForLockSeconds, changesKey: true };
  const dataKey = await withUpdate(stack, request, async (update) => {
    if (update.dataKey) {
      await assertKeyFits(stack, update.dataKey);
      return update.dataKey;
    }
    const key = await newDataKey(stack, await keyToEncryptUnder(stack));
    await stageDataKey(update, key);
    return key;
  });
  return convertHistory(stack, { dataKey }, waitForLockSeconds);
}

/** Writes the stack's state, history and backups in Pulumi's format again. Secrets stay encrypted. */
export async function decryptStack(
  stack: Stack,
  { waitForLockSeconds }: OptionsOf<"stack decrypt"> = {},
): Promise<HistoryConversion> {
  assertEncryptsState(stack);
  if (requiresEncryption(stack)) {
    throw new PurlinError("ENCRYPTION_REQUIRED", `${stack.workspace.project?.file.path} has requireEncryptedState`, {
      hint: "Remove that setting first.",
    });
  }
  const request = { kind: "import", message: "Decrypted the state", waitForLockSeconds, changesKey: true };
  await withUpdate(stack, request, async (update) => {
    if (update.dataKey) await stageDataKey(update, undefined);
  });
  return convertHistory(stack, { dataKey: undefined }, waitForLockSeconds);
}

/** Reads an encrypted checkpoint or backup, as `parseExport` reads one in plaintext. `location` names it in errors. */
export async function parseEncryptedCheckpoint(
  workspace: Workspace,
  data: Buffer,
  location: string,
): Promise<StoredDeployment> {
  const content = await decryptObject(data, location, undefined, (key) => unwrapDataKey(workspace, key));
  const isGzip = content.subarray(0, 2).toString("hex") === "1f8b";
  return parseExport(isGzip ? await promisify(gunzip)(content) : content, location);
}

async function keyToEncryptUnder(stack: Stack): Promise<SecretsManager> {
  const stored = await stateKeyOf(stack);
  const file = ownStackFile(stack) && (await loadStackFile(stack));
  const key = file ? await stackKey(stack, file) : stored ? openKey(stack.workspace, stored) : await createKey(stack);
  // A server's key is deleted with its stack there, and would take this state along.
  if (key.provider.type === "service") {
    throw new PurlinError("SECRETS_PROVIDER_INVALID", "the stack's key is kept by a server", {
      hint: "Run `purlin stack change-secrets-provider` first.",
    });
  }
  await key.unlock();
  await file?.save();
  return key;
}
