// Every command for managed runs.
import { DEPLOYMENT_SETTINGS } from "./deployment-settings.js";
import { DEPLOYMENTS } from "./deployments.js";
import { RUNNER } from "./runner.js";
import { RUNNER_POOLS } from "./runner-pools.js";
import { SCHEDULING } from "./schedules.js";

export const RUNS = { ...DEPLOYMENTS, ...DEPLOYMENT_SETTINGS, ...SCHEDULING, ...RUNNER, ...RUNNER_POOLS };
