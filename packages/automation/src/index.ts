export { type EngineEvent, type ErrorCode, isPurlinError, PurlinError, type StoredDeployment } from "@purlin/model";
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
export { destroy, importResources, type ImportSpec, preview, refresh, up } from "./deploy/operations.js";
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
export {
  diffVersions,
  listHistory,
  pruneHistory,
  type ReplayStep,
  replayUpdate,
  restoreVersion,
  type UpdateSummary,
} from "./history.js";
export type { InlineProgram } from "./inline/sdk.js";
export { type AddedPackage, addPackage } from "./packages/add.js";
export { generateDocs } from "./packages/docs.js";
export { checkSchema, getMapping, getSchema } from "./packages/inspect.js";
export { generateSdk, packSdk } from "./packages/sdk.js";
export { describePackage, type PackageInfo } from "./packages/summary.js";
export { installPlugin, listPlugins, type PluginName, type PluginSummary, removePlugins } from "./plugins/cache.js";
export type { ToolOptions } from "./plugins/host.js";
export { install } from "./plugins/install.js";
export { lockPlugins, mirrorPlugins } from "./plugins/lock.js";
export { runPlugin } from "./plugins/run.js";
export { convert } from "./programs/convert.js";
export { convertState } from "./programs/converter.js";
export { codeForImports, type ImportedCode } from "./programs/imported.js";
export { changeSecretsProvider } from "./secrets-provider.js";
export type { OptionsOf } from "./spec/index.js";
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
export { deleteResources, renameResource, setFlag } from "./state/surgery.js";
export { createPolicyPack, createProject, type Created } from "./templates/create.js";
export type { Ask, Question } from "./templates/runtime.js";
export { listTemplates } from "./templates/source.js";
export { LOCAL_BACKEND, Workspace, type WorkspaceOptions } from "./workspace.js";
