import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { isPurlinError, jsonSize, messageOf, PurlinError } from "@purlin/model";
import { describeExit, type ExitStatus } from "@purlin/plugin-kit";
import {
  type Channel,
  type Client,
  createClient,
  isRpcError,
  type Network,
  type RpcError,
  StatusCode,
} from "@purlin/protocol";
import { InputPropertiesError } from "@purlin/protocol/pulumi/errors";
import {
  ConfigureErrorMissingKeys,
  ErrorResourceInitFailed,
  ResourceProviderDefinition,
} from "@purlin/protocol/pulumi/provider";
import { ComponentDefinition } from "@purlin/protocol/purlin/v1/component";
import type { ProviderProcess } from "../context/ports.js";
import type { Parameterization } from "./package-spec.js";
import { InDoubtError } from "./provider.js";

export type ProviderClient = Client<typeof ResourceProviderDefinition>;

/** A connection breaks a moment before its process is seen to end, and the way it ended is worth that wait. */
const EXIT_NOTICE_MS = 1000;
const CANCEL_TIMEOUT_MS = 2000;
const LARGE_REQUEST_BYTES = 4 * 1024 ** 2;
const LOST_REPLY: readonly number[] = [
  StatusCode.unavailable,
  StatusCode.cancelled,
  StatusCode.deadlineExceeded,
  StatusCode.resourceExhausted,
];

/** Calls to one provider process, with its failures put into words. */
export class Connection {
  readonly client: ProviderClient;
  readonly #channel: Channel;
  readonly #process: ProviderProcess;
  readonly #closing = new AbortController();
  readonly #oneAtATime = pLimit(1);
  #exit: ExitStatus | undefined;
  #capabilities: Promise<readonly string[]> | undefined;
  #cancelled: Promise<unknown> | undefined;

  constructor(
    readonly name: string,
    process: ProviderProcess,
    network: Network,
  ) {
    this.#process = process;
    this.#channel = network.connect(process.address);
    const { signal } = this.#closing;
    setMaxListeners(0, signal);
    this.client = createClient(ResourceProviderDefinition, {
      ...this.#channel,
      // Closing a channel lets its calls run on, and a provider that we did not start cannot be stopped.
      unary: (path, request, options) => this.#channel.unary(path, request, { signal, ...options }),
    });
    void process.exited.then((exit) => (this.#exit = exit));
  }

  async call<T>(method: string, send: (client: ProviderClient) => Promise<T>): Promise<T> {
    if (this.#closing.signal.aborted)
      throw new PurlinError("CANCELLED", `the provider "${this.name}" was stopped before ${method}`);
    if (this.#exit) throw new PurlinError("PROVIDER_DIED", this.#describeDeath(this.#exit, `before ${method}`));
    try {
      return await send(this.client);
    } catch (error) {
      throw await this.#explain(method, error);
    }
  }

  /**
   * `call`, for a method that answers quickly and changes nothing. Large requests take turns, since each is in memory
   * several times while it is sent.
   */
  query<T>(method: string, request: object, send: (client: ProviderClient) => Promise<T>): Promise<T> {
    const call = (): Promise<T> => this.call(method, send);
    return jsonSize(request) > LARGE_REQUEST_BYTES ? this.#oneAtATime(call) : call();
  }

  async cancel(): Promise<void> {
    this.#cancelled ??= this.client
      .cancel({}, { signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) })
      .catch(() => undefined);
    await this.#cancelled;
  }

  /** Only our own providers have any. */
  capabilities(): Promise<readonly string[]> {
    return (this.#capabilities ??= createClient(ComponentDefinition, this.#channel)
      .handshake({}, { signal: this.#closing.signal })
      .then(
        ({ capabilities }) => capabilities,
        () => [],
      ));
  }

  async parameterize(value: Parameterization): Promise<void> {
    await this.call("Parameterize", (client) => client.parameterize({ parameters: { $case: "value", value } }));
  }

  async close(graceMs?: number): Promise<void> {
    if (!this.#exit && !this.#process.attached && graceMs !== 0) await this.cancel();
    this.#closing.abort();
    this.#channel.close();
    await this.#process.stop(graceMs);
  }

  async #explain(method: string, error: unknown): Promise<unknown> {
    // Our own providers send coded errors. Anything else that is not a status arose on this side.
    if (!isRpcError(error)) return error;
    if ((method === "Create" || method === "Update") && error.detail("pulumirpc.ErrorResourceAwaitFailed"))
      return new PurlinError("RESOURCE_AWAITING", `it is not ready yet: ${error.message}`);
    if (
      LOST_REPLY.includes(error.status) ||
      (error.status === StatusCode.internal && /RST_STREAM/.test(error.message))
    ) {
      if (this.#closing.signal.aborted) {
        return new InDoubtError("CANCELLED", `the provider "${this.name}" was stopped during ${method}`, {
          hint: "Whatever it was changing stays on record as pending.",
        });
      }
      const exit = await this.#awaitExit();
      const hint = "Whatever it was changing stays on record as pending. Its last output may say why it failed.";
      if (exit) return new InDoubtError("PROVIDER_DIED", this.#describeDeath(exit, `during ${method}`), { hint });
      return new InDoubtError(
        "PROVIDER_UNREACHABLE",
        `the provider "${this.name}" did not finish ${method}: ${error.message}`,
        { hint },
      );
    }
    const message =
      error.status === StatusCode.unimplemented
        ? `the provider "${this.name}" does not support ${method}: ${error.message}`
        : error.message;
    return new PurlinError("PROVIDER_ERROR", [message, ...detailsOf(error)].join("\n  - "), { cause: error });
  }

  async #awaitExit(): Promise<ExitStatus | undefined> {
    if (this.#cancelled || this.#process.attached) return this.#exit;
    return Promise.race([this.#process.exited, sleep(EXIT_NOTICE_MS, undefined, { ref: false })]);
  }

  #describeDeath(exit: ExitStatus, when: string): string {
    return `the provider "${this.name}" ${describeExit(exit)} ${when}`;
  }
}

/** The status that a provider answered with, if that is what the error stands for. */
export function statusOf(error: unknown): RpcError | undefined {
  return isPurlinError(error) && isRpcError(error.cause) ? error.cause : undefined;
}

/** For a reply that cannot be read: the call has had its effect all the same. */
export function unreadableReply(name: string, error: unknown): InDoubtError {
  return new InDoubtError(
    "PROVIDER_BAD_REPLY",
    `the reply of the provider "${name}" cannot be read: ${messageOf(error)}`,
    {
      hint: "Whatever it was changing stays on record as pending. Report this to the provider's authors.",
    },
  );
}

function detailsOf(error: RpcError): string[] {
  const missing = error.detail("pulumirpc.ConfigureErrorMissingKeys");
  const invalid = error.detail("pulumirpc.InputPropertiesError");
  const unready = error.detail("pulumirpc.ErrorResourceInitFailed");
  const reasons = new Set(unready ? ErrorResourceInitFailed.decode(unready).reasons : []);
  return [
    ...[...reasons].filter((reason) => !error.message.includes(reason)),
    ...(missing ? ConfigureErrorMissingKeys.decode(missing).missingKeys : []).map(
      ({ name, description }) => `the config key ${name.replace(":config:", ":")} is required: ${description}`,
    ),
    ...(invalid ? InputPropertiesError.decode(invalid).errors : []).map(
      ({ propertyPath, reason }) => `${propertyPath}: ${reason}`,
    ),
  ];
}
