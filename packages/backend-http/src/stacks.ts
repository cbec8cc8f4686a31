import {
  assertRemovable,
  createManifest,
  isJsonObject,
  type JsonObject,
  PurlinError,
  readVersioned,
  type SecretsProvider,
  type StoredDeployment,
  versionOf,
} from "@purlin/model";
import type { ConfigSource, ListStacksRequest, Lock, Program, StackInfo } from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { ifStackExists, type Refused } from "./failures.js";
import type { Server } from "./server.js";

interface Summary {
  readonly resourceCount?: number;
  /** Unix seconds. In a list, zero while an update runs. */
  readonly lastUpdate?: number;
  readonly secretsProvider?: SecretsProvider | undefined;
}

interface ApiStack {
  readonly tags?: Record<string, string>;
  readonly activeUpdate?: string;
  readonly currentOperation?: { readonly kind: string; readonly author: string; readonly started: number };
  readonly config?: { readonly environment?: string } | null;
  readonly purlin?: Summary;
}

interface StackPage {
  readonly stacks?: readonly (Summary & ApiStack & { orgName: string; projectName: string; stackName: string })[];
  readonly continuationToken?: string;
}

/** State with what its JSON cannot tell: whether a secret in it holds a string that is not UTF-8. */
export interface State {
  readonly deployment: StoredDeployment;
  readonly hasByteStrings: boolean;
}

export function toEnvelope({ deployment, hasByteStrings }: State): object {
  return {
    ...versionOf(deployment, hasByteStrings),
    deployment: { ...deployment, manifest: createManifest(new Date()) },
  };
}

export function fetchStack(server: Server, name: StackName): Promise<ApiStack> {
  return server.onStack("GET", name, "");
}

export async function configSourceOf(server: Server, name: StackName): Promise<ConfigSource> {
  const config = server.isOurs ? undefined : (await fetchStack(server, name)).config;
  return { isRemote: Boolean(config), environment: config?.environment ?? "" };
}

/** Version 0 is the present state. */
export async function exportState(server: Server, name: StackName, version = 0): Promise<State> {
  const envelope = await server.onStack<JsonObject>("GET", name, version > 0 ? `/export/${version}` : "/export", {
    onRefusal: ({ status, reason }) =>
      version > 0 && status === 404 && reason !== "STACK_NOT_FOUND"
        ? new PurlinError("VERSION_NOT_FOUND", `the stack has no version ${version}`)
        : undefined,
  });
  // A stack that was never updated may have no deployment.
  const deployment = readVersioned(envelope, envelope.deployment ?? {}, server.url);
  return { deployment, hasByteStrings: Array.isArray(envelope.features) && envelope.features.includes("byteString") };
}

export async function describeStack(server: Server, name: StackName): Promise<StackInfo> {
  const { tags = {}, currentOperation, purlin } = await fetchStack(server, name);
  const summary = purlin ?? summarize((await exportState(server, name)).deployment);
  return infoOf(name, summary, tags, isJsonObject(currentOperation));
}

export async function listStacks(server: Server, { project, tag }: ListStacksRequest): Promise<StackInfo[]> {
  const [tagName, ...rest] = tag ? tag.split("=") : [];
  const tagValue = rest.length > 0 ? rest.join("=") : undefined;
  const stacks: StackInfo[] = [];
  let continuationToken: string | undefined;
  do {
    const query = { project: project || undefined, tagName, tagValue, continuationToken };
    const page: StackPage = await server.api.call("GET", "/api/user/stacks", { query });
    for (const { orgName: organization, projectName, stackName: stack, tags, ...summary } of page.stacks ?? []) {
      // Other servers leave the tags out, but they have applied the filter.
      const known = tags ?? (tagName ? { [tagName]: tagValue ?? "" } : {});
      stacks.push(infoOf({ organization, project: projectName, stack }, summary, known, summary.lastUpdate === 0));
    }
    continuationToken = page.continuationToken;
  } while (continuationToken);
  return stacks;
}

export async function createStack(
  server: Server,
  name: StackName,
  provider: SecretsProvider | undefined,
  program: Program | undefined,
): Promise<void> {
  const state = provider && toEnvelope({ deployment: { secrets_providers: provider }, hasByteStrings: false });
  const ifExists = ifStackExists(name, server.url);
  await server.api.call("POST", `/api/stacks/${name.organization}/${name.project}`, {
    body: { stackName: name.stack, tags: program?.tags, state },
    onRefusal: (refused) => ifExists(refused) ?? ifOrganizationMissing(refused, name, server),
  });
}

export async function removeStack(server: Server, name: StackName, force: boolean): Promise<void> {
  const notEmpty = new PurlinError("STACK_NOT_EMPTY", `'${name.stack}' still has resources, or operations in doubt`);
  try {
    // Another server would remove a stack that has only creates in doubt.
    if (!force && !server.isOurs) assertRemovable(name.stack, (await exportState(server, name)).deployment);
    await server.onStack("DELETE", name, "", {
      query: { force },
      onRefusal: ({ status, message = "" }) =>
        status === 400 && message.includes("still contains resources") ? notEmpty : undefined,
    });
  } catch (error) {
    // The state says what is left, and so what to do about it.
    if (error === notEmpty) assertRemovable(name.stack, (await exportState(server, name)).deployment);
    throw error;
  }
}

export async function renameStack(server: Server, name: StackName, to: StackName): Promise<void> {
  if (to.organization !== name.organization) {
    throw new PurlinError("INVALID_STACK_NAME", "a rename cannot move a stack to another organization", {
      hint: `Copy it there with \`purlin stack migrate ${server.url} NAME --target NEW\`.`,
    });
  }
  const body = { newName: to.stack, newProject: to.project };
  await server.onStack("POST", name, "/rename", { body, onRefusal: ifStackExists(to, server.url) });
}

export async function listLocks(server: Server, name: StackName): Promise<Lock[]> {
  const { activeUpdate: id, currentOperation: operation } = await fetchStack(server, name);
  if (!id || !operation) return [];
  const since = new Date(operation.started * 1000).toISOString();
  return [{ id, holder: `${operation.author}, whose ${operation.kind} began at ${since}` }];
}

function ifOrganizationMissing({ status, message }: Refused, name: StackName, server: Server): PurlinError | undefined {
  if (status !== 404 || message === undefined) return undefined;
  return new PurlinError("STORE_DENIED", `you are in no organization "${name.organization}" on ${server.url}`, {
    hint: "`purlin whoami --verbose` lists yours.",
  });
}

function summarize({ resources = [], manifest, secrets_providers: secretsProvider }: StoredDeployment): Summary {
  const lastUpdate = resources.length > 0 ? Date.parse(manifest?.time ?? "") / 1000 : 0;
  return { resourceCount: resources.length, lastUpdate, secretsProvider };
}

function infoOf(name: StackName, summary: Summary, tags: Record<string, string>, updateInProgress: boolean): StackInfo {
  const { resourceCount = 0, lastUpdate, secretsProvider } = summary;
  return {
    name,
    tags,
    resourceCount,
    updateInProgress,
    lastUpdate: lastUpdate ? new Date(lastUpdate * 1000).toISOString() : "",
    secretsProviderJson: secretsProvider ? JSON.stringify(secretsProvider) : "",
  };
}
