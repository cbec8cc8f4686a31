import type { Network, Service } from "@purlin/protocol";
import type { Ports } from "../../src/context/ports.js";

export interface Plugins {
  language: string;
  /** Called for each start of a provider, since each has its own config. */
  provider(): Service;
  policyPack?: Service;
}

/** The ports of an engine whose plugins are services in memory, and whose secrets are stored in plain. */
export function memoryPorts(network: Network, plugins: Plugins): Omit<Ports, "journal" | "emit" | "readState"> {
  const process = { exited: new Promise<never>(() => undefined), stop: async () => undefined };
  const serve = async (service: Service) => ({
    ...process,
    address: (await network.listen([service], "memory")).address,
  });
  return {
    network,
    listen: (services) => network.listen(services, "memory"),
    decrypter: () => async (texts) => texts,
    hashAssets: async (properties) => properties,
    fetchProvider: async () => undefined,
    launchPolicyPack: () => serve(plugins.policyPack!),
    launchProvider: async () => ({ ...(await serve(plugins.provider())), attached: true }),
    launchLanguage: async () => ({ ...process, address: plugins.language }),
  };
}
