import { randomUUID } from "node:crypto";
import { parseUrn, PurlinError, type ResourceState } from "@purlin/model";
import { toWireProperties } from "@purlin/protocol";
import type { ViewStep } from "@purlin/protocol/pulumi/resource_status";
import type { ViewContext } from "../providers/provider.js";

/** Holds what providers report about views until the call that it belongs to has ended. */
export class ViewInbox {
  readonly #open = new Map<string, ViewStep[]>();

  /** Where providers reach `publish`. */
  address = "";

  /** Steps that are published while `call` runs are added to `steps`. */
  async during<T>(
    oldViews: readonly ResourceState[],
    steps: ViewStep[],
    call: (context: ViewContext) => Promise<T>,
  ): Promise<T> {
    const token = randomUUID();
    this.#open.set(token, steps);
    try {
      return await call({
        resourceStatusAddress: this.address,
        resourceStatusToken: token,
        oldViews: oldViews.map(toWireView),
      });
    } finally {
      this.#open.delete(token);
    }
  }

  publish(token: string, steps: readonly ViewStep[]): void {
    const open = this.#open.get(token);
    if (!open) throw new PurlinError("VIEW_TOKEN_UNKNOWN", "the call that these view steps belong to has ended");
    for (const step of steps) open.push(step);
  }
}

function toWireView({ urn, type, parent, viewOf, inputs, outputs }: ResourceState): ViewContext["oldViews"][number] {
  const above = parent && parent !== viewOf ? parseUrn(parent) : undefined;
  return {
    type,
    name: parseUrn(urn).name,
    parentType: above?.type ?? "",
    parentName: above?.name ?? "",
    inputs: toWireProperties(inputs),
    outputs: toWireProperties(outputs),
  };
}
