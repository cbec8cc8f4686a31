export { type EngineEvent, type ErrorCode, isPurlinError, PurlinError, type StoredDeployment } from "@purlin/model";
export type {
  AddedPackage,
  Ask,
  ImportedCode,
  ImportSpec,
  PackageInfo,
  PluginName,
  PluginSummary,
  Question,
  ToolOptions,
} from "@purlin/package-tools";
export type { OptionsOf } from "@purlin/spec";
export { type About, about } from "./about.js";
export * from "./backend-admin.js";
export type { Config, ConfigEntry } from "./config/entries.js";
export { getConfig, listConfig } from "./config/read.js";
export {
  type ConfigValues,
  copyConfig,
  refreshConfig,
  removeConfig,
  setAllConfig,
  setConfig,
  splitAssignment,
} from "./config/write.js";
export { analyze, analyzeExport, type AnalyzeOptions } from "./deploy/analyze.js";
export { destroy, importResources, preview, refresh, up } from "./deploy/operations.js";
export type {
  DeployOutcome,
  DestroyOptions,
  ImportOptions,
  Interruption,
  Phase,
  PreviewOptions,
  RefreshOptions,
  RunOptions,
  UpOptions,
} from "./deploy/options.js";
export type { Running } from "./deploy/running.js";
export { watch, type WatchOptions } from "./deploy/watch.js";
export { doctor, type Finding } from "./doctor.js";
export { detectDrift, type Drift } from "./drift.js";
export type { HistoryConversion } from "./state/convert-history.js";
export { encryptPlan } from "./encryption/plan.js";
export {
  addRecipients,
  getRecoveryKey,
  listRecipients,
  removeRecipients,
  removeRecoveryKey,
  setRecoveryKey,
} from "./encryption/recipients.js";
export { changeSecretsProvider, type RotationOptions } from "./stacks/rotate.js";
export { decryptStack, encryptStack, parseEncryptedCheckpoint } from "./encryption/state.js";
export * from "./environment-operations.js";
export {
  diffVersions,
  listHistory,
  pruneHistory,
  type ReplayStep,
  replayUpdate,
  restoreVersion,
  type UpdateSummary,
} from "./history.js";
export { codeForImports } from "./imported-code.js";
export type { InlineProgram } from "./inline/sdk.js";
export { createPackage, createPolicyPack, createProject, type Created } from "./new-project.js";
export * from "./package-tools.js";
export * from "./policies/groups.js";
export * from "./policies/packs.js";
export * from "./policies/required.js";
export * from "./set-operations.js";
export { fullName, openStack, type Stack } from "./stack.js";
export { drawGraph } from "./stacks/graph.js";
export { inspectStack, type StackOverview } from "./stacks/inspect.js";
export {
  createStack,
  openOrCreateStack,
  removeStack,
  renameStack,
  selectStack,
  stackExists,
} from "./stacks/life-cycle.js";
export { listProjects, listStacks, type ProjectSummary, type StackSummary } from "./stacks/list.js";
export { migrateStack } from "./stacks/migrate.js";
export { getTags, setTags } from "./stacks/tags.js";
export { diffValues, type StateChange, type ValueChange } from "./state/diff.js";
export { type EditOptions, editState } from "./state/edit.js";
export { moveResources } from "./state/move.js";
export { listPendingCreates, settlePendingCreates } from "./state/pending.js";
export { exportState, getOutputs, getResource, importState, parseExport } from "./state/read.js";
export { repairState } from "./state/repair.js";
export { type PromoteOptions, promoteSnippet } from "./state/promote.js";
export { deleteResources, renameResource, setFlag } from "./state/surgery.js";
export * from "./webhooks.js";
export { LOCAL_BACKEND, Workspace, type WorkspaceOptions } from "./workspace.js";
export { callServer, organizationOf, stackRoute } from "./server-call.js";
