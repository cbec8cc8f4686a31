import { createRequire } from "node:module";
import { join } from "node:path";

/** Loads a module as the SDK itself would, so that both share one copy. */
export type SdkLoader = <Exports>(specifier: string) => Exports;

export function sdkLoader(sdk: string): SdkLoader {
  return createRequire(join(sdk, "index.js")) as SdkLoader;
}
