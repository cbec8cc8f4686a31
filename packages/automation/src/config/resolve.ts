import { relative } from "node:path";
import { PurlinError } from "@purlin/model";
import { placesOfConfig, resolveConfig, type StackFile } from "@purlin/workspace";
import type { StackEnvironment, StackSettings } from "../environments/for-stack.js";
import type { Stack } from "../stack.js";
import type { StoredConfig } from "./entries.js";

export interface ResolvedConfig {
  readonly values: StoredConfig;
  readonly environment: StackEnvironment | undefined;
}

/** Returns the stack's values over its environment's, over the project's. `strict` holds them to the project's types. */
export async function resolveStackConfig(
  stack: Stack,
  file: StackFile,
  { strict = false, ...settings }: StackSettings & { readonly strict?: boolean },
): Promise<ResolvedConfig> {
  let environment: StackEnvironment | undefined;
  if (file.environment !== undefined)
    environment = await (await import("../environments/for-stack.js")).openStackEnvironment(stack, file, settings);
  else if (settings.overrideEnvs?.length)
    throw new PurlinError("USAGE", "--override-env needs a stack with an environment");
  return { environment, values: resolveConfig(stack.workspace.requireProject(), file, strict, environment?.config) };
}

/** Returns the function that lists where a key is defined, from the place that wins down. */
export function sourcesIn(
  { workspace }: Stack,
  file: StackFile,
  { sources }: StackEnvironment,
): (key: string) => string[] {
  const { own, defaults } = placesOfConfig(workspace.requireProject(), file);
  const shown = (place: string | undefined): string[] => (place ? [relative(workspace.options.cwd, place)] : []);
  return (key) => [...shown(own.get(key)), ...(sources.get(key) ?? []), ...shown(defaults.get(key))];
}
