// The operations on a set of stacks, and `refactor`. One stack's deployment needs none, so they load on first use.
import type { refactor as Refactor, refactorAll as RefactorAll } from "./refactor/refactor.js";
import type {
  destroyAll as DestroyAll,
  detectDriftAll as DetectDriftAll,
  getStackGraph as GetStackGraph,
  previewAll as PreviewAll,
  refreshAll as RefreshAll,
  upAll as UpAll,
} from "./sets/operations.js";
import type { findReferrers as FindReferrers } from "./sets/references.js";

export type { Move, Refactoring, RefactorOptions } from "./refactor/refactor.js";
export type { StackGraph, UpAllOptions } from "./sets/operations.js";
export type { Selection, SetOptions, SetOutcome, SetRunOptions, StackResult } from "./sets/options.js";

const sets = (): Promise<typeof import("./sets/operations.js")> => import("./sets/operations.js");
const refactoring = (): Promise<typeof import("./refactor/refactor.js")> => import("./refactor/refactor.js");

export const destroyAll: typeof DestroyAll = async (...args) => (await sets()).destroyAll(...args);
export const detectDriftAll: typeof DetectDriftAll = async (...args) => (await sets()).detectDriftAll(...args);
export const getStackGraph: typeof GetStackGraph = async (...args) => (await sets()).getStackGraph(...args);
export const previewAll: typeof PreviewAll = async (...args) => (await sets()).previewAll(...args);
export const refreshAll: typeof RefreshAll = async (...args) => (await sets()).refreshAll(...args);
export const upAll: typeof UpAll = async (...args) => (await sets()).upAll(...args);
export const refactor: typeof Refactor = async (...args) => (await refactoring()).refactor(...args);
export const refactorAll: typeof RefactorAll = async (...args) => (await refactoring()).refactorAll(...args);
export const findReferrers: typeof FindReferrers = async (...args) =>
  (await import("./sets/references.js")).findReferrers(...args);
