// Chooses a proxy by the rules of Go's standard library, so that Purlin and its providers take the same route.
// The libraries for Node know no address ranges in NO_PROXY, and send loopback requests to the proxy.
import { BlockList, isIP } from "node:net";
import { domainToASCII } from "node:url";
import { PurlinError } from "@purlin/model";
import type { Variables } from "./settings.js";

const LOOPBACK = "localhost,127.0.0.0/8,::1";
const PROXY_SCHEMES = ["http:", "https:", "socks5:", "socks5h:"];

/** Returns the proxy for a request, or nothing if it goes direct. */
export function proxyFor(target: URL | string, env: Variables): URL | undefined {
  const url = new URL(target);
  const name = proxyVariable(url, env);
  if (name === undefined) return undefined;
  const host = withoutBrackets(url.hostname);
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const exceptions = `${LOOPBACK},${env.NO_PROXY || env.no_proxy || ""}`.toLowerCase().split(",");
  return exceptions.some((entry) => matches(entry.trim(), host, port)) ? undefined : parseProxy(name, env);
}

/** Returns the name of the variable that sets a proxy for the URL's scheme. Upper case wins. */
export function proxyVariable({ protocol }: URL, env: Variables): string | undefined {
  const name = protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  return [name, name.toLowerCase()].find((spelling) => env[spelling]?.trim());
}

function parseProxy(name: string, env: Variables): URL {
  const text = env[name]?.trim() ?? "";
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (url?.hostname && PROXY_SCHEMES.includes(url.protocol) && hasValidEscapes(url)) return url;
  // The value is left out, since it may hold a password.
  throw new PurlinError("NETWORK_SETTING_INVALID", `${name} is not the URL of a proxy`, {
    hint: "Write http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT. Percent-encode a user name and password.",
  });
}

function hasValidEscapes({ username, password }: URL): boolean {
  try {
    decodeURIComponent(username + password);
    return true;
  } catch {
    return false;
  }
}

/** An entry is `*`, a range of addresses, or an address or domain with an optional port. Others match nothing. */
function matches(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const range = /^([^/]+)\/(\d+)$/.exec(entry);
  if (range) return isInRange(host, range[1] ?? "", Number(range[2]));
  const [, named = entry, onlyPort = port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  const name = withoutBrackets(named);
  if (isIP(name) || isIP(host)) return isInRange(host, name);
  const domain = domainToASCII(name.replace(/^\*?\./, ""));
  const isForSubdomainsOnly = /^\*?\./.test(name);
  return domain !== "" && (host.endsWith(`.${domain}`) || (host === domain && !isForSubdomainsOnly));
}

/** Without `prefix`, the range is the one address. */
function isInRange(host: string, network: string, prefix?: number): boolean {
  const bits = isIP(network) === 6 ? 128 : 32;
  if (!isIP(host) || !isIP(network) || (prefix ?? 0) > bits) return false;
  const range = new BlockList();
  range.addSubnet(network, prefix ?? bits, familyOf(network));
  return range.check(host, familyOf(host));
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}
