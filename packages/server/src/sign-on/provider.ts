// The OpenID Connect provider through which people sign on: the authorization code flow, with PKCE.
import { type JsonObject, messageOf, PurlinError } from "@purlin/model";
import type * as oidc from "openid-client";
import type { Outbound } from "../outbound.js";
import { notFound, Refusal } from "../refusal.js";

export interface SignOnSettings {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly signOnIssuer?: string | undefined;
  readonly signOnClientId?: string | undefined;
  readonly signOnScopes?: readonly string[] | undefined;
  readonly signOnGroupsClaim?: string | undefined;
  /** Each is CLAIM=PATTERN. */
  readonly signOnAllow?: readonly string[] | undefined;
}

/** What the browser keeps between its two requests. */
export interface Attempt {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

export const CALLBACK = "/sign-on/callback";
const SECRET_VARIABLE = "PURLIN_SERVER_SIGN_ON_SECRET";
const LOOPBACK = /^http:\/\/(localhost|\[::1\]|127(\.\d+){3})(:\d+)?(\/|$)/;
const REDISCOVER_MS = 3600_000;

export class SignOnProvider {
  #discovered: { readonly configuration: oidc.Configuration; readonly expires: number } | undefined;

  private constructor(
    readonly issuer: string,
    readonly settings: SignOnSettings,
    readonly outbound: Outbound,
  ) {}

  /** Undefined if the operator has named no provider. The provider is first called when somebody signs on. */
  static from(settings: SignOnSettings, outbound: Outbound): SignOnProvider | undefined {
    const { signOnIssuer: issuer, signOnClientId, signOnAllow = [] } = settings;
    if (issuer === undefined) return undefined;
    if (!URL.canParse(issuer) || !(issuer.startsWith("https://") || LOOPBACK.test(issuer)))
      throw new PurlinError("USAGE", "--sign-on-issuer has to be an https:// URL, unless it is on loopback");
    if (!signOnClientId || !outbound.publicUrl) {
      throw new PurlinError("USAGE", "--sign-on-issuer needs --sign-on-client-id and --public-url", {
        hint: `Register the server with the provider. Its redirect URI is the public URL followed by ${CALLBACK}.`,
      });
    }
    const malformed = signOnAllow.find((rule) => !/^[^=]+=./.test(rule));
    if (malformed !== undefined)
      throw new PurlinError("USAGE", `--sign-on-allow takes CLAIM=PATTERN, which ${malformed} is not`);
    return new SignOnProvider(new URL(issuer).href, settings, outbound);
  }

  get groupsClaim(): string {
    return this.settings.signOnGroupsClaim ?? "groups";
  }

  /** Returns where to send the browser. */
  async begin(): Promise<{ location: string; attempt: Attempt }> {
    const client = await import("openid-client");
    const configuration = await this.#configuration();
    const attempt = {
      state: client.randomState(),
      nonce: client.randomNonce(),
      verifier: client.randomPKCECodeVerifier(),
    };
    // Some providers refuse a scope that they do not know.
    const offered = configuration.serverMetadata().scopes_supported ?? ["profile", "email"];
    const usual = ["profile", "email", "groups"].filter((scope) => offered.includes(scope));
    const { href } = client.buildAuthorizationUrl(configuration, {
      redirect_uri: this.outbound.publicUrl + CALLBACK,
      scope: [...new Set(["openid", ...usual, ...(this.settings.signOnScopes ?? [])])].join(" "),
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
    });
    return { location: href, attempt };
  }

  /** Takes the query with which the browser has come back, and returns the person's verified claims. */
  async finish(query: URLSearchParams, { state, nonce, verifier }: Attempt): Promise<JsonObject> {
    const client = await import("openid-client");
    const configuration = await this.#configuration();
    const url = new URL(`${this.outbound.publicUrl}${CALLBACK}?${query.toString()}`);
    try {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await client.authorizationCodeGrant(configuration, url, checks);
      const claims = tokens.claims();
      if (!claims) throw new Error("the provider gave no ID token");
      // Providers differ in which of the two has the name and the groups.
      const isComplete = Object.hasOwn(claims, this.groupsClaim) && (claims.preferred_username ?? claims.email);
      const asksMore = !isComplete && configuration.serverMetadata().userinfo_endpoint;
      return {
        ...(asksMore && (await client.fetchUserInfo(configuration, tokens.access_token, claims.sub))),
        ...claims,
      } as JsonObject;
    } catch (error) {
      throw new Refusal(401, `The sign-on has failed: ${reasonOf(error)}.`);
    }
  }

  async #configuration(): Promise<oidc.Configuration> {
    if (this.#discovered && this.#discovered.expires > Date.now()) return this.#discovered.configuration;
    const client = await import("openid-client");
    const secret = this.settings.env[SECRET_VARIABLE]?.trim();
    const authenticate: oidc.ClientAuth = (server, ...rest) => {
      if (!secret) return client.None()(server, ...rest);
      const takesBasic = server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true;
      return (takesBasic ? client.ClientSecretBasic : client.ClientSecretPost)(secret)(server, ...rest);
    };

    const forLoopback = LOOPBACK.test(this.issuer) ? [client.allowInsecureRequests] : [];
    const configuration = await client
      .discovery(new URL(this.issuer), this.settings.signOnClientId ?? "", undefined, authenticate, {
        execute: [client.enableNonRepudiationChecks, ...forLoopback],
        [client.customFetch]: (url, options) => this.#fetch(url, options),
      })
      .catch((error: unknown) => {
        throw new Refusal(502, `Bad Gateway: the identity provider ${this.issuer} cannot be used: ${reasonOf(error)}`);
      });
    this.#discovered = { configuration, expires: Date.now() + REDISCOVER_MS };
    return configuration;
  }

  /** Goes through the proxies and authorities of the server's environment. */
  async #fetch(url: string, options: oidc.CustomFetchOptions): Promise<Response> {
    const { createDispatcher, fetch } = await import("@purlin/http/dispatcher");
    const dispatcher = createDispatcher({ env: this.outbound.env });
    try {
      const answer = await fetch(url, { ...(options as Parameters<typeof fetch>[1]), dispatcher });
      return new Response(await answer.arrayBuffer(), { status: answer.status, headers: [...answer.headers] });
    } finally {
      await dispatcher.destroy();
    }
  }
}

export function providerOf({ signOn }: { readonly signOn: SignOnProvider | undefined }): SignOnProvider {
  if (signOn) return signOn;
  throw notFound("identity provider on a server without --sign-on-issuer");
}

/** The library's own message is general. The provider's error code or the cause says what went wrong. */
function reasonOf(error: unknown): string {
  const { error: code, cause } = error as { error?: unknown; cause?: unknown };
  if (typeof code === "string") return `the provider answers ${code}`;
  return messageOf(cause instanceof Error ? cause : error);
}
