import { NO_OPINION } from "../decide/diff.js";
import type { Lifecycle } from "./provider.js";

/** A component has no object. It keeps its old outputs until the program registers new ones. */
export const componentLifecycle: Lifecycle = {
  check: ({ news }) => Promise.resolve({ inputs: news, failures: [] }),
  diff: () => Promise.resolve(NO_OPINION),
  create: () => Promise.resolve({ id: "", outputs: {} }),
  update: (old) => Promise.resolve({ id: "", outputs: old.outputs ?? {} }),
};
