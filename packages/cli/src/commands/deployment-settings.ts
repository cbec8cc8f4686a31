// Commands for the settings that a stack's runs start from.
import { isPurlinError, type RunSettings, type SettingValue, type ShownValue } from "@purlin/model";
import type { FlagsOf } from "@purlin/spec";
import { type Handlers, type Session, wantsJson } from "../command.js";
import { repositoryFrom, variablesFrom, withoutEmptyParts } from "../runs/request.js";
import { RunRoutes } from "../runs/routes.js";
import { printFields } from "../runs/show.js";
import { usageError } from "../syntax/usage-error.js";

const SETTINGS = ["deployments", "settings"];
/** What each kind of credentials is called. */
const CREDENTIALS = { accessToken: "an access token", sshAuth: "an SSH key", basicAuth: "a user and a password" };

export const DEPLOYMENT_SETTINGS = {
  "deployment settings get": async (session, flags) => show(session, flags, await RunRoutes.open(session, flags)),

  async "deployment settings edit"(session, flags) {
    const body = await patchFrom(session, flags);
    if (!body) throw usageError("give at least one setting to change");
    const routes = await RunRoutes.open(session, flags);
    await routes.call("POST", SETTINGS, { body });
    await show(session, flags, routes);
  },

  async "deployment settings destroy"(session, flags) {
    const { terminal } = session;
    const asks = terminal.needsConfirmation(flags.yes);
    const routes = await RunRoutes.open(session, flags);
    if (asks) await terminal.confirm(`Remove the deployment settings of ${routes.name}?`);
    await routes.call("DELETE", SETTINGS);
    terminal.print(`Removed the deployment settings of ${routes.name}.`);
  },
} satisfies Partial<Handlers>;

/** In a patch, null removes a setting. */
async function patchFrom(session: Session, flags: FlagsOf<"deployment settings edit">): Promise<object | undefined> {
  const orNull = (text: string | undefined): string | null | undefined => (text === "" ? null : text);
  const { branch, commit, executorImage: image, env = [], secretEnv = [], removeEnv = [] } = flags;
  const { repoUrl, gitAuth } = await repositoryFrom(session, flags.gitUrl, flags, "--");
  const removed = removeEnv.flatMap((names) => names.split(",")).map((name) => `${name}=`);
  const git = {
    repoUrl: orNull(repoUrl),
    repoDir: orNull(flags.folder),
    ...(branch || commit
      ? { branch: branch || null, commit: commit || null, tag: null }
      : { branch: orNull(branch), commit: orNull(commit) }),
    gitAuth: flags.gitAuthClear ? null : gitAuth && { accessToken: null, sshAuth: null, basicAuth: null, ...gitAuth },
  };
  return withoutEmptyParts({
    sourceContext: { git },
    agentPoolID: orNull(flags.runnerPool),
    executorContext: { executorImage: image === "" ? null : { reference: image } },
    operationContext: {
      preRunCommands: flags.preRunCommand?.filter(Boolean),
      environmentVariables: variablesFrom<SettingValue | null>([
        ["--env", env, (value) => value],
        ["--secret-env", secretEnv, (secret) => ({ secret })],
        ["--remove-env", removed, () => null],
      ]),
      options: {
        skipInstallDependencies: flags.skipInstallDeps,
        skipIntermediateDeployments: flags.skipIntermediateDeployments,
        shell: orNull(flags.shell),
        deleteAfterDestroy: flags.deleteAfterDestroy,
      },
    },
  });
}

async function readSettings(routes: RunRoutes): Promise<RunSettings<ShownValue>> {
  try {
    return await routes.call("GET", SETTINGS);
  } catch (error) {
    if (!isPurlinError(error) || !error.message.includes("deployment settings")) throw error;
    return {};
  }
}

/** The JSON has Pulumi's fields. */
async function show(session: Session, flags: FlagsOf<"deployment settings get">, routes: RunRoutes): Promise<void> {
  const { sourceContext, operationContext = {}, executorContext, agentPoolID: pool } = await readSettings(routes);
  const { git } = sourceContext ?? {};
  const { preRunCommands = [], environmentVariables = {}, options = {} } = operationContext;
  const names = Object.keys(environmentVariables).sort();
  const executorImage = executorContext?.executorImage?.reference;
  const view = withoutEmptyParts({
    source: git && {
      kind: "git",
      repository: git.repoUrl,
      branch: git.branch,
      commit: git.commit,
      folder: git.repoDir,
    },
    runner: { pool, executorImage },
    preRunCommands: preRunCommands.length > 0 ? preRunCommands : undefined,
    environmentVariables: names.length > 0 ? names : undefined,
    advanced: {
      skipInstallDependencies: options.skipInstallDependencies || undefined,
      skipIntermediateDeployments: options.skipIntermediateDeployments || undefined,
      shell: options.shell,
      deleteAfterDestroy: options.deleteAfterDestroy || undefined,
    },
  });
  if (!view && !wantsJson(flags)) return session.terminal.print(`${routes.name} has no deployment settings.`);
  printFields(session, flags, view ?? {}, [
    ["Repository", git?.repoUrl],
    ["Branch", git?.branch ?? git?.tag],
    ["Commit", git?.commit],
    ["Folder", git?.repoDir],
    ["Credentials", Object.entries(CREDENTIALS).find(([kind]) => kind in (git?.gitAuth ?? {}))?.[1]],
    ["Runner pool", pool],
    ["Executor image", executorImage],
    ...preRunCommands.map((command, at) => [at === 0 ? "Pre-run commands" : "", command] as const),
    ["Variables", names.map((name) => (environmentVariables[name]?.isSecret ? `${name} (secret)` : name)).join(", ")],
    ["Shell", options.shell],
    ["Skip the install", options.skipInstallDependencies],
    ["Skip intermediate runs", options.skipIntermediateDeployments],
    ["Delete after destroy", options.deleteAfterDestroy],
  ]);
}
