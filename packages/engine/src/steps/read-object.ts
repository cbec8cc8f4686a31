// Reads that answer a question of the engine's, and record nothing.
import { getOwn, type ResourceState } from "@purlin/model";
import { isRpcError, StatusCode } from "@purlin/protocol";
import { without } from "../decide/goal.js";
import { isProviderNote } from "../decide/object-identity.js";
import { statusOf } from "../providers/connection.js";
import type { Observation } from "../providers/provider.js";
import type { Run } from "../run/run.js";

export type Reader = Pick<Run, "providers" | "views">;

const DYNAMIC_PROVIDER_KEY = "__provider";

async function read({ providers, views }: Reader, state: ResourceState): Promise<Observation> {
  const provider = await providers.get(state.provider, state.extensionRef);
  const seen = await views.during([], [], (context) => provider.read(state, context));
  if (seen.failure && seen.id === "") throw seen.failure.error;
  return seen;
}

/** Reads as a `get` does. The request has no state, which is how a provider tells it from a refresh. */
export function readByInputs(run: Reader, wanted: ResourceState): Promise<Observation> {
  // A dynamic provider of an SDK before 3.268 looks only in the state, for its own code too.
  const isDynamic = getOwn(wanted.inputs, DYNAMIC_PROVIDER_KEY) !== undefined;
  return read(run, { ...without(wanted, "outputs"), ...(isDynamic && { outputs: wanted.inputs }) });
}

/** The object of an entry as it is now, or undefined if it is gone. A provider that has no `Read` leaves the entry's word. */
export async function readAgain(run: Reader, state: ResourceState): Promise<Observation | undefined> {
  const { id = "", inputs = {}, outputs = {} } = state;
  try {
    const seen = await read(run, { ...state, inputs, outputs });
    return seen.id === "" ? undefined : seen;
  } catch (error) {
    if (isRpcError(statusOf(error), StatusCode.unimplemented)) return { id, inputs, outputs };
    throw error;
  }
}

/** Reads by the ID alone, as an import does. Many providers cannot, and then fail or give the bare ID back. */
export async function lookUpById(run: Reader, state: ResourceState): Promise<Observation | "missing" | "unsupported"> {
  // A dynamic provider's own code is among the values, and it crashes without that.
  const code = getOwn(state.outputs ?? state.inputs, DYNAMIC_PROVIDER_KEY);
  const bare = { ...without(state, "inputs", "outputs"), ...(code && { outputs: { [DYNAMIC_PROVIDER_KEY]: code } }) };
  const seen = await read(run, bare).catch(() => undefined);
  if (seen?.id === "") return "missing";
  const hasValues = Object.keys(seen?.outputs ?? {}).some((key) => key !== "id" && !isProviderNote(key));
  return seen && hasValues ? seen : "unsupported";
}
