// What a test's program is written with. It talks to the engine's services as an SDK does.
import { type JsonObject, STACK_TYPE, stackUrn, UNKNOWN_SENTINELS } from "@purlin/model";
import { type Client, createClient, type Network } from "@purlin/protocol";
import { EngineDefinition, LogSeverity } from "@purlin/protocol/pulumi/engine";
import {
  type RegisterResourceRequest,
  ResourceMonitorDefinition,
  type TransformRequest,
  type TransformResponse,
} from "@purlin/protocol/pulumi/resource";

export const STACK = { organization: "organization", project: "p", stack: "dev" };
export const ROOT = stackUrn(STACK.project, STACK.stack);
export const UNKNOWN = UNKNOWN_SENTINELS.string;

export interface Resource {
  urn: string;
  /** The sentinel while unknown. */
  id: string;
  outputs: JsonObject;
  result?: number;
}
export type Options = Partial<RegisterResourceRequest> & { uses?: Record<string, Resource> };
export type Transform = (request: TransformRequest) => Partial<TransformResponse>;

export class Program {
  readonly monitor: Client<typeof ResourceMonitorDefinition>;
  outputs: JsonObject = {};
  /** By token. One that is not here is a hook, and is noted in `hookCalls`. */
  readonly transforms = new Map<string, Transform>();
  /** By token, for the callbacks that take other requests. */
  readonly handlers = new Map<string, (request: Uint8Array) => Promise<Uint8Array>>();
  readonly hookCalls: string[] = [];
  readonly #engine: Client<typeof EngineDefinition>;

  constructor(
    network: Network,
    addresses: { monitor: string; engine: string },
    readonly callbacks: string,
  ) {
    this.monitor = createClient(ResourceMonitorDefinition, network.connect(addresses.monitor));
    this.#engine = createClient(EngineDefinition, network.connect(addresses.engine));
  }

  async start(): Promise<void> {
    await this.monitor.registerResource({ type: STACK_TYPE, name: "p-dev" });
  }

  /** `name` is `a`, or `Named a` for another type. `uses` says which resource each input comes from. */
  async declare(name: string, object: JsonObject = {}, { uses = {}, ...options }: Options = {}): Promise<Resource> {
    const [own, kind = "Thing"] = name.split(" ").reverse();
    const reply = await this.monitor.registerResource({
      type: `t:index:${kind}`,
      name: own,
      custom: true,
      parent: ROOT,
      object,
      dependencies: Object.values(uses).map(({ urn }) => urn),
      propertyDependencies: Object.fromEntries(
        Object.keys(object).map((key) => [key, { urns: uses[key] ? [uses[key].urn] : [] }]),
      ),
      supportsResultReporting: true,
      acceptSecrets: true,
      ...options,
    });
    return { urn: reply.urn, id: reply.id || UNKNOWN, outputs: reply.object ?? {}, result: reply.result };
  }

  /** A resource that is replaced whenever `source` is. */
  dependent(name: string, source: Resource, options: Options = {}): Promise<Resource> {
    return this.declare(name, { key: source.id }, { uses: { key: source }, ...options });
  }

  group(name: string, options: Options = {}, inputs: JsonObject = {}): Promise<Resource> {
    return this.declare(name, inputs, { type: "my:index:Group", custom: false, ...options });
  }

  async provider(name: string, config: JsonObject): Promise<string> {
    const { urn, id } = await this.declare(name, config, { type: "pulumi:providers:t" });
    return `${urn}::${id}`;
  }

  async get(name: string, id: string, type = "t:index:Thing", properties: JsonObject = {}): Promise<Resource> {
    const reply = await this.monitor.readResource({ type, name, id, parent: ROOT, properties, acceptSecrets: true });
    return { urn: reply.urn, id, outputs: reply.properties ?? {} };
  }

  /** Its `outputs` are those of the other stack. */
  async reference(stack: string): Promise<Resource> {
    const reference = await this.get("ref", stack, "pulumi:pulumi:StackReference", { name: stack });
    return { ...reference, outputs: reference.outputs.outputs as JsonObject };
  }

  transform(transform: Transform) {
    const token = String(this.transforms.size);
    this.transforms.set(token, transform);
    return { target: this.callbacks, token, acceptsByteString: false };
  }

  callback(handler: (request: Uint8Array) => Promise<Uint8Array>) {
    const token = `handler ${this.handlers.size}`;
    this.handlers.set(token, handler);
    return { target: this.callbacks, token, acceptsByteString: false };
  }

  async hook(name: string): Promise<string[]> {
    await this.monitor.registerResourceHook({ name, callback: { target: this.callbacks, token: name } });
    return [name];
  }

  async logError(message: string): Promise<void> {
    await this.#engine.log({ severity: LogSeverity.ERROR, message });
  }
}
