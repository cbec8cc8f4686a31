import { type ExactJson, PurlinError } from "@purlin/model";
import { parseConfigKey, resolveConfig, type StackFile, valueInside } from "@purlin/workspace";
import { stackKey } from "../keys.js";
import type { OptionsOf } from "@purlin/spec";
import { describeStack, loadStackFile, type Stack } from "../stack.js";
import { type Config, type ConfigEntry, maskedConfig, plainConfig, type StoredConfig } from "./entries.js";

/** Loads the stack's file. It fails if the stack does not exist, so that a typo does not start a new file. */
export async function openConfig(stack: Stack): Promise<StackFile> {
  await describeStack(stack);
  return loadStackFile(stack);
}

export async function listConfig(stack: Stack, { showSecrets }: OptionsOf<"config"> = {}): Promise<Config> {
  const file = await openConfig(stack);
  const config = resolveConfig(stack.workspace.requireProject(), file, false);
  return showSecrets ? plainConfig(config, () => stackKey(stack, file)) : maskedConfig(config);
}

export async function getConfig(
  stack: Stack,
  key: string,
  { path }: OptionsOf<"config get"> = {},
): Promise<ConfigEntry> {
  const file = await openConfig(stack);
  const value = valueOf(stack, resolveConfig(stack.workspace.requireProject(), file, false), key, path);
  const { only = {} } = await plainConfig(new Map([["only", value]]), () => stackKey(stack, file));
  return only;
}

export function valueOf({ name }: Stack, config: StoredConfig, text: string, isPath: boolean | undefined): ExactJson {
  const { key, path } = parseConfigKey(text, name.project, isPath);
  const value = valueInside(config.get(key), path);
  if (value !== undefined) return value;
  throw new PurlinError("CONFIG_KEY_NOT_FOUND", `configuration key '${text}' not found for stack '${name.stack}'`, {
    hint: "`purlin config` lists the keys.",
  });
}
