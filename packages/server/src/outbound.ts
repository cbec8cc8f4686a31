// What the server may call on behalf of an environment or a webhook.
import { mapValues, PurlinError } from "@purlin/model";
import { mayDial, parseNetwork } from "./addresses.js";

export interface Outbound {
  /** Only the variables that say how to reach a service. No credential is among them. */
  readonly env: Readonly<Record<string, string>>;
  /** Throws for an address that the operator has not allowed. */
  readonly admit: (origin: URL) => void;
  /** The issuer of the server's OIDC tokens. Without one, it issues none. */
  readonly issuer: string | undefined;
  /** Where users reach the server, without a slash at the end. */
  readonly publicUrl: string | undefined;
  /** Whether a webhook may be sent to this IP address. */
  readonly mayDial: (address: string) => boolean;
}

interface OutboundSettings {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly allowedHosts?: readonly string[] | undefined;
  readonly webhookNetworks?: readonly string[] | undefined;
  readonly publicUrl?: string | undefined;
}

const ROUTING =
  /^((https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|AWS_(CA_BUNDLE|REGION|ENDPOINT_URL.*)|AZURE_AUTHORITY_HOST|CLOUDSDK_API_ENDPOINT_OVERRIDES_.*|VAULT_CA(CERT|PATH)|PURLIN_ENV_TIMEOUT)$/i;
const HOST = /^(\*(?=\.))?([\w.-]+|\[[\da-f:]+\])(?::(\d+))?$/i;

export function outboundOf({ env, allowedHosts = [], webhookNetworks = [], publicUrl }: OutboundSettings): Outbound {
  const malformed = allowedHosts.find((pattern) => !HOST.test(pattern));
  if (malformed !== undefined)
    throw new PurlinError("USAGE", `--allow-host takes HOST[:PORT] or *.DOMAIN, which ${malformed} is not`);
  if (publicUrl !== undefined && !/^https?:\/\/[^?#@\s]+$/.test(publicUrl))
    throw new PurlinError("USAGE", "--public-url has to be like https://purlin.example.com");
  const networks = webhookNetworks.map(parseNetwork);
  const base = publicUrl?.replace(/\/+$/, "");
  return {
    env: mapValues(env, (value, name) => (ROUTING.test(name) ? value : undefined)),
    issuer: base && `${base}/oidc`,
    publicUrl: base,
    mayDial: (address) => mayDial(address, networks),
    admit(origin) {
      if (allowedHosts.some((pattern) => isAllowed(origin, pattern))) return;
      throw new PurlinError("ENVIRONMENT_PROVIDER_FAILED", `the server may not call ${origin.origin}`, {
        hint: "Its operator allows a host with `purlin serve --allow-host`.",
      });
    },
  };
}

/** A pattern with no port stands for https on port 443. */
export function isAllowed({ protocol, hostname, port }: URL, pattern: string): boolean {
  const [, wildcard, host = "", allowedPort] = HOST.exec(pattern.toLowerCase()) ?? [];
  const isSecure = protocol === "https:";
  const hasPort = allowedPort ? allowedPort === (port || (isSecure ? "443" : "80")) : isSecure && port === "";
  return hasPort && (wildcard ? hostname.endsWith(host) : hostname === host);
}
