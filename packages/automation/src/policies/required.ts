// The policy packs that a stack's server requires.
import { isPurlinError, type JsonObject, messageOf, PurlinError } from "@purlin/model";
import type { ToolOptions } from "@purlin/package-tools";
import { cachedPolicyPack } from "@purlin/plugin-host";
import { ignoreUnimplemented } from "@purlin/protocol";
import type { RequiredPolicyPack } from "@purlin/protocol/purlin/v1/backend";
import type { Stack } from "../stack.js";

export interface InstalledPolicyPack {
  readonly name: string;
  readonly version: string;
  readonly path: string;
  readonly config: JsonObject;
  /** Tells the backend which pack and which config a deployment runs. */
  readonly fingerprint: string;
}

/** Fetches and installs each required pack that is not in the cache yet, and returns all of them. */
export async function installRequiredPolicyPacks(
  stack: Stack,
  options: ToolOptions = {},
): Promise<InstalledPolicyPack[]> {
  const listed = await stack.backend.client.listRequiredPolicyPacks(stack.name).catch(ignoreUnimplemented);
  const installed = [];
  for (const pack of listed?.packs ?? []) {
    const { name, version, configJson, fingerprint } = pack;
    const path = await install(stack, pack, options);
    installed.push({ name, version, path, fingerprint, config: JSON.parse(configJson) as JsonObject });
  }
  return installed;
}

async function install({ workspace, backend }: Stack, pack: RequiredPolicyPack, options: ToolOptions): Promise<string> {
  const { signal } = options;
  const label = `the required policy pack ${pack.name} ${pack.version}`;
  let printed = "";
  const onOutput: ToolOptions["onOutput"] =
    options.onOutput ?? ((_, text) => (printed = (printed + text).slice(-4000)));
  try {
    return await cachedPolicyPack(pack, {
      env: workspace.context.env,
      signal,
      async download() {
        workspace.context.output("stderr", `Installing ${label}\n`);
        return (await backend.client.downloadPolicyPack(pack, { signal })).data;
      },
      async installDependencies(folder) {
        const { installPolicyPack } = await import("@purlin/package-tools");
        await installPolicyPack(workspace, folder, { ...options, onOutput });
      },
    });
  } catch (error) {
    if (isPurlinError(error, "CANCELLED")) throw error;
    const message = `${label} cannot be installed: ${messageOf(error)}\n${printed}`.trimEnd();
    throw new PurlinError("POLICY_REQUIRED", message, { cause: error });
  }
}
