// Requests to a registry or a network mirror.
import { type Json, PurlinError } from "@purlin/model";
import { type Answer, getBytes, getFile, getJson, isRefusal, type Link } from "@purlin/plugin-host/download";
import type { ComponentContext } from "@purlin/plugin-kit";
import type { CliConfig } from "./cli-config.js";
import { findToken, type Token, tokenVariable } from "./tokens.js";

/** A request carries the token of the `host` that is passed, and none without one. */
export class Server {
  readonly #tokens = new Map<string, Token | undefined>();

  constructor(
    readonly config: CliConfig,
    readonly context: Pick<ComponentContext, "cwd" | "env" | "output">,
  ) {}

  json(url: URL, host: string): Promise<Json> {
    return this.#send(url, host, (link) => getJson(link, this.context) as Promise<Json>);
  }

  answer(url: URL, host: string): Promise<Answer> {
    return this.#send(url, host, (link) => getBytes(link, this.context));
  }

  bytes(url: URL): Promise<Buffer> {
    return this.#send(url, undefined, async (link) => (await getBytes(link, this.context)).body);
  }

  file(url: URL, path: string, host?: string): Promise<string> {
    return this.#send(url, host, (link) => getFile(link, path, this.context, () => undefined));
  }

  async #send<T>(url: URL, host: string | undefined, get: (link: Link) => Promise<T>): Promise<T> {
    if (host && !this.#tokens.has(host)) this.#tokens.set(host, await findToken(host, this.config, this.context));
    const token = host ? this.#tokens.get(host) : undefined;
    try {
      return await get({ url: url.href, headers: token ? { authorization: `Bearer ${token.value}` } : {} });
    } catch (error) {
      if (!isRefusal(error) || error.isThrottled || error.status >= 407) throw error;
      throw new PurlinError(error.code, error.message, { hint: hintFor(error.isDenied, host, token) });
    }
  }
}

function hintFor(isDenied: boolean, host: string | undefined, token: Token | undefined): string {
  if (!host)
    return "The registry links to a file that cannot be fetched. Check that this network may reach it, or choose another version.";
  if (token)
    return isDenied
      ? `The token from ${token.origin} is refused. Replace it with one that has not expired, and that may read this address.`
      : `Check the address, and that the token from ${token.origin} may read it.`;
  const variable = tokenVariable(host);
  const logIn = `${variable ? `set ${variable}, or ` : ""}run \`tofu login ${host}\``;
  return isDenied ? `It needs a token: ${logIn}.` : `Check the address. If it is private, ${logIn}.`;
}
