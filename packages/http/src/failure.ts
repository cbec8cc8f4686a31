// Turns the error of a request that got no answer into its cause and a next step.
import { errnoOf, isPurlinError, messageOf } from "@purlin/model";
import { proxyFor, proxyVariable } from "./proxy.js";
import type { NetworkSettings } from "./settings.js";

export interface NetworkFailure {
  /** Such as ECONNREFUSED. */
  readonly code: string;
  /** To follow "URL cannot be reached: ". It names the proxy, without its password. */
  readonly reason: string;
  readonly hint: string;
  /** Another attempt would fail in the same way. */
  readonly isPermanent: boolean;
}

const MAX_CAUSES = 8;
const UNTRUSTED = /^(UNABLE_TO_(GET_ISSUER|VERIFY)|.*SELF_SIGNED|CERT_(UNTRUSTED|SIGNATURE)|INVALID_(CA|PURPOSE))/;
const OUT_OF_DATE = /^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/;
const OTHER_TLS = /^(EPROTO$|ERR_SSL_|ERR_TLS_|CERT_)/;
const NO_SUCH_NAME = /^(ENOTFOUND|EAI_AGAIN)$/;
const NO_CONNECTION = /^(ECONNREFUSED|E(HOST|NET)UNREACH|EADDRNOTAVAIL|ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)$/;
const INTERRUPTED = /^(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_(SOCKET|PRX_CONN|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;
/** How `proxyRefusal` and undici word it. */
const PROXY_STATUS = /^(?:the proxy answered |Proxy response \(|Proxy Authentication Required \()(\d{3})/;

export function proxyRefusal(status: number): Error {
  return Object.assign(new Error(`the proxy answered ${status}`), { code: "ERR_PROXY_REFUSED" });
}

/**
 * Finds the network's failure among an error's causes, and returns nothing if there is none.
 * Without `url`, the request is taken to be for an https server that `NO_PROXY` does not list.
 */
export function describeNetworkFailure(
  error: unknown,
  settings: NetworkSettings,
  url: URL | string = "https://server.invalid",
): NetworkFailure | undefined {
  const causes = causesOf(error);
  const invalid = causes.find((cause) => isPurlinError(cause, "NETWORK_SETTING_INVALID"));
  if (invalid) return { code: invalid.code, reason: invalid.message, hint: invalid.hint ?? "", isPermanent: true };
  const proxy = proxyInUse(url, settings);
  for (const cause of causes.reverse()) {
    const failure = classify(cause, settings, proxy?.variable);
    if (failure) return proxy ? { ...failure, reason: `${failure.reason} (through the proxy ${proxy.host})` } : failure;
  }
  return undefined;
}

function classify(error: unknown, settings: NetworkSettings, proxy: string | undefined): NetworkFailure | undefined {
  const code = errnoOf(error) ?? "";
  const message = messageOf(error).trim() || code;
  const failure = (hint: string, isPermanent: boolean, reason = message): NetworkFailure => ({
    code,
    reason,
    hint,
    isPermanent,
  });
  const checkProxy = proxy && `Check the proxy in ${proxy}, or list the host in NO_PROXY.`;
  const status = Number(PROXY_STATUS.exec(message)?.[1]);
  if (status) {
    const hint =
      status === 407
        ? `Put the proxy's user name and password into ${proxy ?? "HTTPS_PROXY"}: http://USER:PASSWORD@HOST:PORT.`
        : "Have the proxy allow this host, or list the host in NO_PROXY.";
    return {
      ...failure(hint, status < 500 && status !== 429, `the proxy answered ${status}`),
      code: "ERR_PROXY_REFUSED",
    };
  }
  if (UNTRUSTED.test(code)) return failure(trustHint(settings), true, `its certificate is not trusted: ${message}`);
  if (OUT_OF_DATE.test(code)) return failure("Check this machine's clock, or have the certificate renewed.", true);
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") return failure("Use a host name that the certificate lists.", true);
  if (OTHER_TLS.test(code)) {
    // OpenSSL's messages have addresses and source lines around the cause.
    const cause = /SSL routines:[^:]*:([^:]+)/.exec(message)?.[1] ?? message;
    const hint = /alert.*certificate/.test(cause)
      ? "The server wants a client certificate that it trusts."
      : "Check that the server speaks TLS on that port. If it does not, write http:// in its URL.";
    return failure(hint, true, `the TLS handshake failed: ${cause}`);
  }
  if (NO_SUCH_NAME.test(code))
    return failure(checkProxy ?? "Check the host's name. Behind a proxy, set HTTPS_PROXY.", code === "ENOTFOUND");
  if (NO_CONNECTION.test(code))
    return failure(
      checkProxy ?? "Check the address, and that the server runs. Behind a proxy, set HTTPS_PROXY.",
      false,
    );
  if (INTERRUPTED.test(code) || (error as Error).name === "TimeoutError")
    return failure(checkProxy ?? "Check the network and the server, and run the command again.", false);
  return undefined;
}

function trustHint({ authorities }: NetworkSettings): string {
  const places = authorities?.setting ?? "the system's store, SSL_CERT_FILE or NODE_EXTRA_CA_CERTS";
  return `Add its certificate authority to ${places}.`;
}

function proxyInUse(url: URL | string, { env }: NetworkSettings): { variable?: string; host: string } | undefined {
  try {
    const proxy = proxyFor(url, env);
    return proxy && { variable: proxyVariable(new URL(url), env), host: proxy.host };
  } catch {
    // A URL that is not valid was not the route of any request.
    return undefined;
  }
}

/** Returns the error and its causes, outermost first. A host with several addresses fails with a list of errors. */
function causesOf(error: unknown): unknown[] {
  const causes: unknown[] = [];
  for (let next = error; typeof next === "object" && next !== null && causes.length < MAX_CAUSES;) {
    causes.push(next);
    const { cause, errors } = next as { cause?: unknown; errors?: unknown };
    next = cause ?? (Array.isArray(errors) ? errors[0] : undefined);
  }
  return causes;
}
