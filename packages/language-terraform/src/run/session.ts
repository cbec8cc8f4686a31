// One evaluation of a configuration: its connections to the engine, its unfinished work, and its failures.
import { setMaxListeners } from "node:events";
import { formatDiagnostics, type Range, type Value } from "@purlin/hcl";
import { messageOf, type Urn } from "@purlin/model";
import { OUR_TERRAFORM_PLUGIN } from "@purlin/plugin-host";
import type { Environment, OutputSink } from "@purlin/plugin-kit";
import { type Channel, type Client, createClient } from "@purlin/protocol";
import { EngineDefinition, LogSeverity } from "@purlin/protocol/pulumi/engine";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { type Inventory, ProgramSupportDefinition } from "@purlin/protocol/purlin/v1/program";
import { type Context, contextIn } from "@purlin/terraform-functions";
import type { Configuration } from "../config/load.js";
import { ConfigurationError } from "../errors.js";
import type { HookServer } from "./hook-server.js";

export interface SessionOptions {
  readonly configuration: Configuration;
  readonly monitor: Channel;
  readonly engine: Channel;
  readonly hooks: HookServer;
  readonly project: string;
  readonly stack: string;
  readonly config: Readonly<Record<string, string>>;
  readonly isPreview: boolean;
  readonly env: Environment;
  readonly output: OutputSink;
  readonly signal: AbortSignal;
  /** The stack's own resource, or the component of a package. */
  readonly owner: Urn;
  /** Set for a package. It is the component's name, with which the names of its resources start. */
  readonly componentName?: string;
  /** The references of providers that a program gives to a package, by names such as `aws.west`. */
  readonly aliasedProviders?: ReadonlyMap<string, string>;
}

export class Session {
  readonly monitor: Client<typeof ResourceMonitorDefinition>;
  readonly support: Client<typeof ProgramSupportDefinition>;
  readonly call: { readonly signal: AbortSignal };
  readonly context: Context;
  /** The results of providers' functions, by their token and arguments. */
  readonly results: Map<string, Value | ConfigurationError> = new Map();
  /** A resource has failed or is left out of this run, so a value can be unknown that a plan would know. */
  lacksOutputs = false;
  readonly #tasks = new Set<Promise<unknown>>();
  readonly #failures = new Set<unknown>();
  readonly #packages = new Map<string, Promise<string>>();
  #inventory: Promise<Inventory> | undefined;

  constructor(readonly options: SessionOptions) {
    const { monitor, signal, configuration, env } = options;
    this.monitor = createClient(ResourceMonitorDefinition, monitor);
    this.support = createClient(ProgramSupportDefinition, monitor);
    this.context = { ...contextIn(configuration.directory, env.HOME), started: new Date() };
    this.call = { signal };
    // Every call in flight adds a listener to the signal, so Node's warning about leaks would be wrong.
    setMaxListeners(0, signal);
  }

  /** Adds work without which the evaluation is incomplete. */
  track<T>(work: Promise<T>): Promise<T> {
    const ended: Promise<unknown> = work
      .catch((error: unknown) => this.#failures.add(error))
      .finally(() => this.#tasks.delete(ended));
    this.#tasks.add(ended);
    return work;
  }

  /** Waits for all work. Returns what has failed, or an empty text. */
  async finish(): Promise<string> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
    const describe = (error: unknown): string =>
      error instanceof ConfigurationError ? formatDiagnostics([error.diagnostic]) : messageOf(error);
    return [...new Set([...this.#failures].map(describe))].join("\n\n");
  }

  async warn({ file, start }: Range, message: string): Promise<void> {
    const request = { severity: LogSeverity.WARNING, message: `${file.name}:${file.position(start).line}: ${message}` };
    await createClient(EngineDefinition, this.options.engine).log(request, this.call);
  }

  /** What the stack had before this evaluation. */
  inventory(): Promise<Inventory> {
    return (this.#inventory ??= this.support.listResources({}, this.call));
  }

  /** Returns the `packageRef` of a provider. That of Terraform's built-in one is empty. */
  async packageRef(source: string): Promise<string> {
    const own = this.options.configuration.providers.get(source)?.package;
    if (!own) return "";
    const parameterization = { name: own.name, version: own.version, value: Buffer.from(own.parameter, "base64") };
    const ref =
      this.#packages.get(source) ??
      this.monitor.registerPackage({ ...OUR_TERRAFORM_PLUGIN, parameterization }, this.call).then((reply) => reply.ref);
    this.#packages.set(source, ref);
    return ref;
  }
}
