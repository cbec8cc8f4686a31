// Runs the PCL host against a resource monitor in memory, which records each request and echoes the inputs.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { STACK_TYPE } from "@purlin/model";
import { createClient, createNetwork, fromWireProperties, type Handlers, implement } from "@purlin/protocol";
import { EngineDefinition } from "@purlin/protocol/pulumi/engine";
import { LanguageRuntimeDefinition, type RunRequest } from "@purlin/protocol/pulumi/language";
import { type RegisterResourceRequest, ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { AWKWARD, loaderOf, SHOP } from "../../codegen-core/test/support/fixtures.js";
import { component } from "../src/component.js";

export type Files = string | Record<string, string | Buffer>;

const root = mkdtempSync(join(tmpdir(), "purlin-pcl-"));
afterAll(() => rmSync(root, { recursive: true }));

/** Makes a folder with these files. A string is the text of main.pp. */
export function folderWith(files: Files): string {
  const folder = mkdtempSync(join(root, "program-"));
  for (const [path, text] of Object.entries(typeof files === "string" ? { "main.pp": files } : files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export const urnOf = (name: string, type = "shop:index:Shelf"): string => `urn:pulumi:dev::p::${type}::${name}`;
export const infoOf = (folder: string) => ({
  rootDirectory: folder,
  programDirectory: folder,
  entryPoint: ".",
  options: {},
});

export async function startHost(env: Record<string, string> = {}) {
  const network = createNetwork();
  const logged: string[] = [];
  const engine = implement(EngineDefinition, {
    log: ({ message }) => (logged.push(message), {}),
    requirePulumiVersion({ pulumiVersionRange }) {
      if (pulumiVersionRange.startsWith("<")) throw new Error("this version is too new");
      return {};
    },
  });
  const { address } = await network.listen([engine, loaderOf([SHOP, AWKWARD])], "memory");
  const { services } = await component({ network, env, cwd: root, args: [address], output: () => undefined });
  const host = createClient(
    LanguageRuntimeDefinition,
    network.connect((await network.listen(services, "memory")).address),
  );
  return { network, host, loaderTarget: address, logged };
}

type Monitor = Handlers<typeof ResourceMonitorDefinition>;

export interface RunOptions extends Partial<RunRequest> {
  env?: Record<string, string>;
  /** Changes the response to a registration. */
  respond?: (request: RegisterResourceRequest) => object | undefined;
  /** Replaces other methods of the monitor. */
  monitor?: Monitor;
}

export async function run(files: Files, { env, respond, monitor, ...request }: RunOptions = {}) {
  const { network, host, loaderTarget, logged } = await startHost(env);
  const handlers: Monitor = {
    registerResource: (given) => ({
      urn: urnOf(given.name, given.type),
      id: given.custom && !request.dryRun ? `${given.name}-id` : "",
      object: given.object,
      ...respond?.(given),
    }),
    readResource: ({ name, type, properties }) => ({ urn: urnOf(name, type), properties }),
    registerResourceOutputs: () => ({}),
    registerResourceHook: () => ({}),
    registerErrorHook: () => ({}),
    registerPackage: () => ({ ref: "package-1" }),
    invoke: () => ({ return: { cents: 250 } }),
    call: () => ({ return: { cents: 990 } }),
    signalAndWaitForShutdown: () => ({}),
    ...monitor,
  };
  /** The requests that each method of the monitor has had. */
  const requests: Record<string, Record<string, unknown>[]> = {};
  const recording = Object.entries(handlers).map(([method, handle]) => [
    method,
    (given: Record<string, unknown>) => {
      (requests[method] ??= []).push(given);
      return (handle as (request: unknown) => unknown)(given);
    },
  ]);
  const { address } = await network.listen(
    [implement(ResourceMonitorDefinition, Object.fromEntries(recording))],
    "memory",
  );
  const folder = folderWith(files);
  const { error, bail } = await host.run({
    project: "p",
    stack: "dev",
    info: infoOf(folder),
    monitorAddress: address,
    loaderTarget,
    ...request,
  });

  const registered = (requests.registerResource ?? []) as unknown as RegisterResourceRequest[];
  const outputsOf = (urn: string) =>
    fromWireProperties(requests.registerResourceOutputs?.find((it) => it.urn === urn)?.outputs as never);
  return {
    error,
    bail,
    logged,
    folder,
    requests,
    outputsOf,
    outputs: outputsOf(urnOf("p-dev", STACK_TYPE)),
    /** The registrations by name, without the stack's. */
    resources: Object.fromEntries(
      registered.slice(1).map((it) => [it.name, { ...it, inputs: fromWireProperties(it.object) }]),
    ),
  };
}

export async function runOk(files: Files, options?: RunOptions) {
  const result = await run(files, options);
  expect([result.error, result.bail]).toEqual(["", false]);
  return result;
}
