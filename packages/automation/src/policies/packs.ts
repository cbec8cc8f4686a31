// Publishing an organization's policy packs, and enabling them in its policy groups.
import { getOwn, isJsonObject, type JsonObject, mapValues, PurlinError } from "@purlin/model";
import type { ToolOptions } from "@purlin/package-tools";
import type { OptionsOf } from "@purlin/spec";
import { assertPolicySettings, readPolicyConfig } from "@purlin/workspace";
import { callServer, organizationOf } from "../server-call.js";
import type { Workspace } from "../workspace.js";

export interface PublishedPolicyPack {
  readonly organization: string;
  readonly name: string;
  readonly version: string;
  readonly files: readonly string[];
}

export interface PolicyPackSummary {
  readonly name: string;
  /** Newest first. */
  readonly versions: readonly string[];
}

interface PackVersion {
  readonly versionTag: string;
  readonly policies: readonly {
    readonly name: string;
    readonly configSchema?: { readonly properties?: JsonObject; readonly required?: readonly string[] };
  }[];
}

const DEFAULT_GROUP = "default-policy-group";

/** Publishes the pack in the working directory. That does not enable it. */
export async function publishPolicyPack(
  workspace: Workspace,
  named?: string,
  options: ToolOptions = {},
): Promise<PublishedPolicyPack> {
  const organization = await organizationOf(workspace, named);
  // A wrong backend or organization is reported before the pack is started.
  await listPolicyPacks(workspace, organization);
  const { bundlePolicyPack } = await import("@purlin/package-tools");
  const { description, files, data } = await bundlePolicyPack(workspace, options);
  const { client } = await workspace.backend();
  const request = { organization, descriptionJson: JSON.stringify(description), archive: { data: Buffer.from(data) } };
  const { version } = await client.publishPolicyPack(request, { signal: options.signal });
  return { organization, name: description.name, version, files };
}

export async function listPolicyPacks(workspace: Workspace, organization?: string): Promise<PolicyPackSummary[]> {
  const path = ["orgs", await organizationOf(workspace, organization), "policypacks"];
  type Listed = { policyPacks: { name: string; versionTags: string[] }[] };
  const { policyPacks } = await callServer<Listed>(workspace, "GET", path);
  return policyPacks.map(({ name, versionTags }) => ({ name, versions: versionTags }));
}

/** Takes `[ORGANIZATION/]NAME`, and a version or `latest`. Returns the version that is now required. */
export async function enablePolicyPack(
  workspace: Workspace,
  pack: string,
  version: string,
  { policyGroup = DEFAULT_GROUP, config: file }: OptionsOf<"policy enable"> = {},
): Promise<string> {
  const { organization, name, path } = await locate(workspace, pack);
  const published = await callServer<PackVersion>(workspace, "GET", [...path, "versions", version]);
  // A setting that the schema requires may come from the pack's own code.
  const config = file ? await checkedConfig(workspace, name, published, file, { isComplete: false }) : undefined;
  const body = { addPolicyPack: { name, versionTag: published.versionTag, config } };
  await callServer(workspace, "PATCH", ["orgs", organization, "policygroups", policyGroup], { body });
  return published.versionTag;
}

export async function disablePolicyPack(
  workspace: Workspace,
  pack: string,
  { policyGroup = DEFAULT_GROUP, version }: OptionsOf<"policy disable"> = {},
): Promise<void> {
  const { organization, name } = await locate(workspace, pack);
  const body = { removePolicyPack: { name, versionTag: version } };
  await callServer(workspace, "PATCH", ["orgs", organization, "policygroups", policyGroup], { body });
}

/** Takes a version or `all`. */
export async function removePolicyPack(workspace: Workspace, pack: string, version: string): Promise<void> {
  const { path } = await locate(workspace, pack);
  await callServer(workspace, "DELETE", version === "all" ? path : [...path, "versions", version]);
}

/** Checks a config file against the schemas of a published version. */
export async function validatePolicyConfig(
  workspace: Workspace,
  pack: string,
  version: string,
  file: string,
): Promise<void> {
  const { name, path } = await locate(workspace, pack);
  const published = await callServer<PackVersion>(workspace, "GET", [...path, "versions", version]);
  await checkedConfig(workspace, name, published, file, { isComplete: true });
}

async function locate(
  workspace: Workspace,
  pack: string,
): Promise<{ organization: string; name: string; path: string[] }> {
  const [, named, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(pack) ?? [];
  if (name === undefined) throw new PurlinError("USAGE", `a policy pack is ORGANIZATION/NAME, which ${pack} is not`);
  const organization = await organizationOf(workspace, named);
  return { organization, name, path: ["orgs", organization, "policypacks", name] };
}

async function checkedConfig(
  workspace: Workspace,
  pack: string,
  { policies }: PackVersion,
  file: string,
  { isComplete }: { isComplete: boolean },
): Promise<JsonObject> {
  const { config, exceptions } = await readPolicyConfig(workspace.resolve(file));
  const hint = `Correct it in ${file}.`;
  if (exceptions.length > 0)
    throw new PurlinError("POLICY_CONFIG_INVALID", "the config of a required pack cannot have exceptions", { hint });
  const unknown = Object.keys(config).find((key) => key !== "all" && !policies.some(({ name }) => name === key));
  if (unknown !== undefined)
    throw new PurlinError("POLICY_CONFIG_INVALID", `the policy pack "${pack}" has no policy "${unknown}"`, { hint });
  const settings = policies.flatMap(({ name: policy, configSchema }) => {
    const { enforcementLevel = config.all?.enforcementLevel, ...given } = getOwn(config, policy) ?? {};
    if (!configSchema || enforcementLevel === "disabled") return [];
    const { properties = {}, required } = configSchema;
    const defaults = mapValues(properties, (each) => (isJsonObject(each) ? each.default : undefined));
    return { policy, schema: { properties, required: isComplete ? required : [] }, values: { ...defaults, ...given } };
  });
  await assertPolicySettings(pack, settings, hint);
  return config;
}
