import { type ExactJson, mapValues, PurlinError } from "@purlin/model";
import { parseConfigKey, type StackFile, valueInside } from "@purlin/workspace";
import { stackKey } from "../keys.js";
import type { OptionsOf } from "@purlin/spec";
import { describeStack, loadStackFile, type Stack } from "../stack.js";
import { type Config, type ConfigEntry, maskedConfig, plainConfig, type StoredConfig } from "./entries.js";
import { resolveStackConfig, sourcesIn } from "./resolve.js";

/** Loads the stack's file. It fails if the stack does not exist, so that a typo does not start a new file. */
export async function openConfig(stack: Stack): Promise<StackFile> {
  await describeStack(stack);
  return loadStackFile(stack);
}

/** What a provider of the stack's environment gives is `[unknown]`, unless `open` or `showSecrets` is set. */
export async function listConfig(stack: Stack, options: OptionsOf<"config"> = {}): Promise<Config> {
  return describeConfig(stack, await openConfig(stack), options);
}

export async function describeConfig(
  stack: Stack,
  file: StackFile,
  { showSecrets, open = showSecrets }: OptionsOf<"config">,
): Promise<Config> {
  const resolved = await resolveStackConfig(stack, file, { mode: open ? "open" : "check", showSecrets });
  const { values, environment } = resolved;
  const config = showSecrets
    ? await plainConfig(values, () => stackKey(stack, file), environment?.secrets)
    : maskedConfig(values);
  if (!environment) return config;
  const sourcesOf = sourcesIn(stack, file, environment);
  return mapValues(config, (entry, key) => ({ ...entry, sources: sourcesOf(key) }));
}

export async function getConfig(
  stack: Stack,
  key: string,
  { path, open = true }: OptionsOf<"config get"> = {},
): Promise<ConfigEntry> {
  const file = await openConfig(stack);
  const { values, environment } = await resolveStackConfig(stack, file, {
    mode: open ? "open" : "check",
    showSecrets: true,
  });
  const wanted = new Map([["only", valueOf(stack, values, key, path)]]);
  const { only = {} } = await plainConfig(wanted, () => stackKey(stack, file), environment?.secrets);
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
