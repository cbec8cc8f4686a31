// The settings that a stack keeps for its runs.
import { recordOnStack } from "../access/audit.js";
import { withRequester } from "../access/requesters.js";
import { allows, type EffectiveRole } from "../access/rights.js";
import type { Caller } from "../access/tokens.js";
import type { Queries } from "../database/database.js";
import type { StackRow } from "../database/tables.js";
import { Refusal } from "../refusal.js";
import type { Locked } from "../stacks/locking.js";
import { poolForRuns } from "./pools.js";
import { changeQueue, queueOf } from "./rows.js";
import type { Sealer } from "./sealing.js";
import type { Patch } from "./setting-shapes.js";
import { type Change, differences, mergeSettings, type Settings, withSecretsKept } from "./settings.js";

export interface Editor {
  readonly caller: Caller;
  readonly role: EffectiveRole;
}

export async function storedSettings(queries: Queries, stack: StackRow, sealer: Sealer): Promise<Settings | undefined> {
  const { sealed_settings: sealed } = await queueOf(queries, stack);
  return sealed === null ? undefined : sealer.open<Settings>(sealed);
}

export async function settingsAuthors(queries: Queries, stack: StackRow): Promise<readonly string[]> {
  return JSON.parse((await queueOf(queries, stack)).settings_authors) as string[];
}

/** Otherwise a requester could add a command, or another source, that runs before anybody has approved. */
async function demandEditor(locked: Locked, { role }: Editor): Promise<void> {
  if ((await queueOf(locked, locked.stack)).approver_role && !allows(role, "admin"))
    throw new Refusal(403, "Forbidden: this stack requires approval, so only its administrators change its settings");
}

export async function saveSettings(
  locked: Locked,
  sealer: Sealer,
  editor: Editor,
  patch: Patch,
  how: Change,
): Promise<Settings> {
  const { stack } = locked;
  await demandEditor(locked, editor);
  const before = (await storedSettings(locked, stack, sealer)) ?? {};
  let settings = mergeSettings(how === "merge" ? before : {}, withSecretsKept(patch, before, how));
  if (patch.agentPoolID) {
    const choice = { given: settings.agentPoolID, stored: before.agentPoolID };
    settings = { ...settings, agentPoolID: (await poolForRuns(locked, editor.caller, stack.organization, choice)).id };
  }
  const changed = differences(before, settings);
  // A replacement keeps the earlier authors too: it may send back what a client has read, and secrets that it never saw.
  const earlier = await settingsAuthors(locked, stack);
  const authors = changed.length > 0 ? withRequester(earlier, editor.caller) : earlier;
  await changeQueue(locked, { sealed_settings: sealer.seal(settings), settings_authors: JSON.stringify(authors) });
  await recordOnStack(locked, editor.caller, "run-settings.change", stack, { changed });
  return settings;
}

export async function removeSettings(locked: Locked, editor: Editor): Promise<void> {
  await demandEditor(locked, editor);
  await changeQueue(locked, { sealed_settings: null, settings_authors: "[]" });
  await recordOnStack(locked, editor.caller, "run-settings.remove", locked.stack);
}
