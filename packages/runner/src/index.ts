export type { Executor } from "./executor.js";
export { type KubernetesSettings, openKubernetesExecutor } from "./kubernetes.js";
export { type LocalSettings, openLocalExecutor } from "./local.js";
export { executePodOrder, type PodSettings } from "./pod.js";
export { type RunnerSettings, takeRuns } from "./runner.js";
export { ServerClient } from "./server-client.js";
