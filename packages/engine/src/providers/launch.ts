import { isPurlinError } from "@purlin/model";
import { type PluginRequest, providerRequest } from "@purlin/plugin-host";
import { isEnabled } from "@purlin/plugin-kit";
import { ignoreUnimplemented } from "@purlin/protocol";
import type { ProviderHandshakeResponse } from "@purlin/protocol/pulumi/provider";
import type { Reporter } from "../events/reporter.js";
import { Halted, type Control } from "../context/control.js";
import type { PluginLaunch, Ports } from "../context/ports.js";
import type { Settings } from "../context/settings.js";
import { Connection } from "./connection.js";
import { providerEnvironment } from "./environment.js";
import type { PackageSpec } from "./package-spec.js";
import { PluginClient } from "./plugin-client.js";
import type { Plugin } from "./provider.js";

export interface LaunchContext {
  readonly settings: Settings;
  readonly ports: Ports;
  readonly reporter: Reporter;
  readonly control: Control;
  readonly engineAddress: string;
}

export function launchOf({ reporter, control, engineAddress }: LaunchContext): PluginLaunch {
  return { engineAddress, signal: control.signal, ...reporter.pluginSinks() };
}

/** A program need not use all that it depends on, so one that is merely out of reach fails only when it is needed. */
export async function fetchProviders(specs: readonly PackageSpec[], context: LaunchContext): Promise<void> {
  const fetch = (spec: PackageSpec): Promise<void> =>
    context.ports.fetchProvider(requestFor(spec), launchOf(context)).catch((error: unknown) => {
      if (isPurlinError(error, "PLUGIN_DOWNLOAD_FAILED")) context.reporter.log("warning", error.message);
      else if (!isPurlinError(error, "PLUGIN_NOT_FOUND") && !isPurlinError(error, "PLUGIN_VERSION_REQUIRED"))
        throw error;
    });
  await Promise.all(specs.map((spec) => context.control.track(fetch(spec))));
}

export async function launchPlugin(spec: PackageSpec, context: LaunchContext): Promise<Plugin> {
  const { settings, ports, reporter } = context;
  const { connection, handshake } = await connect(spec, context);
  return new PluginClient(connection, handshake, {
    dryRun: settings.dryRun,
    asksForPreviews: !isEnabled(settings.environment, "PULUMI_DISABLE_PROVIDER_PREVIEW"),
    reporter,
    hashAssets: ports.hashAssets,
  });
}

export async function connect(
  spec: PackageSpec,
  context: LaunchContext,
): Promise<{ connection: Connection; handshake: ProviderHandshakeResponse | undefined }> {
  const { settings, ports, control, engineAddress } = context;
  const process = await ports
    .launchProvider(requestFor(spec), { ...launchOf(context), env: providerEnvironment(spec, settings) })
    .catch((error: unknown) => {
      throw control.halted ? new Halted() : error;
    });
  const connection = new Connection(spec.name, process, ports.network);
  try {
    const handshake = await connection.call("Handshake", (client) =>
      client
        .handshake({
          engineAddress,
          loaderTarget: engineAddress,
          mapperTarget: settings.packagesAddress || undefined,
          resolverTarget: settings.packagesAddress || undefined,
          rootDirectory: process.directory,
          programDirectory: process.directory,
          configureWithUrn: true,
          supportsViews: true,
          supportsRefreshBeforeUpdate: !isEnabled(settings.environment, "PULUMI_DISABLE_REFRESH_BEFORE_UPDATE"),
          invokeWithPreview: true,
          acceptsByteString: true,
          sendsOldOutputsToCheck: true,
        })
        .catch(ignoreUnimplemented),
    );
    if (process.attached) await connection.call("Attach", (client) => client.attach({ address: engineAddress }));
    if (spec.parameterization) await connection.parameterize(spec.parameterization);
    return { connection, handshake };
  } catch (error) {
    await connection.close();
    throw error;
  }
}

export function requestFor({ name, version, downloadUrl, checksums }: PackageSpec): PluginRequest {
  return providerRequest({ name, version, server: downloadUrl, checksums });
}
