// Makes the SDK's clients from the options.
import { readFile } from "node:fs/promises";
import type { Agent } from "node:http";
import { S3Client, type S3ClientConfig } from "@aws-sdk/client-s3";
import {
  AssumeRoleCommand,
  AssumeRoleWithWebIdentityCommand,
  type Credentials,
  GetCallerIdentityCommand,
  STSClient,
} from "@aws-sdk/client-sts";
import { fromIni } from "@aws-sdk/credential-provider-ini";
import { withProcessVariables } from "@purlin/http";
import { errnoOf, PurlinError } from "@purlin/model";
import { loadSharedConfigFiles } from "@smithy/core/config";
import { invalidBackend } from "../settings.js";
import type { Keys, S3Options } from "./options.js";
import type { WebIdentity } from "./roles.js";

/** How long a connection may be silent. */
const TIMEOUT_MS = 60_000;

type Service = "s3" | "sts";
type ClientConfig = S3Options["client"] &
  Pick<S3ClientConfig, "requestHandler"> & {
    readonly region: string;
    readonly endpoint: string | undefined;
    readonly ignoreConfiguredEndpointUrls: true;
  };

/** Logs in, and returns a client of S3. */
export async function connect(options: S3Options, agent: Agent, abortSignal?: AbortSignal): Promise<S3Client> {
  const { login, role, accounts } = options;
  const stsConfig = await configOf("sts", options, agent);
  const sts = (credentials?: Keys): STSClient =>
    quietly(() => new STSClient({ ...stsConfig, credentials: credentials && { ...credentials } }));

  async function logIn(): Promise<Keys> {
    if (login.kind === "keys") return login.keys;
    if (login.kind === "webIdentity") {
      const command = new AssumeRoleWithWebIdentityCommand({
        ...login.request,
        WebIdentityToken: await tokenOf(login),
      });
      // This call is not signed. The empty keys keep the SDK from looking for any.
      return keysIn(await sts({ accessKeyId: "", secretAccessKey: "" }).send(command, { abortSignal }));
    }
    const { requestHandler, region, endpoint } = stsConfig;
    const init = {
      ...options.profile,
      ignoreCache: true,
      parentClientConfig: { region },
      clientConfig: { requestHandler },
    };
    if (login.kind === "chain") return sts().config.credentialDefaultProvider(init)();
    // SSO's client gets `clientConfig` too, so only the client that assumes a profile's role is given the endpoint.
    const roleAssumer: NonNullable<Parameters<typeof fromIni>[0]>["roleAssumer"] = async (source, request) =>
      keysIn(await sts(source).send(new AssumeRoleCommand(request), { abortSignal }));
    return fromIni({ ...init, ...(endpoint && { roleAssumer }) })();
  }

  const first = await logIn();
  const credentials = role ? keysIn(await sts(first).send(new AssumeRoleCommand(role), { abortSignal })) : first;
  if (accounts.allowed.length > 0 || accounts.forbidden.length > 0) {
    const { Account: account = "" } = await sts(credentials).send(new GetCallerIdentityCommand(), { abortSignal });
    if (accounts.forbidden.includes(account) || (accounts.allowed.length > 0 && !accounts.allowed.includes(account)))
      throw invalidBackend(`the backend's settings do not allow the account ${account}`, "Check the credentials.");
  }
  const config = await configOf("s3", options, agent);
  return quietly(
    () =>
      new S3Client({
        ...config,
        credentials: { ...credentials },
        forcePathStyle: options.usesPathStyle,
      }),
  );
}

async function configOf(service: Service, options: S3Options, agent: Agent): Promise<ClientConfig> {
  const endpoint = options.endpoints[service] ?? (await profileEndpoint(service, options));
  return {
    ...options.client,
    region: options.regions[service],
    endpoint,
    // The SDK would look in the process's variables and their profile, which may not be the ones given.
    ignoreConfiguredEndpointUrls: true,
    // An endpoint is used as it is. The SDK would refuse it beside either of these.
    ...(endpoint && { useFipsEndpoint: false, useDualstackEndpoint: false }),
    requestHandler: { httpAgent: agent, httpsAgent: agent, socketTimeout: TIMEOUT_MS },
  };
}

async function profileEndpoint(service: Service, options: S3Options): Promise<string | undefined> {
  const { configFile } = await loadSharedConfigFiles({ ...options.profile, ignoreCache: true });
  const profile = configFile[options.profile.profile];
  if (!options.usesProfileEndpoints || profile?.ignore_configured_endpoint_urls === "true") return undefined;
  return configFile[`services.${profile?.services}`]?.[`${service}.endpoint_url`] ?? profile?.endpoint_url;
}

async function tokenOf({ token }: WebIdentity): Promise<string> {
  if ("text" in token) return token.text;
  const text = await readFile(token.path, "utf8").catch((error: unknown) => {
    throw new PurlinError("FILE_UNREADABLE", `${token.path} cannot be read (${errnoOf(error)})`);
  });
  return text.trim();
}

function keysIn({ Credentials: given }: { Credentials?: Credentials | undefined }): Keys {
  if (!given?.AccessKeyId || !given.SecretAccessKey) throw new Error("STS gave no credentials");
  return { accessKeyId: given.AccessKeyId, secretAccessKey: given.SecretAccessKey, sessionToken: given.SessionToken };
}

/** On Node 20 a new client prints advice about later SDKs, unless the process has this variable. */
function quietly<Client>(create: () => Client): Client {
  return withProcessVariables({ AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" }, create);
}
