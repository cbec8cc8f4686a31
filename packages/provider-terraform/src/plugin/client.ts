// A client for protocols 5 and 6, with the method names of protocol 6.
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

  /** Makes a call that changes nothing. */
  async query<T>(send: (calls: Calls) => Promise<T>): Promise<T> {
    try {
      return await send(this.#calls);
    } catch (error) {
      const exitReport = await this.#exitReport(error);
      if (exitReport) throw diedError(exitReport);
      throw isRpcError(error) ? new PurlinError("PROVIDER_ERROR", error.message) : error;
    }
  }

  /**
   * Makes a call that changes an object. If no answer comes, the status `unavailable` tells the engine that it is in
   * doubt.
   */
  async mutate<T>(send: (calls: Calls) => Promise<T>): Promise<T> {
    if (this.#process.hasEnded) throw diedError((await this.#process.exitReport()) ?? "");
    try {
      return await send(this.#calls);
    } catch (error) {
      throw new RpcError(StatusCode.unavailable, (await this.#exitReport(error)) ?? messageOf(error));
    }
  }

  #exitReport(error: unknown): Promise<string | undefined> {
    const mayHaveDied = [StatusCode.unavailable, StatusCode.internal, StatusCode.cancelled].some((status) =>
      isRpcError(error, status),
    );
    return mayHaveDied ? this.#process.exitReport() : Promise.resolve(undefined);
  }
}

function diedError(exitReport: string): PurlinError {
  return new PurlinError("PROVIDER_DIED", exitReport, { hint: "Try another version of it, or tell its authors." });
}
