// The variables that HashiCorp's own client reads.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Authorities, NetworkSettings } from "@purlin/http";
import { errnoOf, isJsonObject } from "@purlin/model";
import type { Environment } from "../passphrase.js";
import { invalidSetting, readCount, readSwitch } from "./key-manager.js";

const DEFAULT_RETRIES = 2;
const DEFAULT_TIMEOUT_MS = 60_000;
const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

export interface VaultSettings {
  /** With no slash at its end. */
  readonly url: string;
  /** For a `unix://` address, such as a Vault agent's. */
  readonly socketPath: string | undefined;
  readonly network: NetworkSettings;
  readonly headers: Readonly<Record<string, string>>;
  readonly retries: number;
  readonly timeoutMs: number;
  readonly followsRedirect: boolean;
}

/** A server and an identity there, instead of those that the variables name. An empty token is none. */
export interface VaultLogin {
  readonly address: string;
  readonly token: string;
  readonly namespace?: string | undefined;
}

export function readVaultSettings(env: Environment, login?: VaultLogin): VaultSettings {
  const variable = login ? "the address" : env.VAULT_SERVER_URL ? "VAULT_SERVER_URL" : "VAULT_ADDR";
  const address = (login?.address ?? env[variable])?.trim();
  const example = "Set it to the server's URL, such as https://vault.example.com:8200.";
  if (!address) throw invalidSetting("VAULT_ADDR is not set", example);
  const socketPath = /^unix:\/\/(.+)/.exec(address)?.[1];
  if (!socketPath && !(/^https?:\/\//.test(address) && URL.canParse(address)))
    throw invalidSetting(`${variable} is not a URL`, example);
  const proxy = env.VAULT_PROXY_ADDR || env.VAULT_HTTP_PROXY;
  return {
    url: socketPath ? "http://localhost" : address.replace(/\/+$/, ""),
    socketPath,
    network: {
      env: proxy ? { ...env, HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "", no_proxy: "" } : env,
      authorities: authoritiesOf(env),
      insecure: readSwitch("VAULT_SKIP_VERIFY", env.VAULT_SKIP_VERIFY),
      clientCertificate: clientCertificateOf(env),
      serverName: env.VAULT_TLS_SERVER_NAME,
    },
    headers: headersOf(env, login ?? { token: ambientVaultToken(env), namespace: env.VAULT_NAMESPACE }),
    retries: readCount("VAULT_MAX_RETRIES", env.VAULT_MAX_RETRIES) ?? DEFAULT_RETRIES,
    timeoutMs: millisecondsOf(env.VAULT_CLIENT_TIMEOUT) || DEFAULT_TIMEOUT_MS,
    followsRedirect: !readSwitch("VAULT_DISABLE_REDIRECTS", env.VAULT_DISABLE_REDIRECTS),
  };
}

function authoritiesOf({ VAULT_CACERT, VAULT_CACERT_BYTES, VAULT_CAPATH }: Environment): Authorities {
  if (!VAULT_CACERT && VAULT_CACERT_BYTES) return { setting: "VAULT_CACERT_BYTES", pem: VAULT_CACERT_BYTES };
  if (!VAULT_CACERT && VAULT_CAPATH) return { setting: "VAULT_CAPATH", path: VAULT_CAPATH };
  return { setting: "VAULT_CACERT", path: VAULT_CACERT };
}

function clientCertificateOf(env: Environment): NetworkSettings["clientCertificate"] {
  if (!env.VAULT_CLIENT_CERT && !env.VAULT_CLIENT_KEY) return undefined;
  const read = (name: string): string => {
    const path = env[name];
    if (!path) throw invalidSetting(`${name} is not set`, "Set both VAULT_CLIENT_CERT and VAULT_CLIENT_KEY.");
    try {
      return readFileSync(path, "utf8");
    } catch (error) {
      throw invalidSetting(`${name} cannot be read: ${errnoOf(error)}`, "Set it to the path of a file in PEM form.");
    }
  };
  return { cert: read("VAULT_CLIENT_CERT"), key: read("VAULT_CLIENT_KEY") };
}

export function ambientVaultToken(env: Environment): string {
  return (env.VAULT_SERVER_TOKEN || env.VAULT_TOKEN || savedToken(env)).trim();
}

function headersOf(env: Environment, { token, namespace }: Omit<VaultLogin, "address">): Record<string, string> {
  return {
    ...extraHeaders(env.VAULT_HEADERS),
    // A Vault agent may demand this one.
    "X-Vault-Request": "true",
    ...(token && { "X-Vault-Token": token }),
    ...(namespace && { "X-Vault-Namespace": namespace }),
  };
}

/** What `vault login` has left. An agent may add the token instead, so there need be none. */
function savedToken(env: Environment): string {
  try {
    return readFileSync(join(env.HOME || homedir(), ".vault-token"), "utf8");
  } catch {
    return "";
  }
}

function extraHeaders(json: string | undefined): Record<string, string> {
  let headers: unknown;
  try {
    headers = JSON.parse(json || "{}");
  } catch {
    // The parser's message would quote the values.
  }
  const isAllowed = ([name, value]: [string, unknown]): boolean =>
    typeof value === "string" && !/^x-vault-/i.test(name);
  if (isJsonObject(headers) && Object.entries(headers).every(isAllowed)) return headers as Record<string, string>;
  throw invalidSetting("VAULT_HEADERS has to be a JSON object of strings, with no name that starts with X-Vault-");
}

/** Reads whole seconds, or a duration such as `1m30s`. */
function millisecondsOf(text = ""): number {
  const duration = /^\d+$/.test(text) ? `${text}s` : text;
  const parts = [...duration.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/g)];
  if (parts.map(([part]) => part).join("") !== duration)
    throw invalidSetting("VAULT_CLIENT_TIMEOUT has to be a duration, such as 30s");
  return Math.ceil(parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0));
}
