// Serves the callbacks through which the engine runs provisioners.
import { messageOf } from "@purlin/model";
import { implement, type Listener, type Network } from "@purlin/protocol";
import { type Callback, CallbacksDefinition } from "@purlin/protocol/pulumi/callback";
import { ResourceHookRequest, ResourceHookResponse } from "@purlin/protocol/pulumi/resource";

type Hook = (request: ResourceHookRequest) => Promise<void>;

export class HookServer {
  readonly #hooks: Hook[] = [];
  #listener: Promise<Listener> | undefined;

  constructor(readonly network: Network) {}

  async add(hook: Hook): Promise<Callback> {
    const token = String(this.#hooks.push(hook) - 1);
    const service = implement(CallbacksDefinition, {
      invoke: async (call) => {
        const called = this.#hooks[Number(call.token)];
        const error = await called?.(ResourceHookRequest.decode(call.request)).then(() => "", messageOf);
        return { response: ResourceHookResponse.encode({ error: error ?? "there is no such hook" }).finish() };
      },
    });
    const { address } = await (this.#listener ??= this.network.listen([service], "loopback"));
    return { target: address, token, acceptsByteString: false };
  }

  async close(): Promise<void> {
    await (await this.#listener)?.close();
  }
}
