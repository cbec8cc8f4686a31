// Finds the public keys of an issuer. Any user can register an issuer, so its addresses are checked like a webhook's.
import { isJsonObject, type JsonObject } from "@purlin/model";
import type { JWTVerifyGetKey } from "jose";
import { LRUCache } from "lru-cache";
import type { IssuerRow } from "../database/access-tables.js";
import type { Outbound } from "../outbound.js";
import { Refusal } from "../refusal.js";
import { post } from "../webhooks/post.js";

const MAX_DOCUMENT_BYTES = 256 * 1024;
const KEEP_MS = 3600_000;

export class IssuerKeys {
  readonly #discovered: LRUCache<string, JWTVerifyGetKey>;

  constructor(outbound: Outbound) {
    this.#discovered = new LRUCache({
      max: 1000,
      ttl: KEEP_MS,
      ignoreFetchAbort: true,
      fetchMethod: (url) => discover(outbound, url),
    });
  }

  /** Discovered keys are fetched again when a token names one that is not among them. */
  async of({ url, jwks }: Pick<IssuerRow, "url" | "jwks">): Promise<JWTVerifyGetKey> {
    if (jwks === null) return this.#discovered.forceFetch(url);
    const { createLocalJWKSet } = await import("jose");
    return createLocalJWKSet(JSON.parse(jwks) as { keys: [] });
  }
}

/** An issuer may be written with or without a slash at its end. */
export function isSameIssuer(one: string, other: unknown): boolean {
  return typeof other === "string" && one.replace(/\/$/, "") === other.replace(/\/$/, "");
}

async function discover(outbound: Outbound, url: string): Promise<JWTVerifyGetKey> {
  const document = await getJson(outbound, `${url.replace(/\/$/, "")}/.well-known/openid-configuration`);
  if (!isSameIssuer(url, document.issuer) || typeof document.jwks_uri !== "string" || !URL.canParse(document.jwks_uri))
    throw unavailable(`the discovery document of ${url} names another issuer, or no jwks_uri`);
  const { createRemoteJWKSet, customFetch } = await import("jose");
  return createRemoteJWKSet(new URL(document.jwks_uri), {
    [customFetch]: async (address: string) => Response.json(await getJson(outbound, address)),
  });
}

async function getJson(outbound: Outbound, address: string): Promise<JsonObject> {
  const url = new URL(address);
  const isAllowed = isAllowedHost(outbound, url);
  const hint = `The server's operator allows a private or http:// issuer with \`purlin serve --allow-host ${url.host}\``;
  if (!isAllowed && url.protocol !== "https:") throw unavailable(`${url.origin} is not https. ${hint}`);
  let isPrivate = false;
  const mayDial = (ip: string): boolean => isAllowed || outbound.mayDial(ip) || !(isPrivate = true);
  const request = {
    url,
    method: "GET",
    headers: { accept: "application/json", "user-agent": "purlin" },
    maxReplyBytes: MAX_DOCUMENT_BYTES,
  } as const;
  const { status, body } = await post({ ...outbound, mayDial }, request);
  if (status === 0) throw unavailable(isPrivate ? `${url.host} has a private address. ${hint}` : body);
  try {
    const document: unknown = JSON.parse(body);
    if (status === 200 && isJsonObject(document)) return document;
  } catch {
    // The parser's message would quote the answer.
  }
  throw unavailable(`${address} answers ${status}, and not with a JSON document`);
}

function isAllowedHost(outbound: Outbound, url: URL): boolean {
  try {
    outbound.admit(url);
    return true;
  } catch {
    return false;
  }
}

function unavailable(why: string): Refusal {
  return new Refusal(424, `Failed Dependency: the issuer's keys cannot be fetched: ${why}`);
}
