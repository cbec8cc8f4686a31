import { type ExactJson, getOwn, isExactObject, mapValues, PurlinError, stringifyExactJson } from "@purlin/model";
import { type Environment, urlPasswordsIn } from "@purlin/plugin-kit";
import type { DeployRequest, PolicyPack } from "@purlin/protocol/purlin/v1/deployment";
import type { SecretsManager } from "@purlin/secrets";
import { hasSecrets, readLockFile, readPluginProject, readPolicyConfig } from "@purlin/workspace";
import { plaintextsOf, revealedConfig } from "../config/entries.js";
import { resolveStackConfig } from "../config/resolve.js";
import type { StackEnvironment } from "../environments/for-stack.js";
import { stackKey } from "../keys.js";
import type { InstalledPolicyPack } from "../policies/required.js";
import { loadStackFile, type Stack } from "../stack.js";
import { getTags } from "../stacks/tags.js";
import type { Workspace } from "../workspace.js";
import type { AnyOptions } from "./options.js";

export interface Preparation {
  readonly request: Partial<DeployRequest>;
  readonly key: SecretsManager;
  readonly environment: StackEnvironment | undefined;
  /** The config for the history, with its secrets encrypted and without what the environment gives. */
  readonly configJson: string;
  /** From `pulumi:tags`. */
  readonly tags: Readonly<Record<string, string>> | undefined;
  /** Writes the stack file, if a new key was recorded in it. */
  readonly saveKey: () => Promise<void>;
}

/** Builds the engine's request. Config is checked against the project's declarations only if the program runs. */
export async function prepare(
  stack: Stack,
  options: AnyOptions,
  runsProgram: boolean,
  requiredPacks: readonly InstalledPolicyPack[] = [],
): Promise<Preparation> {
  const { workspace, backend, name } = stack;
  const project = workspace.requireProject();
  const file = await loadStackFile(stack);
  const key = await stackKey(stack, file);
  const { overrideEnvs, signal } = options;
  const strict = runsProgram && !options.skipConfigValidation;
  const { values: resolved, environment } = await resolveStackConfig(stack, file, {
    mode: "open",
    strict,
    overrideEnvs,
    signal,
  });
  const plaintexts = await plaintextsOf(resolved.values(), () => key, environment?.secrets);
  const config = revealedConfig(resolved, new Map([...(environment?.secrets ?? []), ...plaintexts]));
  const ownValues = file.values();
  // An environment has a history of its own, and its values may be credentials.
  const recorded = [...resolved].flatMap(([configKey, value]) => {
    const own = environment?.config.has(configKey) ? ownValues.get(configKey) : value;
    return own === undefined ? [] : [[configKey, own] as const];
  });
  const tags = readTags(resolved.get("pulumi:tags"));
  const policyPacks = [
    ...requiredPacks.map(({ path, version, config }) => ({ path, version, config, exceptions: [] })),
    ...(await readPolicyPacks(workspace, options)),
  ];
  const { runtime, runtimeOptions, directory: rootDirectory, programDirectory, entryPoint, plugins } = project;
  return {
    key,
    tags,
    environment,
    request: {
      stack: name,
      project: {
        runtime,
        runtimeOptions,
        rootDirectory,
        programDirectory,
        entryPoint,
        clientAddress: options.client ?? "",
        plugins: [...plugins],
        lockedPlugins: (await readLockFile(rootDirectory)) ?? [],
      },
      config: mapValues(config, ({ value }) => value),
      secretConfigKeys: Object.keys(config).filter((configKey) => config[configKey]?.secret),
      configSecrets: [
        ...plaintexts.values(),
        ...(environment?.secretTexts ?? []),
        ...secretsOfVariables(workspace.context.env),
      ],
      environment: { ...workspace.context.env, ...(await workspace.loginVariables()), ...environment?.variables },
      backendAddress: backend.address,
      policyPacks,
      tags: policyPacks.length > 0 ? { ...(await getTags(stack)), ...tags } : {},
    },
    configJson: stringifyExactJson(Object.fromEntries(recorded)),
    saveKey: () => file.save(),
  };
}

export function readPolicyPacks(
  workspace: Workspace,
  { policyPacks = [], policyPackConfigs = [] }: AnyOptions,
): Promise<PolicyPack[]> {
  if (policyPackConfigs.length > 0 && policyPackConfigs.length !== policyPacks.length) {
    throw new PurlinError("USAGE", "each --policy-pack needs a --policy-pack-config, once any has one", {
      hint: 'Give "" for a pack that has none.',
    });
  }
  const packs = policyPacks.map(async (folder, index) => {
    const path = workspace.resolve(folder);
    const configFile = policyPackConfigs[index];
    const { version = "" } = await readPluginProject(path, "PulumiPolicy");
    const settings = configFile
      ? await readPolicyConfig(workspace.resolve(configFile))
      : { config: {}, exceptions: [] };
    return { path, version, ...settings };
  });
  return Promise.all(packs);
}

/** A runner lists the variables that hold a run's secrets, so that messages mask them. */
function secretsOfVariables(env: Environment): string[] {
  const values = (env.PURLIN_SECRET_VARIABLES ?? "").split(",").flatMap((name) => getOwn(env, name) ?? []);
  return [...values, ...values.flatMap(urlPasswordsIn)];
}

function readTags(tags: ExactJson | undefined): Record<string, string> | undefined {
  if (tags === undefined) return undefined;
  if (isExactObject(tags) && !hasSecrets(tags) && Object.values(tags).every((tag) => typeof tag !== "object"))
    return mapValues(tags, String);
  throw new PurlinError("CONFIG_INVALID", "pulumi:tags has to be a map of plain strings", {
    hint: "Set one with `purlin config set --path pulumi:tags.NAME VALUE`.",
  });
}
