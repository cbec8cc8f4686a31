// The plugin `tf-module`, which serves one Terraform module as a package with one component.
import { setMaxListeners } from "node:events";
import { relative, resolve } from "node:path";
import { PurlinError } from "@purlin/model";
import { TERRAFORM_MODULE_PLUGIN } from "@purlin/plugin-host";
import type { ComponentContext, ComponentInstance } from "@purlin/plugin-kit";
import { createClient, implement } from "@purlin/protocol";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { MODULE_MAPPING_KEY } from "@purlin/terraform-config";
import { findProject, readLockFile } from "@purlin/workspace";
import { type Configuration, loadConfiguration } from "../config/load.js";
import { HookServer } from "../run/hook-server.js";
import { parseSource } from "../sources/address.js";
import { ModuleInstaller } from "../sources/installer.js";
import { lockEntriesOf } from "../sources/lock-entries.js";
import { construct } from "./construct.js";
import { decodeParameter, isFolder, type ModuleRequest, readArguments, USAGE } from "./parameters.js";
import { componentToken, moduleMapping, packageSchema } from "./schema.js";

interface Loaded {
  /** With the exact version, and all that it has pinned. */
  readonly request: ModuleRequest;
  readonly version: string;
  readonly configuration: Configuration;
}

export function component(context: ComponentContext): ComponentInstance {
  const { network } = context;
  const hooks = new HookServer(network);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let mapperAddress = "";
  let wanted: { request: ModuleRequest; isExplicit: boolean } | undefined;
  let loading: Promise<Loaded> | undefined;
  /** A stack also starts the provider of a version that it no longer uses, and that must fetch nothing. */
  function loaded(): Promise<Loaded> {
    if (!wanted) throw new PurlinError("USAGE", "tf-module needs the source of a module", { hint: USAGE });
    return (loading ??= load(wanted.request, wanted.isExplicit, mapperAddress, context));
  }

  const provider = implement(ResourceProviderDefinition, {
    handshake({ mapperTarget = "" }) {
      mapperAddress = mapperTarget;
      return { acceptSecrets: true, acceptResources: true, acceptOutputs: true };
    },
    getPluginInfo: () => ({ version: TERRAFORM_MODULE_PLUGIN.version }),
    async parameterize({ parameters }) {
      loading = undefined;
      if (parameters?.$case === "value") {
        wanted = { request: decodeParameter(parameters.value.value), isExplicit: false };
        return parameters.value;
      }
      const directory = (await findProject(context.cwd))?.directory ?? context.cwd;
      wanted = { request: readArguments(parameters?.value.args ?? [], context.cwd, directory), isExplicit: true };
      return { name: wanted.request.name, version: (await loaded()).version };
    },
    async getSchema() {
      const { request, version, configuration } = await loaded();
      return { schema: JSON.stringify(packageSchema(request, version, configuration)) };
    },
    async getMapping({ key }) {
      if (key !== MODULE_MAPPING_KEY) return {};
      const { request, version, configuration } = await loaded();
      return {
        provider: request.name,
        data: Buffer.from(JSON.stringify(moduleMapping(request, version, configuration))),
      };
    },
    checkConfig: ({ news }) => ({ inputs: news }),
    diffConfig: () => ({}),
    configure: () => ({ acceptSecrets: true, acceptResources: true, acceptOutputs: true, supportsPreview: true }),
    async construct(request) {
      const { configuration, request: own } = await loaded();
      if (request.type !== componentToken(own.name))
        throw new PurlinError("UNKNOWN_TYPE", `the package "${own.name}" has no component ${request.type}`);
      const [monitor, engine] = [network.connect(request.monitorEndpoint), network.connect(context.args.at(-1) ?? "")];
      // The connections stay open for the provisioners that run when the engine deletes resources.
      closing.signal.addEventListener("abort", () => (monitor.close(), engine.close()));
      return construct(request, { configuration, context, monitor, engine, hooks, signal: closing.signal });
    },
    cancel: () => (closing.abort(), {}),
  });
  return { services: [provider], close: () => (closing.abort(), hooks.close()) };
}

async function load(
  request: ModuleRequest,
  isExplicit: boolean,
  mapperAddress: string,
  context: ComponentContext,
): Promise<Loaded> {
  const { key, source } = request;
  const project = await findProject(context.cwd);
  const [root, cwd] = [project?.directory ?? context.cwd, project?.programDirectory ?? context.cwd];
  // The lock file's entries are last, so they win.
  const locked = [...request.locked, ...((await readLockFile(root)) ?? [])];
  const installer = new ModuleInstaller({ context: { ...context, cwd }, locked, packageKey: key, isExplicit });
  const { folder, version = "" } = isFolder(source)
    ? { folder: relative(cwd, resolve(root, source)) || "." }
    : await installer.install(key, source, request.version);
  const channel = context.network.connect(mapperAddress);
  const search = { directory: root, mapper: createClient(MapperDefinition, channel), locked };
  const configuration = await loadConfiguration(installer, folder, search).finally(() => channel.close());
  const isFromRegistry = !isFolder(source) && parseSource(source).kind === "registry";
  return {
    request: {
      ...request,
      version: isFromRegistry ? version : "",
      locked: lockEntriesOf(installer.entries, configuration.providers),
    },
    version: /^v?(\d+\.\d+\.\d+(?:-[\w.]+)?)$/.exec(version)?.[1] ?? "0.0.0",
    configuration,
  };
}
