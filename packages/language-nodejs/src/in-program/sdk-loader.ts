import { createRequire } from "node:module";
import { join } from "node:path";

/** Loads a module as the SDK itself would, so that both share one copy. */
export interface SdkLoader extends Pick<NodeJS.Require, "resolve" | "cache"> {
  <Exports>(specifier: string): Exports;
}

export function sdkLoader(sdk: string): SdkLoader {
  return createRequire(join(sdk, "index.js"));
}

/** Replaces a function of the SDK with a wrapper of it. Returns false if this SDK lacks it or does not let it change. */
export function wrapFunction<Original>(
  findOwner: () => object,
  name: string,
  wrap: (original: Original) => Original,
): boolean {
  try {
    const owner = findOwner();
    const original: unknown = Reflect.get(owner, name);
    return typeof original === "function" && Reflect.set(owner, name, wrap(original as Original));
  } catch {
    return false;
  }
}
