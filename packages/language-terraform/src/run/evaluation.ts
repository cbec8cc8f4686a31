// Evaluates a configuration from start to end.
import type { Value } from "@purlin/hcl";
import { ModuleInstance, type Origin } from "./module.js";
import { applyRemovals } from "./moves.js";
import { restoreDestroyHooks } from "./provisioners.js";
import type { Session } from "./session.js";

export type Conclusion = { readonly outputs: ReadonlyMap<string, Value> } | { readonly error: string };

/** It succeeds only if all of its work has, because the engine deletes what is not declared. */
export async function evaluateConfiguration(session: Session, origin: Origin): Promise<Conclusion> {
  async function run(): Promise<Value> {
    await Promise.all([applyRemovals(session), restoreDestroyHooks(session)]);
    return (await new ModuleInstance(session, session.options.configuration.root, origin).whole()).value;
  }
  const outputs = session.track(run());
  const error = await session.finish();
  return error ? { error } : { outputs: (await outputs) as Map<string, Value> };
}
