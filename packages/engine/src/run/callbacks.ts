import { ALL_WIRE_FEATURES, type Channel, createClient, type Network, type WireFeatures } from "@purlin/protocol";
import { type Callback, CallbacksDefinition } from "@purlin/protocol/pulumi/callback";

/** Calls the functions that a program has handed over: transforms and hooks. */
export class Callbacks {
  readonly #network: Network;
  readonly #channels = new Map<string, Channel>();

  constructor(network: Network) {
    this.#network = network;
  }

  async invoke({ target, token }: Callback, request: { finish(): Uint8Array }): Promise<Uint8Array> {
    const channel = this.#channels.get(target) ?? this.#network.connect(target);
    this.#channels.set(target, channel);
    return (await createClient(CallbacksDefinition, channel).invoke({ token, request: request.finish() })).response;
  }

  close(): void {
    for (const channel of this.#channels.values()) channel.close();
  }
}

export function featuresOf({ acceptsByteString }: Callback): WireFeatures {
  return { ...ALL_WIRE_FEATURES, byteStrings: acceptsByteString };
}
