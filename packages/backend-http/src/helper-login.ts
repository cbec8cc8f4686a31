import { messageOf } from "@purlin/model";
import type { HelperLogin } from "@purlin/protocol/purlin/v1/backend";
import type { HelperAnswer, HelperContext } from "@purlin/workspace";

type Credentials = Pick<HelperAnswer, "accessToken" | "headers" | "expiresAt">;

/** The credentials that a helper has given for one server. It is asked again when they expire or are refused. */
export class HelperCredentials {
  readonly #url: string;
  readonly #login: HelperLogin;
  readonly #context: HelperContext;
  #current: Promise<Credentials>;

  constructor(url: string, accessToken: string, login: HelperLogin, context: HelperContext) {
    this.#url = url;
    this.#login = login;
    this.#context = context;
    this.#current = Promise.resolve({ ...login, accessToken });
  }

  /** A refused request has had no effect, so it is sent once more. */
  async use<Reply extends { status: number }>(send: (credentials: Credentials) => Promise<Reply>): Promise<Reply> {
    let used = this.#current;
    const { expiresAt } = await used;
    if (expiresAt > 0 && expiresAt <= Date.now()) used = this.#renew(used, "expired");
    const reply = await send(await used);
    return reply.status === 401 ? send(await this.#renew(used, "rejected")) : reply;
  }

  /** Calls that have used the same credentials share one renewal. If that fails, the server judges the old ones. */
  #renew(used: Promise<Credentials>, reason: "expired" | "rejected"): Promise<Credentials> {
    if (this.#current !== used) return this.#current;
    return (this.#current = this.#ask(reason).catch(async (error: unknown) => {
      this.#context.notify?.(`the login to ${this.#url} cannot be renewed: ${messageOf(error)}`);
      return { ...(await used), expiresAt: 0 };
    }));
  }

  async #ask(reason: "expired" | "rejected"): Promise<Credentials> {
    const { askCredentialHelper, hasServerCredentials, helperError } = await import("@purlin/workspace");
    const answer = await askCredentialHelper(this.#login, { reason, selectedBackendUrl: this.#url }, this.#context);
    if (hasServerCredentials(answer)) return answer;
    throw helperError(this.#login.path, "gives no token and no header");
  }
}
