// Limits on the rate of requests and of failed sign-ins. Each instance counts by itself.
import ipaddr from "ipaddr.js";
import { LRUCache } from "lru-cache";
import { hashOf } from "../access/tokens.js";
import { Refusal } from "../refusal.js";

export interface LimitSettings {
  /** Requests in a minute with one token. Zero is no limit, here and below. */
  readonly rateLimit?: number | undefined;
  /** Different wrong credentials in a minute from one address. */
  readonly signInLimit?: number | undefined;
}

/** What the limits need of a call. */
interface Origin {
  readonly address: string;
  readonly token: string | undefined;
}

/** What the limits need of a route. */
interface Limited<Call, T> {
  readonly path: string;
  readonly admits?: "anyone" | "lease" | undefined;
  admit(call: Call): Promise<T>;
}

const DEFAULT_RATE_LIMIT = 60_000;
const DEFAULT_SIGN_IN_LIMIT = 30;
/** Many jobs may share an address, so it gets the requests of this many tokens. */
const TOKENS_PER_ADDRESS = 10;
/** Nobody guesses a credential this long. It is tried even after many failures, so a neighbour locks nobody out. */
const UNGUESSABLE_LENGTH = 40;
const MINUTE_MS = 60_000;
const MAX_KEYS = 100_000;

/** A token bucket for each key. It holds a minute's worth, and refills evenly. */
class Buckets {
  /** When each bucket will be full again. */
  readonly #fullAt = new LRUCache<string, number>({ max: MAX_KEYS });

  constructor(
    readonly perMinute: number,
    readonly what: string,
  ) {}

  /** Throws if the bucket is empty. With a negative count, it puts back what was taken. */
  take(key: string, count = 1): void {
    if (this.perMinute === 0) return;
    const now = Date.now();
    const fullAt = Math.max(this.#fullAt.get(key) ?? 0, now) + (count * MINUTE_MS) / this.perMinute;
    const seconds = Math.ceil((fullAt - now - MINUTE_MS - 1) / 1000);
    if (seconds <= 0 || count < 0) return void this.#fullAt.set(key, fullAt);
    const message = `Too Many Requests: the limit is ${this.perMinute} ${this.what} in a minute. Try again in ${seconds} s`;
    throw new Refusal(429, message, undefined, { "retry-after": String(seconds) });
  }
}

export class RateLimits {
  readonly #byToken: Buckets;
  readonly #byAddress: Buckets;
  readonly #failures: Buckets;
  /** Hashes of the short credentials that have worked, and of all that have failed. Trying one again is no guess. */
  readonly #tried = new LRUCache<string, true>({ max: MAX_KEYS });

  constructor({ rateLimit = DEFAULT_RATE_LIMIT, signInLimit = DEFAULT_SIGN_IN_LIMIT }: LimitSettings) {
    this.#byToken = new Buckets(rateLimit, "requests with one token");
    this.#byAddress = new Buckets(rateLimit * TOKENS_PER_ADDRESS, "requests from one address");
    this.#failures = new Buckets(signInLimit, "failed sign-ins from one address");
  }

  /** Admits a call to a route within the limits. An update's own writes are never held up, nor is the health check. */
  async admit<Call extends Origin, T>(route: Limited<Call, T>, call: Call): Promise<T> {
    const { address, token } = call;
    if (route.admits === "lease" || route.path === "/healthz") return route.admit(call);
    if (token) this.#byToken.take(hashOf(token));
    this.#byAddress.take(networkOf(address));
    // A route for anyone does not check the token, so its success would make a guess look like a token that works.
    return token && route.admits !== "anyone"
      ? this.signIn(address, token, () => route.admit(call))
      : route.admit(call);
  }

  /** Runs `attempt`, and counts it as a failure if that is refused with 401. */
  async signIn<T>(address: string, credential: string, attempt: () => Promise<T>): Promise<T> {
    const network = networkOf(address);
    const key = hashOf(`${network} ${credential}`);
    if (this.#tried.get(key)) return attempt();
    const isGuessable = credential.length < UNGUESSABLE_LENGTH;
    if (isGuessable) {
      // It is counted beforehand, or guesses that arrive together would all be tried.
      this.#failures.take(network);
      this.#tried.set(key, true);
    }
    let hasFailed = false;
    try {
      return await attempt();
    } catch (error) {
      hasFailed = error instanceof Refusal && error.status === 401;
      if (hasFailed && !isGuessable && !this.#tried.has(key)) this.#failures.take(network);
      if (hasFailed) this.#tried.set(key, true);
      // The credential may not have been looked at.
      if (!(error instanceof Refusal)) this.#tried.delete(key);
      throw error;
    } finally {
      if (isGuessable && !hasFailed) this.#failures.take(network, -1);
    }
  }
}

/** One IPv6 client has a whole /64. */
function networkOf(address: string): string {
  const parsed = ipaddr.isValid(address) ? ipaddr.process(address) : undefined;
  return parsed?.toByteArray().slice(0, 8).join(".") ?? address;
}
