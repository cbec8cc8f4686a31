// The calls of either protocol, under the names of the newer one.
import { messageOf, PurlinError } from "@purlin/model";
import { type Client, createClient, isRpcError, RpcError, StatusCode } from "@purlin/protocol";
import { type ProviderSchema, ProviderDefinition as Protocol5 } from "@purlin/protocol/terraform/tfplugin5";
import { ProviderDefinition as Protocol6 } from "@purlin/protocol/terraform/tfplugin6";
import type { ProviderProcess } from "./process.js";

export type Calls = Omit<Client<typeof Protocol6>, "getProviderSchema"> & {
  getProviderSchema(request: object): Promise<ProviderSchema>;
};

export class TerraformClient {
  readonly #process: ProviderProcess;
  readonly #calls: Calls;

  constructor(process: ProviderProcess) {
    this.#process = process;
    if (process.protocol === 6) {
      this.#calls = createClient(Protocol6, process.channel);
      return;
    }
    const old = createClient(Protocol5, process.channel);
    this.#calls = {
      ...old,
      getProviderSchema: old.getSchema,
      validateProviderConfig: (request) => old.prepareProviderConfig(request),
      configureProvider: (request) => old.configure(request),
      validateResourceConfig: (request) => old.validateResourceTypeConfig(request),
      validateDataResourceConfig: (request) => old.validateDataSourceConfig(request),
      stopProvider: (request) => old.stop(request),
    };
  }

  /** For a call that changes nothing. */
  async ask<T>(send: (calls: Calls) => Promise<T>): Promise<T> {
    try {
      return await send(this.#calls);
    } catch (error) {
      const obituary = await this.#obituary(error);
      if (obituary) throw died(obituary);
      throw isRpcError(error) ? new PurlinError("PROVIDER_ERROR", error.message) : error;
    }
  }

  /** For a call that changes an object. Without its answer nobody knows what it did, and the status tells the engine so. */
  async change<T>(send: (calls: Calls) => Promise<T>): Promise<T> {
    if (this.#process.hasEnded) throw died((await this.#process.obituary()) ?? "");
    try {
      return await send(this.#calls);
    } catch (error) {
      throw new RpcError(StatusCode.unavailable, (await this.#obituary(error)) ?? messageOf(error));
    }
  }

  #obituary(error: unknown): Promise<string | undefined> {
    const mayHaveDied = [StatusCode.unavailable, StatusCode.internal, StatusCode.cancelled].some((status) =>
      isRpcError(error, status),
    );
    return mayHaveDied ? this.#process.obituary() : Promise.resolve(undefined);
  }
}

function died(obituary: string): PurlinError {
  return new PurlinError("PROVIDER_DIED", obituary, { hint: "Try another version of it, or tell its authors." });
}
