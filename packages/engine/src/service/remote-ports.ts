import { hashAssets } from "@purlin/assets";
import type { EventPayload } from "@purlin/model";
import type { ComponentContext } from "@purlin/plugin-kit";
import { createClient, fromStateChunks } from "@purlin/protocol";
import { BackendDefinition } from "@purlin/protocol/purlin/v1/backend";
import type { DeployRequest } from "@purlin/protocol/purlin/v1/deployment";
import { SecretsDefinition } from "@purlin/protocol/purlin/v1/secrets";
import type { Ports } from "../context/ports.js";
import { pluginPorts } from "./plugin-ports.js";

/** The ports of a deployment whose backend and key are services that its caller has started. */
export function connectPorts(
  request: DeployRequest,
  context: ComponentContext,
  emit: (payload: EventPayload) => void,
): Ports & { close(): void } {
  const { network, telemetry } = context;
  const channels = [network.connect(request.backendAddress), network.connect(request.secretsAddress)] as const;
  const backend = createClient(BackendDefinition, channels[0]);
  const secrets = createClient(SecretsDefinition, channels[1]);
  const allowInvalid = request.options?.disableIntegrityChecking;
  return {
    network,
    emit,
    log: telemetry && ((level, text) => telemetry.log(level, text)),
    journal: {
      encrypt: async (texts) => (await secrets.encrypt({ plaintexts: [...texts] })).ciphertexts,
      async append(entries) {
        await backend.appendJournal({
          updateId: request.updateId,
          entriesJson: entries.map((entry) => JSON.stringify(entry)),
        });
      },
    },
    listen: (services) => network.listen(services, "loopback"),
    readState: (name) => fromStateChunks(backend.readState({ name, allowInvalid })),
    decrypter: (provider) => async (texts) =>
      (
        await secrets.decrypt({
          secretsProviderJson: provider ? JSON.stringify(provider) : "",
          ciphertexts: [...texts],
        })
      ).plaintexts,
    hashAssets: (properties) => hashAssets(properties, request.project?.programDirectory || context.cwd),
    ...pluginPorts(request, context, emit),
    close: () => channels.forEach((channel) => channel.close()),
  };
}
