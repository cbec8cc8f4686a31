export { type ConfigEntry, getConfig, listConfig, removeConfig, setConfig, type SetConfigOptions } from "./config.js";
export {
  type DeployOptions,
  type DeployOutcome,
  destroy,
  importResources,
  type ImportSpec,
  preview,
  refresh,
  up,
} from "./deploy/operations.js";
export { detectDrift, type Drift } from "./drift.js";
export {
  listHistory,
  pruneHistory,
  replayUpdate,
  type ReplayStep,
  restoreVersion,
  diffVersions,
  type UpdateSummary,
} from "./history.js";
export { cancel, logIn, logOut, upgradeLayout } from "./backend-admin.js";
export { changeSecretsProvider } from "./secrets-provider.js";
export {
  createStack,
  describeStack,
  listStacks,
  migrateStack,
  openStack,
  removeStack,
  renameStack,
  selectStack,
  type Stack,
  type StackSummary,
} from "./stacks.js";
export { type EditOptions, editState } from "./state/edit.js";
export { diffValues, type StateChange, type ValueChange } from "./state/diff.js";
export { moveResources } from "./state/move.js";
export { listPendingCreates, settlePendingCreates } from "./state/pending.js";
export { exportState, getOutputs, getResource, importState, parseExport } from "./state/read.js";
export { repairState } from "./state/repair.js";
export { deleteResources, renameResource, setFlag } from "./state/surgery.js";
export { Workspace, type WorkspaceOptions } from "./workspace.js";
