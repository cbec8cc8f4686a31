// State as it is exported to those who may not read all of it.
import {
  decryptSecrets,
  encryptSecrets,
  findStoredSecrets,
  isJsonObject,
  type JsonObject,
  mapResources,
  mapValues,
  maskLike,
  maskSecretIds,
  maskSecrets,
  type StoredDeployment,
  type StoredResource,
  withSecretId,
} from "@purlin/model";
import { allows, type EffectiveRole } from "../access/rights.js";
import type { StackRow } from "../database/tables.js";
import type { Instance } from "../instance.js";
import { seal, unseal } from "../keys/cipher.js";
import { isRoot, REDACTED } from "../redacted.js";

/** Masks secrets, encrypted or not, and secret IDs. */
export function maskState(deployment: StoredDeployment): StoredDeployment {
  return mapResources(maskSecrets(maskSecretIds(deployment)), (resource) => {
    const { inputs = {}, outputs = {} } = resource;
    // A provider may echo a secret input in plain, and the other way round.
    return { ...resource, inputs: maskLike(inputs, outputs), outputs: maskLike(outputs, inputs) };
  });
}

/** Events are stored with their secrets masked. They do not say which IDs are secret, so this masks them all. */
export function maskEvent(event: JsonObject): JsonObject {
  return mapValues(event, (payload) => {
    if (!isJsonObject(payload) || !isJsonObject(payload.metadata)) return payload;
    const { metadata } = payload;
    const sides = ["old", "new"].filter((side) => isJsonObject(metadata[side]));
    const { resources = [] } = maskState({
      resources: sides.map((side) => withSecretId(metadata[side] as unknown as StoredResource)),
    });
    const masked = Object.fromEntries(sides.map((side, index) => [side, resources[index] as unknown as JsonObject]));
    return { ...payload, metadata: { ...metadata, ...masked } };
  });
}

/** Returns what a role below `read` may see of a state. */
export async function redactState(
  instance: Instance,
  stack: StackRow,
  deployment: StoredDeployment,
  role: EffectiveRole,
): Promise<StoredDeployment> {
  const root = deployment.resources?.find(isRoot);
  const { manifest, secrets_providers: provider } = deployment;
  const shown: StoredDeployment = allows(role, "view")
    ? await withMasksInBase64(maskState(deployment))
    : {
        ...(manifest && { manifest }),
        ...(provider && { secrets_providers: provider }),
        resources: root ? [{ urn: root.urn, type: root.type, custom: false }] : [],
      };
  const outputs = allows(role, "outputs") && (await sealAsOutputs(instance, stack, root?.outputs ?? {}));
  return mapResources(shown, (resource) =>
    isRoot(resource) ? { ...resource, inputs: { [REDACTED]: true }, ...(outputs && { outputs }) } : resource,
  );
}

/** The owner under which secret outputs are sealed. The role `outputs` may decrypt nothing else. */
export function outputsOwner(stack: StackRow): string {
  return `${stack.id}/outputs`;
}

/** Pulumi then asks the server to decrypt a mask, and shows which role it lacks instead of an error about base64. */
async function withMasksInBase64(masked: StoredDeployment): Promise<StoredDeployment> {
  const plain = await decryptSecrets(masked, (masks) => Promise.resolve(masks));
  return encryptSecrets(plain, (masks) => Promise.resolve(masks.map((mask) => btoa(mask))));
}

/** Secrets that are under another key, such as a passphrase, stay as they are. */
async function sealAsOutputs({ masterKeys }: Instance, stack: StackRow, outputs: JsonObject): Promise<JsonObject> {
  const key = await masterKeys.unwrap(stack);
  const copy = structuredClone(outputs);
  for (const secret of findStoredSecrets(copy) as { ciphertext?: unknown }[]) {
    const { ciphertext } = secret;
    const plaintext = typeof ciphertext === "string" && unseal(key, stack.id, Buffer.from(ciphertext, "base64"));
    if (plaintext) secret.ciphertext = seal(key, outputsOwner(stack), plaintext).toString("base64");
  }
  return copy;
}
