// The policy packs that a server requires of a stack, and their archives.
import { createHash } from "node:crypto";
import { describeNetworkFailure } from "@purlin/http";
import { createDispatcher, request } from "@purlin/http/dispatcher";
import { isJsonObject, type JsonObject, mapValues, messageOf, PurlinError } from "@purlin/model";
import type { Handlers } from "@purlin/protocol";
import type {
  BackendDefinition,
  PublishPolicyPackRequest,
  RequiredPolicyPack,
} from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { Reply } from "./api.js";
import { checked, type Server } from "./server.js";

export interface Requirements {
  readonly requiredPolicies?: readonly Requirement[] | null;
}

interface Requirement {
  readonly name: string;
  readonly version?: number;
  readonly versionTag?: string;
  readonly packLocation?: string;
  readonly config?: JsonObject | null;
  readonly environments?: readonly string[] | null;
  readonly purlin?: { readonly path: string; readonly checksum: string };
}

interface Announced {
  readonly version: number;
  readonly uploadURI: string;
  readonly requiredHeaders?: Readonly<Record<string, string>>;
  readonly purlin?: { readonly path: string };
}

interface Upload {
  readonly body: Buffer;
  readonly headers: Readonly<Record<string, string>>;
}

/** For another server, which may take larger archives than ours does. */
const MAX_ARCHIVE_BYTES = 256 * 1024 ** 2;

export function policyHandlers(server: () => Server): Handlers<typeof BackendDefinition> {
  return {
    listRequiredPolicyPacks: async (name) => ({
      packs: packsIn(server(), checked(name), await fetchRequirements(server(), checked(name))),
    }),
    downloadPolicyPack: async ({ location }) => ({ data: await transfer(server(), location) }),
    publishPolicyPack: async (published) => ({ version: await publish(server(), published) }),
  };
}

/** Refuses an update that would not run a required pack, as when one was enabled after the caller had asked. */
export function assertRequirementsMet(
  server: Server,
  name: StackName,
  requirements: Requirements,
  fingerprints: readonly string[],
): void {
  const missing = packsIn(server, name, requirements).filter(({ fingerprint }) => !fingerprints.includes(fingerprint));
  if (missing.length === 0) return;
  const names = missing.map((pack) => `${pack.name} ${pack.version}`).join(", ");
  throw new PurlinError("POLICY_REQUIRED", `${server.url} now requires policy packs that were not loaded: ${names}`, {
    hint: "Run the command again.",
  });
}

/** A server that cannot list the packs names them for a new preview, which is never started. */
function fetchRequirements(server: Server, name: StackName): Promise<Requirements> {
  if (server.capabilities.has("stack-policy-packs")) return server.onStack("GET", name, "/policypacks");
  if (server.isOurs) return Promise.resolve({});
  const body = { name: name.project, config: {}, options: { dryRun: true }, metadata: {} };
  return server.onStack("POST", name, "/preview", { body, isRepeatable: true });
}

function packsIn(
  { url }: Server,
  { organization }: StackName,
  { requiredPolicies }: Requirements,
): RequiredPolicyPack[] {
  return (requiredPolicies ?? []).map(({ name, version, versionTag, packLocation, config, environments, purlin }) => {
    if (environments?.length) {
      const message = `the required policy pack ${name} takes settings from environments, which Purlin does not open`;
      throw new PurlinError("POLICY_REQUIRED", message, { hint: "Put those settings in the pack's config." });
    }
    const settings = mapValues(config ?? {}, (entry) => (isJsonObject(entry) ? entry : { enforcementLevel: entry }));
    const configJson = JSON.stringify(settings);
    const archiveId = digestOf(purlin?.checksum ?? [url, organization, name, version, versionTag]);
    return {
      name,
      version: versionTag || String(version),
      configJson,
      location: purlin?.path ?? packLocation ?? "",
      checksum: purlin?.checksum ?? "",
      archiveId,
      fingerprint: digestOf([archiveId, configJson]),
    };
  });
}

function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

async function publish(
  server: Server,
  { organization, descriptionJson, archive }: PublishPolicyPackRequest,
): Promise<string> {
  const body = JSON.parse(descriptionJson) as { name: string; versionTag?: string };
  const packs = `/api/orgs/${encodeURIComponent(organization)}/policypacks`;
  const {
    version,
    uploadURI,
    requiredHeaders = {},
    purlin,
  } = await server.api.call<Announced>("POST", packs, { body });
  await transfer(server, purlin?.path ?? uploadURI, {
    body: Buffer.from(archive?.data ?? []),
    headers: requiredHeaders,
  });
  const tag = body.versionTag || String(version);
  const path = `${packs}/${encodeURIComponent(body.name)}/versions/${encodeURIComponent(tag)}/complete`;
  await server.api.call("POST", path, { isRepeatable: server.isOurs });
  return tag;
}

/** Downloads or uploads an archive. A link to anywhere but the server is its own credential, and gets no token. */
async function transfer({ api }: Server, location: string, upload?: Upload): Promise<Buffer> {
  const method = upload ? "PUT" : "GET";
  if (location.startsWith("/")) {
    // As a query, the link's signature stays out of the log.
    const { pathname, searchParams } = new URL(location, api.connection.url);
    const options = { ...upload, query: Object.fromEntries(searchParams), rawStatuses: [], isRepeatable: true };
    return (await api.call<Reply>(method, pathname, options)).body;
  }
  const url = URL.parse(location);
  if (!url) throw new PurlinError("STORE_FAILED", `${api.connection.url} gives no link to the archive`);
  const { env, insecure } = api.connection;
  const isServer = url.origin === new URL(api.connection.url).origin;
  const dispatcher = createDispatcher({ env, insecure: insecure && isServer }, { maxResponseSize: MAX_ARCHIVE_BYTES });
  try {
    const { statusCode, body } = await request(url, { method, ...upload, dispatcher });
    if (statusCode >= 300) throw new Error(`it answered ${statusCode}`);
    return Buffer.from(await body.arrayBuffer());
  } catch (error) {
    const known = describeNetworkFailure(error, { env }, url);
    const message = `the archive cannot be ${upload ? "sent to" : "had from"} ${url.origin}: ${known?.reason ?? messageOf(error)}`;
    throw new PurlinError("STORE_FAILED", message, { hint: known?.hint });
  } finally {
    await dispatcher.destroy();
  }
}
