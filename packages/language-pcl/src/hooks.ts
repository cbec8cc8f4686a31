// Serves the callbacks through which the engine runs a program's hooks.
import { tool, type Job } from "@purlin/language-kit";
import { messageOf } from "@purlin/model";
import { describeExit, exitOf, startProcess } from "@purlin/plugin-kit";
import { implement, type Listener, type Network } from "@purlin/protocol";
import { type Callback, CallbacksDefinition } from "@purlin/protocol/pulumi/callback";
import {
  ErrorHookRequest,
  ErrorHookResponse,
  ResourceHookRequest,
  ResourceHookResponse,
} from "@purlin/protocol/pulumi/resource";

export type HookRequest = Partial<ResourceHookRequest> & Pick<ErrorHookRequest, "urn" | "id" | "name" | "type">;

export class Hooks {
  readonly #callbacks: ((request: Uint8Array) => Promise<Uint8Array>)[] = [];
  #listener: Promise<Listener> | undefined;

  constructor(
    readonly job: Job,
    readonly network: Network,
  ) {}

  async add(on: "resource" | "error", command: (hookRequest: HookRequest) => Promise<string[]>): Promise<Callback> {
    const run = async (hookRequest: HookRequest): Promise<string> => {
      const [program = "", ...args] = await command(hookRequest);
      const exit = await exitOf(
        await startProcess({ ...tool(this.job, program, ...args), output: this.job.output }),
        this.job.signal,
      );
      return exit.code === 0 ? "" : `its command ${describeExit(exit)}`;
    };
    const count = this.#callbacks.push(async (bytes) => {
      if (on === "resource")
        return ResourceHookResponse.encode({
          error: await run(ResourceHookRequest.decode(bytes)).catch(messageOf),
        }).finish();
      const reply = await run(ErrorHookRequest.decode(bytes)).then(
        (problem) => ({ retry: problem === "", error: "" }),
        (error: unknown) => ({ retry: false, error: messageOf(error) }),
      );
      return ErrorHookResponse.encode(reply).finish();
    });
    const service = implement(CallbacksDefinition, {
      invoke: async ({ token, request }) => ({ response: await this.#callbacks[Number(token)]?.(request) }),
    });
    const { address } = await (this.#listener ??= this.network.listen([service], "loopback"));
    return { target: address, token: String(count - 1), acceptsByteString: true };
  }

  async close(): Promise<void> {
    await (await this.#listener)?.close();
  }
}
