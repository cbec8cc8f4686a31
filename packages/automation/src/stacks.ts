import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isPurlinError, PurlinError } from "@purlin/model";
import { fromStateChunks } from "@purlin/protocol";
import type { StackInfo } from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { StackFile } from "@purlin/workspace";
import { holding, readStoredState, stageState } from "./state/hold.js";
import type { Backend, Workspace } from "./workspace.js";

export interface Stack {
  readonly workspace: Workspace;
  readonly backend: Backend;
  readonly name: StackName;
  /** Instead of `Pulumi.<stack>.yaml`. */
  readonly configFile?: string | undefined;
}

export interface StackSummary {
  /** Short within the current project, and in full elsewhere. */
  readonly name: string;
  readonly current: boolean;
  readonly lastUpdate?: string;
  readonly updateInProgress: boolean;
  readonly resourceCount: number;
}

export function fullName({ organization, project, stack }: StackName): string {
  return `${organization}/${project}/${stack}`;
}

/** Takes `stack`, `organization/stack` or `organization/project/stack`. */
function parseStackName(workspace: Workspace, backend: Backend, text: string): StackName {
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

async function selectedName(workspace: Workspace): Promise<string | undefined> {
  const { project, options, home } = workspace;
  return options.env.PULUMI_STACK || (project && home.selectedStack(project, await workspace.backendUrl()));
}

/** Without a name, the selected stack. It does not check that the stack exists: each operation does. */
export async function openStack(workspace: Workspace, name?: string, configFile?: string): Promise<Stack> {
  const backend = await workspace.backend();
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
    configFile: configFile && resolve(workspace.options.cwd, configFile),
  };
}

export async function loadStackFile({ workspace, name, configFile }: Stack): Promise<StackFile> {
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

/** Undefined for a stack of another project than the one here. */
export function ownStackFile(stack: Stack): Promise<StackFile> | undefined {
  return stack.workspace.project?.name === stack.name.project ? loadStackFile(stack) : undefined;
}

export function describeStack({ backend, name }: Stack): Promise<StackInfo> {
  return backend.client.getStack(name);
}

/** A key that the stack's file already has is kept, since its secrets are under that key. */
export async function createStack(
  workspace: Workspace,
  name: string,
  options: { secretsProvider?: string | undefined } = {},
): Promise<Stack> {
  const stack = await openStack(workspace, name);
  // Checks the name too, before it becomes part of a path.
  const existing = await describeStack(stack).catch((error: unknown) => {
    if (!isPurlinError(error, "STACK_NOT_FOUND")) throw error;
  });
  const file = await ownStackFile(stack);
  const kind = options.secretsProvider ?? file?.secretsProviderUrl ?? "passphrase";
  let provider = file?.secretsProvider;
  if (provider && (provider.state?.url ?? "passphrase") !== kind.replace(/^default$/, "passphrase")) {
    throw new PurlinError("SECRETS_PROVIDER_INVALID", `${file?.path} already has another key`, {
      hint: "Leave out --secrets-provider, and then run `purlin stack change-secrets-provider`.",
    });
  }
  if (!provider && !existing) provider = (await workspace.keyring.create(kind)).provider;
  await stack.backend.client.createStack({ name: stack.name, secretsProviderJson: JSON.stringify(provider) });
  if (provider) file?.setSecretsProvider(provider);
  await file?.save();
  return stack;
}

export async function selectStack(workspace: Workspace, stack: Stack | undefined): Promise<void> {
  if (stack) await describeStack(stack);
  await workspace.home.selectStack(
    workspace.requireProject(),
    await workspace.backendUrl(),
    stack && fullName(stack.name),
  );
}

export async function listStacks(
  workspace: Workspace,
  options: { all?: boolean | undefined } = {},
): Promise<StackSummary[]> {
  const backend = await workspace.backend();
  const { stacks } = await backend.client.listStacks({ project: options.all ? "" : workspace.requireProject().name });
  const selected = await selectedName(workspace);
  return stacks.flatMap(({ name, lastUpdate, updateInProgress, resourceCount }) => {
    if (!name) return [];
    const isHere = name.project === "" || name.project === workspace.project?.name;
    const current = selected === fullName(name) || (isHere && selected?.split("/").at(-1) === name.stack);
    return {
      name: isHere ? name.stack : fullName(name),
      current,
      ...(lastUpdate && { lastUpdate }),
      updateInProgress,
      resourceCount,
    };
  });
}

async function isSelected({ workspace, name }: Stack): Promise<boolean> {
  return (
    workspace.project !== undefined && [name.stack, fullName(name)].includes((await selectedName(workspace)) ?? "")
  );
}

export async function removeStack(
  stack: Stack,
  options: { force?: boolean | undefined; preserveConfig?: boolean | undefined } = {},
): Promise<void> {
  await stack.backend.client.removeStack({ name: stack.name, force: options.force });
  if (!options.preserveConfig) await (await ownStackFile(stack))?.remove();
  if (await isSelected(stack)) await selectStack(stack.workspace, undefined);
}

export async function renameStack(stack: Stack, newName: string): Promise<Stack> {
  const { workspace, backend, name } = stack;
  const parsed = parseStackName(
    workspace,
    backend,
    newName.includes("/") ? newName : fullName({ ...name, stack: newName }),
  );
  const renamed = { ...stack, name: parsed };
  const [file, target] = [
    await ownStackFile(stack),
    workspace.project && (await StackFile.load(workspace.project, parsed.stack)),
  ];
  if (file?.exists && target?.exists && target.path !== file.path) {
    throw new PurlinError("STACK_EXISTS", `${target.path} already exists`, {
      hint: "Remove that file, or choose another name.",
    });
  }
  await backend.client.renameStack({ name, newName: parsed });
  if (target) await file?.moveTo(target);
  if (await isSelected(stack)) await selectStack(workspace, renamed);
  return renamed;
}

/** Copies the state and tags to another backend, under the same key. The original stays. */
export async function migrateStack(
  stack: Stack,
  url: string,
  confirm?: (resourceCount: number) => Promise<void>,
): Promise<Stack> {
  const copy = { ...stack, backend: await stack.workspace.backend(url) };
  const { client } = copy.backend;
  const { name } = stack;
  await holding(stack, {}, async () => {
    const [state, { tags }] = await Promise.all([readStoredState(stack), describeStack(stack)]);
    await confirm?.(state.resources?.length ?? 0);
    await client.createStack({ name, secretsProviderJson: JSON.stringify(state.secrets_providers) });
    await holding(copy, { kind: "import", message: `Migrated from ${stack.backend.info.url}` }, (hold) =>
      stageState(hold, state),
    );
    await client.setTags({ name, tags });
    const arrived = await fromStateChunks(client.readState({ name }));
    if (!isDeepStrictEqual(arrived.resources, state.resources)) {
      throw new PurlinError("MIGRATION_FAILED", `the copy in ${copy.backend.info.url} differs from the original`, {
        hint: "Keep using the original.",
      });
    }
  });
  return copy;
}
