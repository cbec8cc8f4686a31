import type { SecretsProvider, StateKey } from "@purlin/model";
import type { UnconvertedObject } from "@purlin/protocol/purlin/v1/backend";
import type { Stack } from "../stack.js";

/** What became of a stack's history and backups. */
export interface HistoryConversion {
  /** The number of objects that were written again. */
  readonly converted: number;
  /** Those that are damaged, or under a key that is not at hand. Each has its path in the store, and the reason. */
  readonly unconverted: readonly { readonly key: string; readonly reason: string }[];
}

/** The keys that an update has left the state under. Without `provider`, the secrets in history stay as they are. */
export interface TargetKeys {
  readonly dataKey: StateKey | undefined;
  readonly provider?: SecretsProvider | undefined;
}

/** The lock was this command's a moment ago, so whoever has it now is worth waiting for. */
const LEAST_WAIT_SECONDS = 60;
const MOST_NAMED = 5;

/** Brings history and backups under the stack's present key, and warns of what it cannot. */
export async function convertHistory(
  { workspace, backend, name }: Stack,
  { dataKey, provider }: TargetKeys,
  waitSeconds = 0,
): Promise<HistoryConversion> {
  const waitForLockSeconds = Math.max(waitSeconds, LEAST_WAIT_SECONDS);
  const { converted, unconverted } = await backend.client.convertHistory({
    name,
    stateKeyJson: JSON.stringify(dataKey),
    secretsProviderJson: JSON.stringify(provider),
    waitForLockSeconds,
  });
  if (unconverted.length > 0) workspace.notify(describe(unconverted));
  return { converted, unconverted };
}

function describe(objects: readonly UnconvertedObject[]): string {
  const list = objects.slice(0, MOST_NAMED).map(({ key, reason }) => `\n  - ${key}: ${reason}`);
  const more = objects.length > MOST_NAMED ? `\n  and ${objects.length - MOST_NAMED} more` : "";
  return `these parts of the history stay under the key that they had:${list.join("")}${more}\nRun the command again with that key at hand, or delete them. \`purlin stack prune\` deletes the older history`;
}
