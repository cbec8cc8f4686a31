// For SDKs that take a Node agent.
import { Agent as HttpAgent, type AgentOptions, type ClientRequest } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIP, isIPv6, type Socket } from "node:net";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { Agent, type AgentConnectOpts } from "agent-base";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { proxyRefusal } from "./failure.js";
import { proxyFor } from "./proxy.js";
import type { NetworkSettings } from "./settings.js";
import { type TlsOptions, tlsOptions } from "./tls.js";

/** Returns one agent for both http and https, which chooses the route for each request. Destroy it when done. */
export function createAgent(settings: NetworkSettings, options: AgentOptions = {}): HttpAgent {
  return new RoutingAgent(settings, { keepAlive: true, ...options });
}

class RoutingAgent extends Agent {
  readonly #settings: NetworkSettings;
  readonly #options: AgentOptions;
  readonly #routes = new Map<string, HttpAgent>();
  #tls: TlsOptions | undefined;

  constructor(settings: NetworkSettings, options: AgentOptions) {
    // The agents of the routes hold the sockets, so the limits are theirs.
    super({ keepAlive: options.keepAlive });
    this.#settings = settings;
    this.#options = options;
  }

  connect(_request: ClientRequest, options: AgentConnectOpts): HttpAgent {
    const { host = "localhost", port, secureEndpoint: isSecure } = options;
    const origin = `${isSecure ? "https" : "http"}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
    this.#settings.admit?.(new URL(origin));
    const proxy = proxyFor(origin, this.#settings.env);
    if (isSecure) Object.assign(options, (this.#tls ??= tlsOptions(this.#settings)));
    // In a tunnel to an address, Node would compare the certificate with the proxy's name.
    if (isSecure && proxy && isIP(host) && !this.#settings.serverName)
      options.checkServerIdentity = (_name: string, certificate: PeerCertificate): Error | undefined =>
        checkServerIdentity(host, certificate);
    const key = `${isSecure} ${proxy?.href}`;
    const agent = this.#routes.get(key) ?? this.#createRoute(isSecure, proxy);
    this.#routes.set(key, agent);
    return agent;
  }

  override destroy(): void {
    for (const agent of this.#routes.values()) agent.destroy();
    super.destroy();
  }

  #createRoute(isSecure: boolean, proxy: URL | undefined): HttpAgent {
    if (!proxy) return isSecure ? new HttpsAgent(this.#options) : new HttpAgent(this.#options);
    // With socks5h the proxy looks names up, as it always does for Go.
    if (proxy.protocol.startsWith("socks"))
      return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), this.#options);
    const tls = proxy.protocol === "https:" && tlsOptions({ ...this.#settings, serverName: undefined });
    const options = { ...this.#options, ...tls };
    return isSecure ? new TunnelAgent(proxy.href, options) : new HttpProxyAgent(proxy.href, options);
  }
}

/** Fails when the proxy refuses a tunnel. Its base class would pass the refusal on as the server's own answer. */
class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(request: ClientRequest, options: AgentConnectOpts): Promise<Socket> {
    let status = 0;
    request.once("proxyConnect", ({ statusCode }: { statusCode: number }) => (status = statusCode));
    const socket = await super.connect(request, options);
    if (status === 200) return socket;
    socket.destroy();
    throw proxyRefusal(status);
  }
}
