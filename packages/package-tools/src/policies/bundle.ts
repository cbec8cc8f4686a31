// Makes what a server needs in order to publish a policy pack.
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { createClient, ignoreUnimplemented } from "@purlin/protocol";
import { AnalyzerDefinition, type AnalyzerInfo, EnforcementLevel } from "@purlin/protocol/pulumi/analyzer";
import { readPluginProject } from "@purlin/workspace";
import type { Plugins, ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";

export interface PolicyPackBundle {
  /** As Pulumi's API takes it. */
  readonly description: { readonly name: string; readonly versionTag: string; readonly [field: string]: unknown };
  readonly files: readonly string[];
  readonly data: Uint8Array;
}

const LEVELS: Readonly<Partial<Record<EnforcementLevel, string>>> = {
  [EnforcementLevel.ADVISORY]: "advisory",
  [EnforcementLevel.MANDATORY]: "mandatory",
  [EnforcementLevel.REMEDIATE]: "remediate",
  [EnforcementLevel.DISABLED]: "disabled",
};
/** In the order of their numbers. */
const SEVERITIES = [undefined, "low", "medium", "high", "critical"];

/** Starts the pack in the working directory to ask for its policies, and packs its files. */
export async function bundlePolicyPack(workspace: ToolWorkspace, options: ToolOptions): Promise<PolicyPackBundle> {
  const { cwd, env } = workspace.context;
  const project = await readPluginProject(cwd, "PulumiPolicy");
  const { archivePolicyPack } = await import("./archive.js");
  const archive = await archivePolicyPack(project, env, options.signal);
  const info = await withPlugins(workspace, options, (plugins) => askPack(plugins, cwd));
  const policies = info.policies.map((policy) => ({
    ...policy,
    enforcementLevel: LEVELS[policy.enforcementLevel],
    severity: SEVERITIES[policy.severity],
    configSchema: policy.configSchema && { ...policy.configSchema, type: "object" },
  }));
  const versionTag = project.version || info.version;
  return { ...archive, description: { name: info.name, versionTag, runtime: project.runtime, policies } };
}

async function askPack({ workspace, host, call }: Plugins, directory: string): Promise<AnalyzerInfo> {
  const { env, network } = workspace.context;
  const running = await host.launch(
    { source: "project", directory, command: undefined, args: [] },
    { kind: "analyzer", name: "policy" },
    { ...call, env, label: "the policy pack" },
  );
  const channel = network.connect(running.address);
  try {
    const client = createClient(AnalyzerDefinition, channel);
    const { engineAddress, signal } = call;
    await client
      .handshake({ engineAddress, rootDirectory: directory, programDirectory: directory }, { signal })
      .catch(ignoreUnimplemented);
    return await client.getAnalyzerInfo({}, { signal });
  } catch (error) {
    if (isPurlinError(error)) throw error;
    throw new PurlinError("POLICY_PACK_FAILED", `the policy pack does not list its policies: ${messageOf(error)}`);
  } finally {
    channel.close();
    await running.stop();
  }
}
