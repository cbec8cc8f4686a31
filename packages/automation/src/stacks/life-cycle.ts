import { isPurlinError, PurlinError } from "@purlin/model";
import { StackFile } from "@purlin/workspace";
import { copyConfig } from "../config/write.js";
import { createKey, kindOf, kindOfKey, noteKey, openKey } from "../keys.js";
import type { OptionsOf } from "@purlin/spec";
import {
  describeStack,
  fullName,
  openStack,
  ownStackFile,
  parseStackName,
  selectedName,
  type Stack,
} from "../stack.js";
import { assertEncryptedIfRequired, assertEncryptsState, newDataKey, requiresEncryption } from "../state-key.js";
import { recordSavedOutcomes } from "../state/update.js";
import { findOutcomesFiles, removeOutcomesFiles } from "../state/saved-outcomes.js";
import type { Workspace } from "../workspace.js";
import { assertNotMigrated, findStackSharingConfig } from "./migrated.js";
import { describeProgram } from "./program.js";

/** Returns whether the stack exists. It also validates the name, before that becomes part of a path. */
export function stackExists(stack: Stack): Promise<boolean> {
  return describeStack(stack).then(
    () => true,
    (error: unknown) => {
      if (isPurlinError(error, "STACK_NOT_FOUND")) return false;
      throw error;
    },
  );
}

/** Creates a stack. If its file already names a key, that key is kept, since the file's secrets are under it. */
export async function createStack(
  workspace: Workspace,
  name: string,
  options: OptionsOf<"stack init"> = {},
): Promise<Stack> {
  const stack = await openStack(workspace, name);
  const exists = await stackExists(stack);
  const model = options.copyConfigFrom ? await openStack(workspace, options.copyConfigFrom) : undefined;
  if (model) await describeStack(model);
  const file = await ownStackFile(stack);
  const kind = options.secretsProvider ?? file?.secretsProviderUrl;
  let provider = file?.secretsProvider;
  if (provider && !exists && options.secretsProvider && kindOf(provider) !== kindOfKey(stack, kind)) {
    throw new PurlinError("SECRETS_PROVIDER_INVALID", `${file?.path} already has another key`, {
      hint: "Leave out --secrets-provider, and then run `purlin stack change-secrets-provider`.",
    });
  }
  const isEncrypted = !exists && (options.encryptState === true || requiresEncryption(stack));
  if (isEncrypted) assertEncryptsState(stack);
  if (!provider && !exists) provider = (await createKey(stack, kind)).provider;
  const dataKey = isEncrypted ? await newDataKey(stack, openKey(stack.workspace, provider)) : undefined;
  await stack.backend.client.createStack({
    name: stack.name,
    secretsProviderJson: JSON.stringify(provider),
    stateKeyJson: JSON.stringify(dataKey),
    program: await describeProgram(stack),
  });
  if (provider && file) noteKey(file, provider);
  await file?.save();
  if (model) await copyConfig(model, stack);
  return stack;
}

export async function openOrCreateStack(
  workspace: Workspace,
  name: string,
  options: OptionsOf<"stack init"> = {},
): Promise<Stack> {
  const stack = await openStack(workspace, name);
  if (await stackExists(stack)) return stack;
  return createStack(workspace, name, options).catch((error: unknown) => {
    if (isPurlinError(error, "STACK_EXISTS")) return stack;
    throw error;
  });
}

/** Selects a stack, or clears the selection if it is undefined. */
export async function selectStack(workspace: Workspace, stack: Stack | undefined): Promise<void> {
  if (stack) await describeStack(stack);
  await workspace.home.selectStack(
    workspace.requireProject(),
    await workspace.backendUrl(),
    stack && fullName(stack.name),
  );
}

async function isSelected({ workspace, backend, name }: Stack): Promise<boolean> {
  const selected = workspace.project && (await selectedName(workspace));
  return selected !== undefined && fullName(parseStackName(workspace, backend, selected)) === fullName(name);
}

export async function removeStack(
  stack: Stack,
  { force, removeBackups, preserveConfig }: OptionsOf<"stack rm"> = {},
): Promise<void> {
  if (!force) await recordSavedOutcomes(stack);
  // The tags go with the stack.
  const sharer = preserveConfig ? undefined : await findStackSharingConfig(stack);
  await stack.backend.client.removeStack({ name: stack.name, force, removeBackups });
  await removeOutcomesFiles(await findOutcomesFiles(stack));
  if (!preserveConfig) await removeConfigFile(stack, sharer);
  if (await isSelected(stack)) await selectStack(stack.workspace, undefined);
}

/**
 * Removes `Pulumi.<stack>.yaml`. A file that `configFile` names stays: it is the user's, and may serve several stacks.
 */
async function removeConfigFile(stack: Stack, sharer: string | undefined): Promise<void> {
  const { workspace, backend, name } = stack;
  const file = await ownStackFile({ ...stack, configFile: undefined });
  if (!file?.exists) return;
  // The file's name has no organization in it. Only a server has more than one.
  const { stacks } =
    backend.info.organizations.length > 1 ? await backend.client.listStacks({ project: name.project }) : { stacks: [] };
  const other = stacks.find(
    (each) => each.name?.stack === name.stack && each.name.organization !== name.organization,
  )?.name;
  if (other) workspace.notify(`${file.path} is kept, because the stack ${fullName(other)} uses it too`);
  else if (sharer) workspace.notify(`${file.path} is kept, because the stack ${sharer} may still use it`);
  else await file.remove();
}

export async function renameStack(stack: Stack, newName: string): Promise<Stack> {
  const { workspace, backend, name } = stack;
  const parsed = parseStackName(
    workspace,
    backend,
    newName.includes("/") ? newName : fullName({ ...name, stack: newName }),
  );
  const renamed = { ...stack, name: parsed };
  const file = await ownStackFile({ ...stack, configFile: undefined });
  const target = workspace.project && (await StackFile.load(workspace.project, parsed.stack));
  if (file?.exists && target?.exists && target.path !== file.path) {
    throw new PurlinError("STACK_EXISTS", `${target.path} is in the way`, {
      hint: "Remove that file, or choose another name.",
    });
  }
  await assertNotMigrated(stack);
  await assertEncryptedIfRequired(stack);
  await recordSavedOutcomes(stack);
  await backend.client.renameStack({ name, newName: parsed });
  if (target) await file?.moveTo(target);
  if (await isSelected(stack)) await selectStack(workspace, renamed);
  return renamed;
}
