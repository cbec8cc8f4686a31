import { PurlinError } from "@purlin/model";
import { OLDEST_SDK } from "@purlin/plugin-kit";
import coerce from "semver/functions/coerce.js";
import lessThan from "semver/functions/lt.js";

/** An SDK that is built from its source may have no real version, and passes. */
export function assertSdkVersion(name: string, version: string, hint: string): void {
  const parsed = coerce(version);
  if (!parsed || parsed.version.endsWith(".0.0") || !lessThan(parsed, OLDEST_SDK)) return;
  throw new PurlinError("SDK_TOO_OLD", `the program has ${name} ${parsed.version}, and needs ${OLDEST_SDK} or later`, {
    hint,
  });
}
