// Watches what the SDK is waiting for. These patches are for safety, so they are tried on every version.
import { type SdkLoader, wrapFunction } from "./sdk-loader.js";

type RunInStack = (init: unknown) => Promise<unknown>;
type Apply = (this: unknown, ...args: unknown[]) => { readonly isSecret?: Promise<boolean> };

export interface SdkWork {
  /** Says what is still waiting, if anything is. */
  waiting(): string | undefined;
  /** Names the kinds of work that this version of the SDK does not let us see. */
  unwatched(): string[];
}

export function watchSdkWork(load: SdkLoader): SdkWork {
  let entry: "not seen" | "waiting" | "settled" = "not seen";
  wrapFunction<RunInStack>(
    () => load("./runtime/stack"),
    "runInPulumiStack",
    (run) => (init) => {
      entry = "waiting";
      return run(init).finally(() => (entry = "settled"));
    },
  );

  let openApplies = 0;
  const close = (): number => openApplies--;
  let seesApplies = wrapFunction<Apply>(
    () => load<{ Output: { prototype: object } }>("./output").Output.prototype,
    "apply",
    (apply) =>
      function (...args) {
        const result = apply.apply(this, args);
        if (result.isSecret instanceof Promise) {
          openApplies++;
          // An output has several promises. Handling this one leaves a failure unhandled in the others, as it must be.
          result.isSecret.then(close, close);
        } else seesApplies = false;
        return result;
      },
  );

  return {
    waiting() {
      if (entry === "waiting") return "its entry point or one of its exports";
      if (openApplies > 0) return "an `apply`";
      return countOpenRequests(load) ? "a resource or one of its inputs" : undefined;
    },
    unwatched: () => [
      ...(entry === "not seen" ? ["entry point"] : []),
      ...(seesApplies ? [] : ["`apply` calls"]),
      ...(countOpenRequests(load) === undefined ? ["inputs"] : []),
    ],
  };
}

/** Returns undefined if this SDK keeps no such list. */
function countOpenRequests(load: SdkLoader): number | undefined {
  try {
    return load<{ getStore(): { leakCandidates?: Set<unknown> } }>("./runtime/state").getStore().leakCandidates?.size;
  } catch {
    return undefined;
  }
}
