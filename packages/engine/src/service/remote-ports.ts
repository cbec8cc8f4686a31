import { hashAssets } from "@purlin/assets";
import { type BatchCipher, batchesBySize, type EventPayload, type PlannedOutputs } from "@purlin/model";
import type { ComponentContext } from "@purlin/plugin-kit";
import { type Channel, createClient, fromStateChunks, toMessageJson, UNENCODED } from "@purlin/protocol";
import { BackendDefinition } from "@purlin/protocol/purlin/v1/backend";
import { type DeployRequest, StackSetDefinition } from "@purlin/protocol/purlin/v1/deployment";
import { SecretsDefinition } from "@purlin/protocol/purlin/v1/secrets";
import type { Ports, StackSet } from "../context/ports.js";
import { BackendJournal } from "./backend-journal.js";
import { pluginPorts } from "./plugin-ports.js";

const MESSAGE_CHARACTERS = 16 * 1024 ** 2;

/** The ports of a deployment whose backend and key are services that its caller has started. */
export function connectPorts(
  request: DeployRequest,
  context: ComponentContext,
  emit: (payload: EventPayload) => void,
): Ports & { close(): void } {
  const { network, telemetry } = context;
  const channels = [network.connect(request.backendAddress), network.connect(request.secretsAddress)] as const;
  const setChannel = request.stackSetAddress ? network.connect(request.stackSetAddress) : undefined;
  const backend = createClient(BackendDefinition, channels[0]);
  const secrets = createClient(SecretsDefinition, channels[1]);
  const allowInvalid = request.options?.disableIntegrityChecking;
  const journal = new BackendJournal(request, {
    encrypt: inMessages(async (plaintexts) => (await secrets.encrypt({ plaintexts })).ciphertexts),
    async append(entries) {
      const entriesJson = entries.map((entry) => toMessageJson(entry));
      await backend.appendJournal({ updateId: request.updateId, entriesJson }, UNENCODED);
    },
  });
  let hasReadOwnState = false;
  return {
    network,
    emit,
    log: telemetry && ((level, text) => telemetry.log(level, text)),
    span: telemetry?.span.bind(telemetry),
    journal,
    set: setChannel && connectSet(setChannel),
    listen: (services, options) => network.listen(services, "loopback", options),
    async readState(name) {
      // The stack's own state is read before that of any stack which it refers to.
      const isOwn = !hasReadOwnState;
      hasReadOwnState = true;
      const updateId = isOwn ? request.updateId : "";
      const state = await fromStateChunks(backend.readState({ name, allowInvalid, updateId }, UNENCODED));
      if (isOwn && !request.dryRun) journal.startFrom(state);
      return state;
    },
    decrypter(provider) {
      const secretsProviderJson = provider ? JSON.stringify(provider) : "";
      return inMessages(
        async (ciphertexts) => (await secrets.decrypt({ secretsProviderJson, ciphertexts })).plaintexts,
      );
    },
    hashAssets: (properties) =>
      hashAssets(properties, {
        baseDirectory: request.project?.programDirectory || context.cwd,
        env: request.environment,
      }),
    ...pluginPorts(request, context, emit),
    close: () => [...channels, setChannel].forEach((channel) => channel?.close()),
  };
}

function connectSet(channel: Channel): StackSet {
  const client = createClient(StackSetDefinition, channel);
  return {
    async awaitUpstream(name) {
      const { plannedOutputsJson: json } = await client.awaitUpstream(name);
      return json ? (JSON.parse(json) as PlannedOutputs) : undefined;
    },
    awaitDependents: async (hasFailed) => (await client.awaitDependents({ hasFailed })).withheldBecause || undefined,
  };
}

/** Splits the texts between calls, so that no message grows with the size of the stack. */
function inMessages(call: (texts: string[]) => Promise<string[]>): BatchCipher {
  return async (texts) => {
    const results: string[][] = [];
    for (const batch of batchesBySize(texts, ({ length }) => length, MESSAGE_CHARACTERS))
      results.push(await call(batch));
    return results.flat();
  };
}
