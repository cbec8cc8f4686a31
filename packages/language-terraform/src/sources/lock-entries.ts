import { PurlinError } from "@purlin/model";
import { type Environment, isEnabled } from "@purlin/plugin-kit";
import { type LockedPlugin, TERRAFORM_LOCK_KIND } from "@purlin/workspace";
import type { Description } from "../providers/types.js";

/** Returns the lock file's entries for a configuration's remote modules and its providers. */
export function lockEntriesOf(
  modules: readonly LockedPlugin[],
  providers: ReadonlyMap<string, Description>,
): LockedPlugin[] {
  const releases = [...providers.values()].flatMap(({ package: { parameter } }): LockedPlugin[] => {
    const { source, version, checksums } = JSON.parse(
      Buffer.from(parameter, "base64").toString(),
    ) as Partial<LockedPlugin>;
    return source && version && checksums
      ? [{ kind: TERRAFORM_LOCK_KIND, name: source, version, source: "", checksums }]
      : [];
  });
  return [...new Map([...modules, ...releases].map((entry) => [`${entry.name} ${entry.version}`, entry])).values()];
}

export function isFrozen(env: Environment): boolean {
  return isEnabled(env, "PURLIN_FROZEN_LOCK");
}

/** With `--frozen`, refuses a module or a provider that the lock file does not have. */
export function assertLocked(
  needed: readonly Pick<LockedPlugin, "name" | "version">[],
  locked: readonly LockedPlugin[],
  env: Environment,
): void {
  const missing = needed.find(
    ({ name, version }) => !locked.some((entry) => entry.name === name && entry.version === version),
  );
  if (missing && isFrozen(env))
    throw new PurlinError(
      "PLUGIN_NOT_LOCKED",
      `the lock file does not have ${`${missing.name} ${missing.version}`.trim()}, and --frozen allows no other`,
    );
}
