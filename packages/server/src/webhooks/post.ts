// Sends one request to a URL that a user has given, such as a webhook's.
import { lookup } from "node:dns/promises";
import { isIP, isIPv6 } from "node:net";
import { describeNetworkFailure, type NetworkSettings, proxyFor } from "@purlin/http";
import { errnoOf, messageOf } from "@purlin/model";
import type { Outbound } from "../outbound.js";

export interface Post {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  /** The default is POST. */
  readonly method?: "GET" | undefined;
  readonly body?: string | undefined;
  /** A longer answer is cut off. */
  readonly maxReplyBytes?: number | undefined;
}

export interface Reply {
  /** Zero if no answer came. `body` then says why. */
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: string;
}

export const TIMEOUT_MS = 20_000;
export const ALLOW_HINT = "The server's operator allows one with `purlin serve --allow-webhook-network`.";
const MAX_REPLY_BYTES = 4096;
/** Nothing was sent, so the host's next address can be tried. */
const NOT_CONNECTED = /^(ECONNREFUSED|E(HOST|NET)UNREACH|EADDRNOTAVAIL|EAFNOSUPPORT|UND_ERR_CONNECT_TIMEOUT)$/;

/**
 * Looks the host up once, and dials an address that has passed the check, so that a second look-up cannot lead
 * elsewhere. A proxy is given that address too. A redirect is an answer like any other.
 */
export async function post(outbound: Outbound, request: Post, stop?: AbortSignal): Promise<Reply> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = stop ? AbortSignal.any([stop, timeout]) : timeout;
  const host = hostOf(request.url);
  try {
    const addresses = (await lookup(host, { all: true })).map(({ address }) => address).filter(outbound.mayDial);
    for (const address of addresses) {
      try {
        return await postTo(address, settingsFor(request.url, outbound), request, signal);
      } catch (error) {
        if (address === addresses.at(-1) || !NOT_CONNECTED.test(errnoOf(error) ?? "")) throw error;
      }
    }
    return noReply(`${host} has only private addresses. ${ALLOW_HINT}`);
  } catch (error) {
    if (timeout.aborted) return noReply(`${host} did not answer within ${TIMEOUT_MS / 1000} seconds`);
    const reason = describeNetworkFailure(error, { env: outbound.env }, request.url)?.reason ?? messageOf(error);
    return noReply(`${host} cannot be reached: ${reason}`);
  }
}

/** Returns the host's name, or its address without brackets. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[(.*)\]$/, "$1");
}

/** The host's name, and not the address that is dialled, chooses the proxy and has to be in the certificate. */
function settingsFor(url: URL, { env }: Outbound): NetworkSettings {
  const exceptions = proxyFor(url, env) ? "" : "*";
  const host = hostOf(url);
  return { env: { ...env, NO_PROXY: exceptions, no_proxy: exceptions }, serverName: isIP(host) ? undefined : host };
}

async function postTo(
  address: string,
  settings: NetworkSettings,
  { url, headers, body, method, maxReplyBytes = MAX_REPLY_BYTES }: Post,
  signal: AbortSignal,
): Promise<Reply> {
  const { createDispatcher } = await import("@purlin/http/dispatcher");
  const dispatcher = createDispatcher(settings);
  try {
    const response = await dispatcher.request({
      origin: `${url.protocol}//${isIPv6(address) ? `[${address}]` : address}${url.port && `:${url.port}`}`,
      path: url.pathname + url.search,
      method: method ?? "POST",
      headers: { ...headers, host: url.host },
      body: body ?? null,
      signal,
    });
    return {
      status: response.statusCode,
      headers: response.headers,
      body: await readStart(response.body, maxReplyBytes),
    };
  } finally {
    await dispatcher.destroy();
  }
}

async function readStart(body: AsyncIterable<Buffer>, maxBytes: number): Promise<string> {
  let start = Buffer.alloc(0);
  try {
    for await (const chunk of body) {
      start = Buffer.concat([start, chunk]);
      if (start.length >= maxBytes) break;
    }
  } catch {
    // The status has arrived, and it alone decides whether the event was delivered.
  }
  return start.subarray(0, maxBytes).toString();
}

function noReply(why: string): Reply {
  return { status: 0, headers: {}, body: why };
}
