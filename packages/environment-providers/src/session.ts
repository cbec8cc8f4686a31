// One call of a provider: its connections, its deadline, and the wording of its failure.
import type { Agent } from "node:http";
import type { Plain, Provider, ProviderCall, Schema } from "@purlin/environments";
import { describeNetworkFailure, type NetworkSettings } from "@purlin/http";
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { type Environment, positiveNumber } from "@purlin/plugin-kit";

export interface TokenRequest {
  readonly cloud: "aws" | "azure" | "gcp" | "vault";
  /** What the cloud expects of a CI job's token, unless it is set up otherwise. */
  readonly audience: string | undefined;
  readonly subjectAttributes: readonly string[] | undefined;
}

/** Where providers run: in a user's command, or on a server. */
export interface Surroundings {
  readonly env: Environment;
  /** Whether the credentials of this machine may be used. On a server they may not. */
  readonly usesAmbientCredentials: boolean;
  /** Gives an OIDC token that identifies this run, if there is one. */
  readonly identityToken: (request: TokenRequest, session: Session) => Promise<string | undefined>;
  /** Throws for an address that must not be called. */
  readonly admit?: ((origin: URL) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

const DEFAULT_TIMEOUT_SECONDS = 60;
const MAX_REASON_CHARACTERS = 600;

export class Session {
  readonly #ended = new AbortController();
  readonly #cleanUps: (() => unknown)[] = [];

  constructor(
    readonly surroundings: Surroundings,
    readonly call: ProviderCall,
  ) {}

  get env(): Environment {
    return this.surroundings.env;
  }

  /** Aborts when the call has ended, for whatever reason. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** An SDK may retry a refused address or reword the error, so a refusal ends the whole call at once. */
  network(settings: NetworkSettings = { env: this.env }): NetworkSettings {
    const admit = (origin: URL): void => {
      this.signal.throwIfAborted();
      try {
        this.surroundings.admit?.(origin);
      } catch (error) {
        this.#ended.abort(error);
        throw error;
      }
    };
    return { ...settings, admit };
  }

  async agent(settings?: NetworkSettings): Promise<Agent> {
    const agent = (await import("@purlin/http/agent")).createAgent(this.network(settings));
    this.onEnd(() => agent.destroy());
    return agent;
  }

  onEnd(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  identityToken(request: TokenRequest): Promise<string | undefined> {
    return this.surroundings.identityToken(request, this);
  }

  /** Fails where the credentials of this machine may not stand in for `missing`. */
  allowAmbientCredentials(missing: string): void {
    if (!this.surroundings.usesAmbientCredentials)
      throw failure(`it needs ${missing}, since a server lends no credentials of its own`);
  }

  async run(name: string, work: () => Promise<Plain>): Promise<Plain> {
    const seconds = positiveNumber(this.env, "PURLIN_ENV_TIMEOUT", DEFAULT_TIMEOUT_SECONDS);
    const late = failure(`it gave no answer within ${seconds} s`, "PURLIN_ENV_TIMEOUT sets the seconds.");
    const timer = setTimeout(() => this.#ended.abort(late), seconds * 1000);
    const stop = AbortSignal.any([this.signal, ...(this.surroundings.signal ? [this.surroundings.signal] : [])]);
    try {
      stop.throwIfAborted();
      return await new Promise<Plain>((resolve, reject) => {
        stop.addEventListener("abort", () => reject(stop.reason as Error));
        work().then(resolve, reject);
      });
    } catch (error) {
      throw this.surroundings.signal?.aborted ? new PurlinError("CANCELLED", "cancelled") : this.#explain(name, error);
    } finally {
      clearTimeout(timer);
      this.#ended.abort();
      await Promise.allSettled(this.#cleanUps.map((cleanUp) => Promise.resolve().then(cleanUp)));
    }
  }

  /** The SDK's error is not kept as the cause, since it may hold the request with its credentials. */
  #explain(name: string, error: unknown): PurlinError {
    const known = isPurlinError(error) ? undefined : describeNetworkFailure(error, { env: this.env });
    const reason = (known?.reason ?? messageOf(error)).replace(/[\s\p{Cc}]+/gu, " ").trim();
    const hint = isPurlinError(error) ? error.hint : known?.hint;
    return failure(`${name} failed: ${reason.slice(0, MAX_REASON_CHARACTERS)}`, hint);
  }
}

export function failure(message: string, hint?: string): PurlinError {
  return new PurlinError("ENVIRONMENT_PROVIDER_FAILED", message, { hint });
}

export interface ProviderSpec {
  readonly inputs: Schema;
  readonly outputs: Schema;
  /** The inputs match their schema. */
  readonly open: (inputs: never, session: Session) => Promise<Plain>;
}

export function providersOf(
  specs: Readonly<Record<string, ProviderSpec>>,
  surroundings: Surroundings,
): Record<string, Provider> {
  const providers = Object.entries(specs).map(([name, { inputs, outputs, open }]): [string, Provider] => [
    name,
    {
      inputs,
      outputs,
      open(call) {
        const session = new Session(surroundings, call);
        return session.run(name, () => open(call.inputs as never, session));
      },
    },
  ]);
  return Object.fromEntries(providers);
}

/** Fetches each member of a map at the same time. A failure names its member. */
export async function fetchEach<T>(
  wanted: Readonly<Record<string, T>>,
  fetch: (item: T) => Promise<Plain>,
): Promise<Record<string, Plain>> {
  const fetched = Object.entries(wanted).map(async ([name, item]): Promise<[string, Plain]> => {
    try {
      return [name, await fetch(item)];
    } catch (error) {
      if (describeNetworkFailure(error, { env: {} })) throw error;
      throw failure(`for ${name}: ${messageOf(error)}`, isPurlinError(error) ? error.hint : undefined);
    }
  });
  return Object.fromEntries(await Promise.all(fetched));
}
