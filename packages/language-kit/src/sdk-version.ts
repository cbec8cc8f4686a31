import { PurlinError } from "@purlin/model";
import { isEnabled, OLDEST_SDK } from "@purlin/plugin-kit";
import coerce from "semver/functions/coerce.js";
import lessThan from "semver/functions/lt.js";
import parse from "semver/functions/parse.js";
import type { Job } from "./language.js";

/** What is built from its source may have no real version, and counts as the newest. */
export function isAtLeast(version: string, oldest: string): boolean {
  const parsed = coerce(version);
  return !parsed || parsed.version === "0.0.0" || !lessThan(parsed, oldest);
}

/** An SDK that is built from its source may have no real version, and passes. */
export function assertSdkVersion(name: string, version: string, hint: string, oldest: string = OLDEST_SDK): void {
  const parsed = coerce(version);
  if (!parsed || parsed.version.endsWith(".0.0") || !lessThan(parsed, oldest)) return;
  throw new PurlinError("SDK_TOO_OLD", `the program has ${name} ${parsed.version}, and needs ${oldest} or later`, {
    hint,
  });
}

/** Whether a host may patch this SDK for speed: only a release within the tested range, unless the user has said no. */
export function allowsSpeedPatches({ env }: Pick<Job, "env">, version: string, newestTested: string): boolean {
  const release = parse(version);
  if (!release || release.prerelease.length > 0 || isEnabled(env, "PURLIN_DISABLE_SDK_SPEEDUPS")) return false;
  return !lessThan(release, OLDEST_SDK) && !lessThan(newestTested, release);
}
