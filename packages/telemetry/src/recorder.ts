import { AsyncLocalStorage } from "node:async_hooks";
import { appendFileSync } from "node:fs";
import { isPurlinError } from "@purlin/model";
import type { Environment, Telemetry } from "@purlin/plugin-kit";
import { type CallOptions, type Channel, isRpcError, type Network, type Route } from "@purlin/protocol";
import { LOG_LEVELS } from "./levels.js";
import type { Attributes, SpanKind, Tracer } from "./tracer.js";

interface Activity {
  /** The W3C `traceparent` that its children get. */
  readonly id: string | undefined;
  end(error?: unknown): void;
}

const HEALTH = "/grpc.health.";

/**
 * The log and the trace of one process. A call is recorded with its method, its URN, its time and the code of its
 * failure. Payloads and error messages may hold secrets, so they are never recorded.
 */
export class Recorder implements Telemetry {
  readonly #env: Environment;
  readonly #service: string;
  readonly #tracer: Tracer | undefined;
  readonly #current = new AsyncLocalStorage<string | undefined>();

  constructor(env: Environment, service: string, tracer: Tracer | undefined) {
    this.#env = env;
    this.#service = service;
    this.#tracer = tracer;
  }

  log(level: number, text: string): void {
    const { PURLIN_LOG_LEVEL: wanted, PURLIN_LOG_FILE: file } = this.#env;
    if (!(level <= Number(wanted))) return;
    const oneLine = text.trimEnd().replace(/\p{Cc}/gu, (character) =>
      JSON.stringify(character)
        .slice(1, -1)
        .replace(/\p{Cc}/u, "?"),
    );
    const line = `${new Date().toISOString()} ${this.#service}[${process.pid}] v${level} ${oneLine}\n`;
    try {
      if (file) appendFileSync(file, line, { mode: 0o600 });
      else process.stderr.write(line);
    } catch {
      // A log that cannot be written must not stop a deployment.
    }
  }

  span<T>(name: string, subject: string | undefined, work: () => Promise<T>, attributes?: Attributes): Promise<T> {
    return this.#during(this.#begin(name, subject, "INTERNAL", undefined, attributes), work);
  }

  observe(network: Network): Network {
    return {
      connect: (address) => this.#observeChannel(network.connect(address)),
      listen: (services, reach, options) => {
        // Pulumi's SDKs send no `traceparent`, so their calls become children of the span that opened the listener.
        const listening = this.#current.getStore();
        const observed = services.map(
          (service) =>
            new Map(
              [...service].map(([path, route]) => [
                path,
                this.#observeRoute(path, route, listening, reach === "memory"),
              ]),
            ),
        );
        return network.listen(observed, reach, options);
      },
    };
  }

  async close(): Promise<void> {
    this.#current.disable();
    await this.#tracer?.close();
  }

  #observeChannel(channel: Channel): Channel {
    const traced = (options: CallOptions, { id }: Activity): CallOptions =>
      id ? { ...options, metadata: { ...options.metadata, traceparent: id } } : options;
    return {
      isInMemory: channel.isInMemory,
      unary: (path, request, options) => {
        if (path.startsWith(HEALTH)) return channel.unary(path, request, options);
        const call = this.#begin(path.slice(1), options.subject, "CLIENT");
        return this.#during(call, () => channel.unary(path, request, traced(options, call)));
      },
      stream: (path, requests, options) => {
        const call = this.#begin(path.slice(1), undefined, "CLIENT");
        return this.#throughout(call, channel.stream(path, requests, traced(options, call)));
      },
      close: () => channel.close(),
    };
  }

  /** In memory, the caller's record of a call is enough. */
  #observeRoute(path: string, route: Route, listening: string | undefined, isInMemory: boolean): Route {
    const begin = (parent = listening): Activity =>
      isInMemory || path.startsWith(HEALTH)
        ? { id: parent, end: () => undefined }
        : this.#begin(path.slice(1), undefined, "SERVER", parent);
    return route.kind === "unary"
      ? {
          kind: "unary",
          handle: (request, context) =>
            this.#during(begin(context.metadata.traceparent), () => route.handle(request, context)),
        }
      : {
          kind: "stream",
          handle: (requests, context) =>
            this.#throughout(begin(context.metadata.traceparent), route.handle(requests, context)),
        };
  }

  #begin(
    name: string,
    subject: string | undefined,
    kind: SpanKind,
    parent = this.#current.getStore() ?? this.#env.TRACEPARENT,
    attributes?: Attributes,
  ): Activity {
    const started = performance.now();
    const span = this.#tracer?.start(name, kind, subject, parent, attributes);
    const end = (error?: unknown): void => {
      const failure = isPurlinError(error)
        ? error.code
        : isRpcError(error)
          ? `status ${error.status}`
          : error === undefined
            ? undefined
            : "failed";
      span?.end(failure);
      const verb = { CLIENT: "called ", SERVER: "served ", INTERNAL: "" }[kind];
      this.log(
        LOG_LEVELS.calls,
        `${verb}${[name, subject].filter(Boolean).join(" ")}: ${failure ?? "ok"} in ${(performance.now() - started).toFixed(1)} ms`,
      );
    };
    return { id: span?.traceparent, end };
  }

  async #during<T>(activity: Activity, work: () => Promise<T>): Promise<T> {
    try {
      const result = await this.#current.run(activity.id, work);
      activity.end();
      return result;
    } catch (error) {
      activity.end(error);
      throw error;
    }
  }

  async *#throughout<T>(activity: Activity, stream: AsyncIterable<T>): AsyncIterable<T> {
    const iterator = stream[Symbol.asyncIterator]();
    const inside: AsyncIterator<T> = {
      next: () => this.#current.run(activity.id, () => iterator.next()),
      return: iterator.return?.bind(iterator),
    };
    let failure: unknown;
    try {
      yield* { [Symbol.asyncIterator]: () => inside };
    } catch (error) {
      failure = error;
      throw error;
    } finally {
      activity.end(failure);
    }
  }
}
