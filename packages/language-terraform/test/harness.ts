// An engine in memory, which records each request and answers as a provider "cloud" would.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { asSecret, createUrn, messageOf, type PropertyMap, STACK_TYPE, Unknown, type Urn } from "@purlin/model";
import { createClient, createNetwork, fromWireProperties, implement, toWireProperties } from "@purlin/protocol";
import { type Callback, CallbacksDefinition } from "@purlin/protocol/pulumi/callback";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { EngineDefinition } from "@purlin/protocol/pulumi/engine";
import { LanguageRuntimeDefinition, type RunRequest } from "@purlin/protocol/pulumi/language";
import {
  type RegisterResourceRequest,
  ResourceHookRequest,
  ResourceHookResponse,
  ResourceMonitorDefinition,
  type ResourceInvokeRequest,
} from "@purlin/protocol/pulumi/resource";
import { ProgramSupportDefinition } from "@purlin/protocol/purlin/v1/program";
import { component } from "../src/component.js";

export type Files = string | Record<string, string | Buffer>;

const root = realpathSync(mkdtempSync(join(tmpdir(), "purlin-tf-")));
afterAll(() => rmSync(root, { recursive: true }));

/** Makes a folder with these files. A string is the text of main.tf. */
export function folderWith(files: Files, folder = mkdtempSync(join(root, "program-"))): string {
  for (const [path, text] of Object.entries(typeof files === "string" ? { "main.tf": files } : files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const field = (name: string, type: object, rest: object = { optional: true }) => ({
  name,
  property: name.replace(/_(.)/g, (_, next) => next.toUpperCase()),
  type,
  ...rest,
});
const [TEXT, NUMBER] = [{ kind: "string" }, { kind: "number" }];
const object = (...fields: object[]) => ({ kind: "object", fields });
const nested = (name: string, kind: string, maxItems: number, ...fields: object[]) =>
  field(name, { kind, element: object(...fields) }, { optional: true, block: { maxItems } });

export const SERVER = "cloud:index/server:Server";
const CLOUD = {
  package: {
    name: "cloud",
    version: "1.2.0",
    parameter: btoa(
      JSON.stringify({
        source: "registry.opentofu.org/hashicorp/cloud",
        version: "1.2.0",
        checksums: { "linux-amd64": "ab".repeat(32) },
      }),
    ),
    parameters: ["registry.opentofu.org/hashicorp/cloud", "1.2.0"],
  },
  config: object(field("region", TEXT)),
  members: [
    {
      key: "resource.cloud_server",
      token: SERVER,
      type: object(
        field("id", TEXT, { computed: true }),
        field("host_name", TEXT),
        field("size", NUMBER),
        field("password", TEXT, { computed: true }),
        field("tags", { kind: "map", element: TEXT }),
        field("zones", { kind: "set", element: TEXT }),
        field("routes", { kind: "list", element: object(field("next_hop", TEXT)) }),
        nested("boot_disk", "list", 1, field("disk_size", NUMBER)),
        nested("port", "list", 0, field("number", NUMBER)),
      ),
    },
    {
      key: "data.cloud_image",
      token: "cloud:index/getImage:getImage",
      type: object(field("name", TEXT), field("id", TEXT, { computed: true })),
    },
  ],
  functions: [
    {
      name: "shout",
      token: "cloud:index/shout:shout",
      parameters: object(field("text", TEXT)),
      result: object(field("result", TEXT)),
    },
  ],
  otherKeys: ["resource.cloud_server"],
};

export const urnOf = (name: string, depth = 0, type = SERVER) =>
  `urn:pulumi:dev::p::${"terraform:index:Module$".repeat(depth)}${type}::${name}`;

export interface World {
  dryRun?: boolean;
  /** The URNs in the stack, those that the run changes, and the hooks that the stack's resources have. */
  existing?: string[];
  changed?: string[];
  deleteHooks?: string[];
  /** The names of resources that the run leaves out. */
  absent?: string[];
  env?: Record<string, string>;
}

export async function startEngine({
  dryRun = false,
  existing = [],
  changed = [],
  deleteHooks = [],
  absent = [],
}: World) {
  const network = createNetwork();
  const seen = {
    resources: new Map<string, RegisterResourceRequest>(),
    invokes: [] as ResourceInvokeRequest[],
    outputs: {} as PropertyMap,
    warnings: [] as string[],
    printed: "",
    retained: [] as string[],
    undecided: [] as string[],
    triggered: [] as string[],
    hooks: new Map<string, Callback>(),
  };
  const note =
    (list: string[]) =>
    ({ urns }: { urns: string[] }) => (list.push(...urns), {});
  const services = [
    implement(EngineDefinition, { log: ({ message }) => (seen.warnings.push(message), {}) }),
    implement(MapperDefinition, {
      getMapping: ({ provider }) => ({ data: Buffer.from(provider === "cloud" ? JSON.stringify(CLOUD) : "") }),
    }),
    implement(ProgramSupportDefinition, {
      listResources: () => ({ urns: existing, beforeDeleteHooks: deleteHooks }),
      retain: note(seen.retained),
      markUndecided: note(seen.undecided),
      triggerReplacement: note(seen.triggered),
      hasChanged: ({ urn, output }) => ({ hasChanged: changed.includes([urn, output].filter(Boolean).join(" ")) }),
      markProvisioner: () => ({}),
    }),
    implement(ResourceMonitorDefinition, {
      registerPackage: ({ parameterization }) => ({ ref: parameterization?.name }),
      registerResource(request) {
        const { type, name, parent, custom } = request;
        if (type !== STACK_TYPE) seen.resources.set(name, request);
        const urn = createUrn({ project: "p", stack: "dev", type, name, parent: (parent || undefined) as Urn });
        if (absent.includes(name)) return { urn, unknown: true };
        const inputs = fromWireProperties(request.object);
        const computed =
          type === SERVER ? { password: dryRun ? new Unknown() : asSecret("hush") } : { output: inputs.input ?? null };
        return { urn, id: custom && !dryRun ? `${name}-id` : "", object: toWireProperties({ ...inputs, ...computed }) };
      },
      readResource: ({ id }) => ({ properties: toWireProperties({ outputs: { from: id, token: asSecret("hush") } }) }),
      registerResourceOutputs: ({ outputs }) => (Object.assign(seen.outputs, fromWireProperties(outputs)), {}),
      registerResourceHook: ({ name, callback }) => (seen.hooks.set(name, callback!), {}),
      invoke(request) {
        seen.invokes.push(request);
        const { name, text } = request.args ?? {};
        if (name === "missing") throw new Error("there is no such image");
        return dryRun && request.dependsOn.length > 0
          ? { unknown: true }
          : { return: { name, id: `image-${name}`, result: `${text}!` } };
      },
      signalAndWaitForShutdown: async () => (await engine.beforeShutdown(), {}),
    }),
  ];
  const { address } = await network.listen(services, "memory");
  const engine = {
    network,
    address,
    seen,
    beforeShutdown: async (): Promise<unknown> => undefined,
    inputsOf: (name: string) => fromWireProperties(seen.resources.get(name)?.object),
    /** Gives the hook's error. */
    async runHook(name: string, request: Partial<ResourceHookRequest>) {
      const { target, token } = seen.hooks.get(name)!;
      const channel = network.connect(target);
      const bytes = ResourceHookRequest.encode(ResourceHookRequest.fromPartial(request)).finish();
      const { response } = await createClient(CallbacksDefinition, channel)
        .invoke({ token, request: bytes })
        .finally(() => channel.close());
      return ResourceHookResponse.decode(response).error;
    },
  };
  return engine;
}

export type Engine = Awaited<ReturnType<typeof startEngine>>;

export async function startHost(engine: Engine, folder: string, env: Record<string, string> = {}) {
  const { network, address, seen } = engine;
  const context = {
    network,
    env: { PATH: process.env.PATH!, HOME: root, ...env },
    cwd: folder,
    args: [address],
    output: (_, text) => void (seen.printed += text),
  };
  const { services } = await component(context);
  const host = createClient(
    LanguageRuntimeDefinition,
    network.connect((await network.listen(services, "memory")).address),
  );
  return { host, info: { rootDirectory: folder, programDirectory: folder, entryPoint: ".", options: {} } };
}

export async function run(
  files: Files,
  world: World & Partial<RunRequest> & { folder?: string; atEnd?: (engine: Engine) => Promise<unknown> } = {},
) {
  const engine = await startEngine(world);
  engine.beforeShutdown = async () => world.atEnd?.(engine);
  const folder = folderWith(files, world.folder);
  const { host, info } = await startHost(engine, folder, world.env);
  const { config, configSecretKeys, dryRun } = world;
  const request = {
    info,
    project: "p",
    stack: "dev",
    config,
    configSecretKeys,
    dryRun,
    monitorAddress: engine.address,
    mapperTarget: engine.address,
  };
  const error = await host.run(request).then((reply) => reply.error, messageOf);
  return { ...engine, ...engine.seen, error, folder };
}

export async function succeed(...args: Parameters<typeof run>) {
  const result = await run(...args);
  expect(result.error).toBe("");
  return result;
}
