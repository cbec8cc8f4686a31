// A stack's name, and its file.
import { isPurlinError, type PlannedOutputs, PurlinError } from "@purlin/model";
import type { StackInfo } from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { StackFile } from "@purlin/workspace";
import { type Backend, isServerUrl, type Workspace } from "./workspace.js";

export interface Stack {
  readonly workspace: Workspace;
  readonly backend: Backend;
  readonly name: StackName;
  /** A config file to use instead of `Pulumi.<stack>.yaml`. */
  readonly configFile?: string | undefined;
  /** @internal */
  readonly set?: SetLink | undefined;
}

/**
 * Ties one run of a stack to those of the others in its set.
 * @internal
 */
export interface SetLink {
  /** Waits for a stack's outputs. They are in its state unless this gives planned ones. */
  awaitUpstream(name: StackName): Promise<PlannedOutputs | undefined>;
  /** Waits for the stacks that use this one's outputs. If nothing may be deleted, it gives the reason. */
  awaitDependents(hasFailed: boolean): Promise<string | undefined>;
  onPlanned(outputs: PlannedOutputs): void;
  /** Ends a preview that cannot go on without an unknown output. */
  defer(because: string): never;
}

export function fullName({ organization, project, stack }: StackName): string {
  return `${organization}/${project}/${stack}`;
}

/** Takes `stack`, `organization/stack` or `organization/project/stack`. */
export function parseStackName(workspace: Workspace, backend: Backend, text: string): StackName {
  const parts = text.split("/");
  if (parts.length > 3)
    throw new PurlinError("INVALID_STACK_NAME", `"${text}" is not the name of a stack`, {
      hint: "Write organization/project/stack.",
    });
  return {
    organization: parts.length > 1 ? (parts[0] ?? "") : backend.info.defaultOrganization,
    project: parts.length === 3 ? (parts[1] ?? "") : workspace.requireProject().name,
    stack: parts.at(-1) ?? "",
  };
}

export async function selectedName(workspace: Workspace, backendUrl?: string): Promise<string | undefined> {
  const { project, options, home } = workspace;
  return (
    options.env.PULUMI_STACK || (project && home.selectedStack(project, backendUrl ?? (await workspace.backendUrl())))
  );
}

/** Returns the workspace that has the `backendVariables` of the named stack, or else of the selected one. */
export async function workspaceFor(workspace: Workspace, name?: string, configFile?: string): Promise<Workspace> {
  const original = workspace.withBackendVariables({});
  const { project } = original;
  const [stack, projectName, organization] = (name ?? (await selectedName(original)))?.split("/").reverse() ?? [];
  if (!project || !stack || (organization !== undefined && projectName !== project.name)) return original;
  // A command that needs the file reports what is wrong with it.
  const file = await StackFile.load(project, stack, configFile && original.resolve(configFile)).catch(() => undefined);
  if (!file) return original;
  const chosen = file.environment === undefined ? original : await withEnvironmentOf(original, file, stack);
  if (file.hasRecoveryKey) chosen.keyring.noteRecovery(file.secretsProvider);
  return chosen;
}

async function withEnvironmentOf(original: Workspace, file: StackFile, stack: string): Promise<Workspace> {
  const { readBackendVariables } = await import("./environments/backend-variables.js");
  return original.withBackendVariables(await readBackendVariables(original, file, stack));
}

/** Opens the named stack, or else the selected one. It does not check that the stack exists: each operation does. */
export async function openStack(given: Workspace, name?: string, configFile?: string): Promise<Stack> {
  const workspace = await workspaceFor(given, name, configFile);
  const backend = await workspace.backend();
  // An empty name, as from a script's unset variable, must not mean the selected stack. The backend refuses it.
  const text = name ?? (await selectedName(workspace));
  if (text === undefined) {
    workspace.requireProject();
    throw new PurlinError("NO_STACK_SELECTED", "no stack selected", {
      hint: "Run `purlin stack select NAME` or `purlin stack init NAME`, or pass --stack.",
    });
  }
  return {
    workspace,
    backend,
    name: parseStackName(workspace, backend, text),
    configFile: configFile && workspace.resolve(configFile),
  };
}

/** Loads the stack's config. It fails if a server keeps that, since the stack would then run with none. */
export async function loadStackFile(stack: Stack): Promise<StackFile> {
  const [file, remote] = await Promise.all([
    readStackFile(stack),
    stack.configFile ? undefined : remoteConfigOf(stack),
  ]);
  if (remote === undefined) return file;
  throw new PurlinError(
    "CONFIG_IS_REMOTE",
    `the config of ${fullName(stack.name)} is in ${remote}, which Purlin cannot read`,
  );
}

/** Says where a server keeps the stack's config, if it does. */
export async function remoteConfigOf({ backend, name }: Stack): Promise<string | undefined> {
  if (!isServerUrl(backend.info.url)) return undefined;
  const source = await backend.client.getConfigSource(name).catch((error: unknown) => {
    if (!isPurlinError(error, "STACK_NOT_FOUND")) throw error;
  });
  return source?.isRemote ? `the environment "${source.environment}" of ${backend.info.url}` : undefined;
}

async function readStackFile({ workspace, name, configFile }: Stack): Promise<StackFile> {
  const project = workspace.requireProject();
  if (project.name !== name.project) {
    throw new PurlinError(
      "PROJECT_MISMATCH",
      `the stack ${fullName(name)} is not of the project "${project.name}" in ${project.file.path}`,
      {
        hint: "Run this in the folder of that stack's project.",
      },
    );
  }
  const file = await StackFile.load(project, name.stack, configFile);
  if (configFile && !file.exists)
    throw new PurlinError("FILE_UNREADABLE", `the config file ${configFile} does not exist`, {
      hint: "Create it, even if empty.",
    });
  return file;
}

/** Loads the stack's file, or returns undefined if the stack belongs to another project. */
export function ownStackFile(stack: Stack): Promise<StackFile> | undefined {
  return stack.workspace.project?.name === stack.name.project ? readStackFile(stack) : undefined;
}

export function describeStack({ backend, name }: Stack): Promise<StackInfo> {
  return backend.client.getStack(name);
}
