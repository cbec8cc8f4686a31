import { isDeepStrictEqual } from "node:util";
import {
  isPurlinError,
  messageOf,
  parseJsonBytes,
  PurlinError,
  renameStackIn,
  type StoredDeployment,
  toJsonBytes,
} from "@purlin/model";
import { copyConfig } from "../config/write.js";
import { changeSecretsProvider } from "./rotate.js";
import { openKey } from "../keys.js";
import type { OptionsOf } from "@purlin/spec";
import {
  describeStack,
  fullName,
  openStack,
  ownStackFile,
  parseStackName,
  remoteConfigOf,
  selectedName,
  type Stack,
} from "../stack.js";
import { dataKeyOf, newDataKey } from "../state-key.js";
import { findOutcomesFiles } from "../state/saved-outcomes.js";
import { readStoredState, stageState, withUpdate } from "../state/update.js";
import type { Workspace } from "../workspace.js";
import { findCopy, markAsMigrated, tagsForCopy } from "./migrated.js";

export interface MigrateOptions extends OptionsOf<"stack migrate"> {
  /** Called before anything is written. It throws to cancel. */
  readonly confirm?: ((source: Stack, resourceCount: number) => Promise<void>) | undefined;
}

/**
 * Copies a stack's state and tags from the backend at `url` into the current one. The original stays, and gets a tag
 * with which Purlin refuses to deploy it.
 */
export async function migrateStack(
  workspace: Workspace,
  url: string,
  name: string | undefined,
  options: MigrateOptions = {},
): Promise<Stack> {
  const { target, force: allowInvalid, secretsProvider } = options;
  const from = await workspace.backend(url);
  const to = await workspace.backend();
  const text = name ?? (await selectedName(workspace, url)) ?? fullName((await openStack(workspace)).name);
  const source = { workspace, backend: from, name: parseStackName(workspace, from, text) };
  // Each backend has its own default organization.
  const isByDefault = source.name.organization === from.info.defaultOrganization || to.info.organizations.length === 0;
  const organization = isByDefault ? to.info.defaultOrganization : source.name.organization;
  const copy = await openStack(workspace, target ?? fullName({ ...source.name, organization }));
  const isRenamed = copy.name.project !== source.name.project || copy.name.stack !== source.name.stack;
  const { client } = copy.backend;
  const remote = await remoteConfigOf(source);
  if (remote !== undefined && !(await ownStackFile(source))?.exists) {
    throw new PurlinError("CONFIG_IS_REMOTE", `the stack's config is in ${remote}, so its copy would have none`, {
      hint: `Write that config into Pulumi.${source.name.stack}.yaml first.`,
    });
  }
  const isUnderServiceKey = await withOriginal(source, allowInvalid, async () => {
    const [original, { tags }] = await Promise.all([readStoredState(source, { allowInvalid }), describeStack(source)]);
    const state = isRenamed ? renameStackIn(original, copy.name) : original;
    const originalKey = await dataKeyOf(source);
    if (originalKey && !copy.backend.info.encryptsState) {
      throw new PurlinError(
        "BACKEND_UNSUPPORTED",
        `the state is encrypted, and ${to.info.url} would keep it in plaintext`,
        {
          hint: "To accept that, run `purlin stack decrypt` on the original first.",
        },
      );
    }
    const dataKey = originalKey && (await newDataKey(copy, openKey(workspace, originalKey.provider)));
    const earlier = await findCopy(source);
    if (earlier) workspace.notify(`this stack has been migrated before, to ${earlier}, which may be ahead of it`);
    await options.confirm?.(source, state.resources?.length ?? 0);
    await client.createStack({
      name: copy.name,
      secretsProviderJson: JSON.stringify(state.secrets_providers),
      stateKeyJson: JSON.stringify(dataKey),
    });
    await withUpdate(copy, { kind: "import", message: `Migrated from ${source.backend.info.url}` }, (update) =>
      stageState(update, state, allowInvalid),
    );
    await client.setTags({ name: copy.name, tags: tagsForCopy(source, tags) });
    const arrived = await readStoredState(copy, { allowInvalid });
    if (!isDeepStrictEqual(entriesOf(arrived), parseJsonBytes(toJsonBytes(entriesOf(state))))) {
      throw new PurlinError("MIGRATION_FAILED", `the copy in ${copy.backend.info.url} differs from the original`, {
        hint: "Keep using the original.",
      });
    }
    // The tag goes on naming an earlier copy, which may share the config file, unless this one shares it.
    if (earlier === undefined || !isRenamed) {
      await markAsMigrated(source, copy).catch((error: unknown) =>
        workspace.notify(`the original cannot be marked as migrated, so it still accepts updates: ${messageOf(error)}`),
      );
    }
    return original.secrets_providers?.type === "service";
  });
  if (isRenamed && (await ownStackFile(source))?.exists && (await ownStackFile(copy))) await copyConfig(source, copy);
  // A server deletes a stack's key with the stack, so the copy needs a key of its own.
  if (isUnderServiceKey || (secretsProvider && secretsProvider !== "default")) {
    // The original stack still needs the key that this file names.
    if (!isRenamed) await (await ownStackFile(copy))?.backUp();
    await changeSecretsProvider(copy, secretsProvider ?? "default");
  }
  return copy;
}

/** Runs `work` under the original's lock. With credentials that may only read it, nobody else may hold one. */
async function withOriginal<T>(source: Stack, allowInvalid: boolean | undefined, work: () => Promise<T>): Promise<T> {
  let hasLock = false;
  try {
    return await withUpdate(source, { allowInvalid }, () => ((hasLock = true), work()));
  } catch (error) {
    // Outcomes that are saved locally belong in the state before it is copied.
    if (hasLock || !isPurlinError(error, "STORE_DENIED") || (await findOutcomesFiles(source)).length > 0) throw error;
  }
  const [lock] = (await source.backend.client.listLocks(source.name)).locks;
  if (lock) throw new PurlinError("STACK_LOCKED", `the original is locked: ${lock.holder}`);
  return work();
}

function entriesOf({ resources = [], pending_operations: pending = [] }: StoredDeployment): object {
  return { resources, pending };
}
