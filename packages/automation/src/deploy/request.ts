import { isJsonObject, mapValues, PurlinError } from "@purlin/model";
import type { DeployRequest } from "@purlin/protocol/purlin/v1/deployment";
import type { SecretsManager } from "@purlin/secrets";
import { resolveConfig } from "@purlin/workspace";
import { decryptConfig } from "../config.js";
import { stackKey } from "../keys.js";
import { loadStackFile, type Stack } from "../stacks.js";

export interface Preparation {
  readonly request: Partial<DeployRequest>;
  readonly key: SecretsManager;
  /** For history, with its secrets encrypted. */
  readonly configJson: string;
  /** From `pulumi:tags`. */
  readonly tags: Readonly<Record<string, string>> | undefined;
  /** Writes the stack file, if it has only now been given a key. */
  readonly saveKey: () => Promise<void>;
}

/** Only an operation that runs the program needs all the config that the project declares. */
export async function prepare(stack: Stack, runsProgram: boolean, clientAddress = ""): Promise<Preparation> {
  const { workspace, backend, name } = stack;
  const project = workspace.requireProject();
  const file = await loadStackFile(stack);
  file.assertSupported();
  const key = await stackKey(stack, file);
  const resolved = resolveConfig(project, file, runsProgram);
  const config = await decryptConfig(stack, file, resolved);
  const tags = resolved.get("pulumi:tags");
  if (
    tags &&
    (tags.secret || !isJsonObject(tags.value) || Object.values(tags.value).some((tag) => typeof tag === "object"))
  ) {
    throw new PurlinError("CONFIG_INVALID", "pulumi:tags has to be a map of plain strings", {
      hint: "Set one with `purlin config set --path pulumi:tags.NAME VALUE`.",
    });
  }
  const { runtime, runtimeOptions, directory: rootDirectory, programDirectory, entryPoint, plugins } = project;
  return {
    key,
    request: {
      stack: name,
      project: {
        runtime,
        runtimeOptions,
        rootDirectory,
        programDirectory,
        entryPoint,
        clientAddress,
        plugins: [...plugins],
      },
      config: mapValues(config, ({ value }) => value),
      secretConfigKeys: Object.keys(config).filter((configKey) => config[configKey]?.secret),
      environment: workspace.context.env,
      backendAddress: backend.address,
    },
    configJson: JSON.stringify(Object.fromEntries([...resolved].map(([configKey, { value }]) => [configKey, value]))),
    tags: tags && mapValues(tags.value as Record<string, string>, String),
    saveKey: () => file.save(),
  };
}
