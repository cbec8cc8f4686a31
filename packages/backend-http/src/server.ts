import { PurlinError } from "@purlin/model";
import { isEnabled, positiveNumber } from "@purlin/plugin-kit";
import type { ExchangedToken, OpenRequest } from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { Api, type ApiListeners, type CallOptions, type Connection } from "./api.js";
import { exchangeToken } from "./exchange.js";
import { ifStackMissing } from "./failures.js";

const NAME = /^(?!\.+$)[\w.-]{1,100}$/;
/** A server that is not there at all is reported quickly. */
const FIRST_RETRY_MS = 3000;
const DEFAULT_MAX_REQUEST_MIB = 32;

/** An open backend. */
export class Server {
  private constructor(
    readonly api: Api,
    readonly user: string,
    readonly organizations: readonly string[],
    readonly defaultOrganization: string,
    readonly capabilities: ReadonlySet<string>,
    readonly exchanged: ExchangedToken | undefined,
    /** What is larger is split between requests. */
    readonly maxRequestBytes: number,
  ) {}

  static async open(request: OpenRequest, env: Connection["env"], listeners?: ApiListeners): Promise<Server> {
    const connection = connectionFor(request, env);
    const maxRequestMib = positiveNumber(env, "PURLIN_MAX_REQUEST_MIB", DEFAULT_MAX_REQUEST_MIB);
    const exchanged = request.exchange && (await exchangeToken(connection, request.exchange, listeners));
    const api = new Api({ ...connection, token: exchanged?.accessToken ?? connection.token }, listeners);
    const retryForMs = FIRST_RETRY_MS;
    try {
      const [user, offered, preferred] = await Promise.all([
        api.call<{ githubLogin?: string; organizations?: { githubLogin: string }[] }>("GET", "/api/user", {
          retryForMs,
        }),
        ifPresent<{ capabilities?: { capability: string }[] }>(api, "/api/capabilities", { retryForMs }),
        request.defaultOrganization
          ? undefined
          : ifPresent<Record<string, string>>(api, "/api/user/organizations/default", { retryForMs }),
      ]);
      if (!user.githubLogin) throw new PurlinError("STORE_FAILED", `${api.connection.url} does not say who you are`);
      // Go reads a field's name in any case, so servers differ in how they write it.
      const suggested = Object.entries(preferred ?? {}).find(([name]) => name.toLowerCase() === "githublogin")?.[1];
      return new Server(
        api,
        user.githubLogin,
        user.organizations?.map(({ githubLogin }) => githubLogin) ?? [],
        request.defaultOrganization || suggested || user.githubLogin,
        new Set(offered?.capabilities?.map(({ capability }) => capability)),
        exchanged,
        Math.floor(maxRequestMib * 1024 ** 2),
      );
    } catch (error) {
      await api.close();
      throw error;
    }
  }

  get url(): string {
    return this.api.connection.url;
  }

  /** Whether it is Purlin's server, which has more routes. */
  get isOurs(): boolean {
    return this.capabilities.has("purlin");
  }

  /** Whether to send journal entries. Another server may replay them differently, so it gets whole states. */
  get takesJournals(): boolean {
    return this.isOurs && !isEnabled(this.api.connection.env, "PULUMI_DISABLE_JOURNALING");
  }

  onStack<T = unknown>(method: string, name: StackName, rest: string, options: CallOptions = {}): Promise<T> {
    const ifMissing = ifStackMissing(name, this.url);
    return this.api.call<T>(method, stackPath(name) + rest, {
      ...options,
      onRefusal: (refused) => options.onRefusal?.(refused) ?? ifMissing(refused),
    });
  }

  requireOurs(what: string): void {
    if (this.isOurs) return;
    throw new PurlinError("BACKEND_UNSUPPORTED", `${what} needs Purlin's own server, which ${this.url} is not`);
  }
}

/** Names are checked before they become part of a path. */
export function checked(name: StackName | undefined): StackName {
  const { organization = "", project = "", stack = "" } = name ?? {};
  for (const [kind, text] of Object.entries({ organization, project, stack })) {
    if (NAME.test(text)) continue;
    throw new PurlinError("INVALID_STACK_NAME", `${JSON.stringify(text)} cannot be the name of the ${kind}`, {
      hint: "A name has 1 to 100 letters, digits, dashes, underscores and dots, and not only dots.",
    });
  }
  return { organization, project, stack };
}

export function stackPath({ organization, project, stack }: StackName): string {
  return `/api/stacks/${organization}/${project}/${stack}`;
}

/** Undefined where the server has no such thing. */
export async function ifPresent<T>(api: Api, path: string, options: CallOptions = {}): Promise<T | undefined> {
  const absent = new Error();
  try {
    return await api.call<T>("GET", path, {
      ...options,
      onRefusal: ({ status }) => (status === 404 ? absent : undefined),
    });
  } catch (error) {
    if (error === absent) return undefined;
    throw error;
  }
}

function connectionFor(request: OpenRequest, env: Connection["env"]): Connection {
  const { url, accessToken: token, insecure, renewableLogin, helperLogin } = request;
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || parsed.username || parsed.password || parsed.search || parsed.hash) {
    throw new PurlinError(
      "BACKEND_URL_INVALID",
      "the URL of a server is http(s)://HOST[:PORT][/PATH], and nothing more",
      {
        hint: "The token goes into PULUMI_ACCESS_TOKEN, or is asked for by `purlin login`.",
      },
    );
  }
  if (token === "" && !renewableLogin && !helperLogin && !request.exchange) {
    throw new PurlinError("LOGIN_REQUIRED", `you are not logged in to ${url}`, {
      hint: `Run \`purlin login ${url}\`, or set PULUMI_ACCESS_TOKEN.`,
    });
  }
  if (!/^[!-~]*$/.test(token))
    throw new PurlinError("LOGIN_REQUIRED", "the access token has characters that no token has");
  return { url: url.replace(/\/+$/, ""), token, renewableLogin, helperLogin, insecure, env };
}
