import { ignoreUnimplemented } from "@purlin/protocol";
import { Halted, type Control } from "../run/control.js";
import type { Ports } from "../run/ports.js";
import type { Settings } from "../run/settings.js";
import type { Reporter } from "../events/reporter.js";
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

export async function launchPlugin(spec: PackageSpec, context: LaunchContext): Promise<Plugin> {
  const { settings, ports, reporter, control, engineAddress } = context;
  const process = await ports
    .launchProvider({
      name: spec.name,
      version: spec.version,
      env: providerEnvironment(spec, settings),
      engineAddress,
      signal: control.signal,
      ...reporter.pluginSinks(),
    })
    .catch((error: unknown) => {
      throw control.halted ? new Halted() : error;
    });
  const connection = new Connection(spec.name, process, ports.network);
  try {
    const handshake = await connection.call("Handshake", (client) =>
      client
        .handshake({
          engineAddress,
          rootDirectory: process.directory,
          programDirectory: process.directory,
          ...{ configureWithUrn: true, supportsViews: true, supportsRefreshBeforeUpdate: true },
          ...{ invokeWithPreview: true, acceptsByteString: true },
        })
        .catch(ignoreUnimplemented),
    );
    if (process.attached) await connection.call("Attach", (client) => client.attach({ address: engineAddress }));
    if (spec.parameterization) await connection.parameterize(spec.parameterization);
    return new PluginClient(connection, handshake, { dryRun: settings.dryRun, reporter, hashAssets: ports.hashAssets });
  } catch (error) {
    await connection.close();
    throw error;
  }
}
