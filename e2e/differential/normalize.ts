// Removes what differs by chance, or only because an older Pulumi did not record it yet.
import {
  isJsonObject,
  isProviderType,
  isStoredSecret,
  type JsonObject,
  mapValues,
  type StoredDeployment,
} from "@purlin/model";
import { PEER_MINOR } from "../support/peer.js";
import { type Call, isMutation } from "../support/sandbox.js";

const IS_OLD = PEER_MINOR < 260;
const BY_CHANCE = ["created", "modified", "sourcePosition", "stackTrace"];
const NOT_IN_OLD_RELEASES = ["ignoreChanges", "replaceOnChanges", "__internal", "pluginDownloadURL"];

/** A call has a secret under `value`. Pulumi stores a secret inside another unencrypted, yet under `ciphertext`. */
function contentOf(secret: JsonObject): unknown {
  return "value" in secret ? secret.value : JSON.parse((secret.plaintext ?? secret.ciphertext) as string);
}

function prune(value: unknown, key = ""): unknown {
  if (isStoredSecret(value)) return { secret: prune(contentOf(value)) };
  if (BY_CHANCE.includes(key) || (IS_OLD && NOT_IN_OLD_RELEASES.includes(key))) return undefined;
  // Purlin notes there that an ID repeats a secret: see docs/compatibility.md.
  if (key === "additionalSecretOutputs" && Array.isArray(value)) return prune(value.filter((name) => name !== "id"));
  const pruned = Array.isArray(value)
    ? value.map((item) => prune(item))
    : isJsonObject(value)
      ? mapValues(value, prune)
      : value;
  if (Array.isArray(pruned) && pruned.every((item) => String(item).startsWith("urn:"))) pruned.sort();
  return pruned === null || (typeof pruned === "object" && Object.keys(pruned).length === 0) ? undefined : pruned;
}

/** The secrets of the state must be decrypted, so that their values are compared. */
export function normalizeState({ resources = [], pending_operations: pending = [] }: StoredDeployment): unknown {
  let json = JSON.stringify({
    resources: resources.map((resource) => (IS_OLD && !resource.custom ? { ...resource, inputs: {} } : resource)),
    pending,
  });
  for (const { id, type, delete: replaced } of resources)
    if (isProviderType(type)) json = json.replaceAll(id!, replaced ? "old" : "current");
  const state = JSON.parse(json);
  return {
    pending: prune(state.pending),
    ...Object.fromEntries(state.resources.map((resource) => [`${resource.urn} ${resource.id}`, prune(resource)])),
  };
}

/** By resource, since independent ones run in any order. Older releases ask other questions, so there only effects count. */
export function normalizeCalls(calls: Call[], mutationsOnly: boolean): unknown {
  const byName: Record<string, unknown[]> = {};
  for (const call of calls) {
    const isQuestion = ["Check", "Diff", "Read"].includes(call.method) || call.preview;
    if (isMutation(call) || !isQuestion || !(mutationsOnly || (IS_OLD && call.method !== "Read")))
      (byName[call.name] ??= []).push(prune(call));
  }
  return byName;
}
