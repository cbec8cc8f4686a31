// Reads from one repository of an OCI registry, and logs in when it is challenged to.
import { type Json, PurlinError } from "@purlin/model";
import { getJson, isRefusal, type Link, type Refusal } from "@purlin/plugin-host/download";
import type { ComponentContext } from "@purlin/plugin-kit";
import { at, badReply, type CliConfig, isText, secureUrl } from "@purlin/terraform-registry";
import { findOciCredentials, type OciCredentials } from "./oci-credentials.js";

export class OciRepository {
  readonly base: URL;
  #credentials: OciCredentials | undefined;
  #authorization: string | undefined;

  constructor(
    readonly host: string,
    readonly name: string,
    readonly config: CliConfig,
    readonly context: ComponentContext,
  ) {
    this.base = secureUrl(`https://${host}/v2/${name}/`);
  }

  /** Logs in at most once for each request, since a token may expire between two. */
  async send<T>(url: URL, accept: string, get: (link: Link) => Promise<T>): Promise<T> {
    const attempt = (): Promise<T> => {
      const authorization = url.origin === this.base.origin && this.#authorization;
      return get({ url: url.href, headers: { accept, ...(authorization && { authorization }) } });
    };
    try {
      return await attempt().catch(async (error: unknown) => {
        if (!isRefusal(error) || error.status !== 401 || url.origin !== this.base.origin) throw error;
        this.#authorization = await this.#logIn(error);
        return attempt();
      });
    } catch (error) {
      if (!isRefusal(error) || error.isThrottled || error.status >= 407) throw error;
      throw new PurlinError(error.code, error.message, { hint: this.#hintFor(error) });
    }
  }

  async #logIn(refusal: Refusal): Promise<string> {
    const { config, context } = this;
    this.#credentials ??= await findOciCredentials(`${this.host}/${this.name}`, config, context.env);
    const { basic, accessToken, refreshToken } = this.#credentials ?? {};
    const challenge = String(refusal.headers["www-authenticate"] ?? "");
    const parameter = (name: string): string => new RegExp(`\\b${name}="([^"]*)"`, "i").exec(challenge)?.[1] ?? "";
    if (!/^bearer /i.test(challenge)) {
      if (basic) return `Basic ${basic}`;
      throw refusal;
    }
    if (accessToken && !this.#authorization) return `Bearer ${accessToken}`;
    const realm = secureUrl(parameter("realm"));
    const wanted = { service: parameter("service"), scope: `repository:${this.name}:pull` };
    if (!refreshToken) for (const [key, value] of Object.entries(wanted)) realm.searchParams.set(key, value);
    const link: Link = refreshToken
      ? {
          url: realm.href,
          form: { ...wanted, grant_type: "refresh_token", refresh_token: refreshToken, client_id: "purlin" },
        }
      : { url: realm.href, headers: basic ? { authorization: `Basic ${basic}` } : {} };
    const answer = (await getJson(link, context)) as Json;
    const token = at(answer, "access_token") || at(answer, "token");
    if (isText(token)) return `Bearer ${token}`;
    throw badReply(realm, "its answer has no token");
  }

  #hintFor({ isDenied }: Refusal): string {
    if (!isDenied) return "Check the provider's address, and the repository_template of oci_mirror.";
    const logIn = `\`docker login ${this.host}\``;
    return this.#credentials
      ? `The credentials from ${this.#credentials.origin} may not read ${this.name}. Replace them, or check the repository_template of oci_mirror.`
      : `Run ${logIn}, or add an oci_credentials block to the CLI configuration.`;
  }
}
