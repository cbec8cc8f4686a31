// For clients that make their own requests. Use undici's functions from here: Node's `fetch` has another version.
import { Agent, type Dispatcher, Pool, ProxyAgent } from "undici";
import { proxyFor } from "./proxy.js";
import type { NetworkSettings } from "./settings.js";
import { tlsOptions } from "./tls.js";

export { type Dispatcher, fetch, interceptors, request, type Response } from "undici";

export type DispatcherOptions = Pick<Pool.Options, "headersTimeout" | "bodyTimeout" | "maxResponseSize"> & {
  /** A Unix socket to connect to, whatever the URL's host. */
  readonly socketPath?: string | undefined;
};

/** Returns a dispatcher that chooses the route for each origin, so also after a redirect. Destroy it when done. */
export function createDispatcher(settings: NetworkSettings, options: DispatcherOptions = {}): Dispatcher {
  const { env } = settings;
  return new Agent({
    factory(origin): Dispatcher {
      settings.admit?.(new URL(origin));
      const tls = new URL(origin).protocol === "https:" ? tlsOptions(settings) : undefined;
      const proxy = options.socketPath ? undefined : proxyFor(origin, env);
      if (!proxy) return new Pool(origin, { ...options, connect: tls });
      return new ProxyAgent({
        ...options,
        // undici always leaves names to a SOCKS proxy, and knows only this spelling.
        uri: proxy.href.replace(/^socks5h:/, "socks5:"),
        // Many proxies allow CONNECT to port 443 only.
        proxyTunnel: false,
        requestTls: tls,
        proxyTls: proxy.protocol === "https:" ? tlsOptions({ ...settings, serverName: undefined }) : undefined,
      });
    },
  });
}
