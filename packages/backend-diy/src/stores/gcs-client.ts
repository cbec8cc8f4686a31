import type { Agent } from "node:http";
import { createRequire } from "node:module";
import { Storage, type StorageOptions } from "@google-cloud/storage";
import type { Environment } from "@purlin/plugin-kit";
import { invalidUrl, readSwitch } from "./url.js";

type Parameters = Partial<Record<string, string>>;

/** An `access_id` other than `-`, and `private_key_path`, only sign URLs. Neither tool does that for state. */
export const CLIENT_PARAMETERS: readonly string[] = ["universe_domain", "anonymous", "access_id", "private_key_path"];

interface AgentChooser {
  getAgent: (uri: string, request: { agent?: Agent }) => Agent | undefined;
}

// The SDK has no option for an agent, and its transport would trust only Node's own authorities behind a proxy.
// This makes the transport use the agent of a request that has one. Other requests are not affected.
const fromSdk = createRequire(createRequire(import.meta.url).resolve("@google-cloud/storage"));
const chooser = fromSdk("teeny-request/build/src/agents.js") as AgentChooser;
const chooseOwn = chooser.getAgent;
chooser.getAgent = (uri, request) => request.agent ?? chooseOwn(uri, request);

export function createClient(parameters: Parameters, env: Environment, agent: Agent): Storage {
  const storage = new Storage({
    ...identityOf(parameters, env),
    universeDomain: parameters.universe_domain || undefined,
    clientOptions: { transporterOptions: { agent } },
  });
  // The SDK reads STORAGE_EMULATOR_HOST by itself too, as a whole URL. Pulumi takes it for a host.
  storage.baseUrl = `${storage.apiEndpoint}/storage/v1`;
  storage.interceptors.push({ request: (request) => ({ uri: "", ...request, agent }) });
  return storage;
}

/** In Pulumi's order. */
function identityOf(parameters: Parameters, env: Environment): StorageOptions {
  const { STORAGE_EMULATOR_HOST: emulator, GOOGLE_CREDENTIALS: credentials, GOOGLE_OAUTH_ACCESS_TOKEN: token } = env;
  const isAnonymous = readSwitch(parameters, "anonymous") || parameters.access_id === "-";
  if (emulator)
    return { apiEndpoint: emulator.includes("://") ? emulator : `http://${emulator}`, projectId: "emulator" };
  if (isAnonymous) return sending({});
  if (!credentials) {
    return token
      ? sending({ Authorization: `Bearer ${token.trim()}` })
      : { keyFilename: env.GOOGLE_APPLICATION_CREDENTIALS || undefined };
  }
  if (!credentials.trimStart().startsWith("{")) return { keyFilename: credentials };
  try {
    return { credentials: JSON.parse(credentials.trim()) as StorageOptions["credentials"] };
  } catch {
    // The parser's message would quote the key.
    throw invalidUrl("GOOGLE_CREDENTIALS is not valid JSON");
  }
}

/** The headers are all that the SDK asks of an auth client. */
function sending(headers: Readonly<Record<string, string>>): StorageOptions {
  const authClient = { getRequestHeaders: () => Promise.resolve({ ...headers }) };
  return { authClient: authClient as unknown as StorageOptions["authClient"] };
}
