import { pathToFileURL } from "node:url";
import { PurlinError } from "@purlin/model";
import {
  type Component,
  type ComponentContext,
  isEnabled,
  PROTOCOL_VERSION,
  servicesWithHandshake,
} from "@purlin/plugin-kit";
import { installHint, manifestOf, missingPackage } from "@purlin/plugin-kit/installation";
import { createClient } from "@purlin/protocol";
import { ComponentDefinition } from "@purlin/protocol/purlin/v1/component";
import { resolveFirstParty } from "./first-party.js";
import { launchPlugin, type RunningPlugin } from "./launch.js";

export interface RunningComponent extends RunningPlugin {
  readonly capabilities: readonly string[];
}

/** Starts `@purlin/<name>` in memory, or with `PURLIN_ISOLATE=1` as a process. */
export async function startComponent(name: string, context: ComponentContext): Promise<RunningComponent> {
  const running = await (isIsolated(context) ? startAsProcess(name, context) : startInMemory(name, context));
  try {
    return { ...running, capabilities: await handshake(name, running.address, context) };
  } catch (error) {
    await running.stop();
    throw error;
  }
}

/** When true, a service that a component has to reach must listen on a socket. */
export function isIsolated({ env }: Pick<ComponentContext, "env">): boolean {
  return isEnabled(env, "PURLIN_ISOLATE");
}

function startAsProcess(name: string, context: ComponentContext): Promise<RunningPlugin> {
  const { env, cwd, args, output } = context;
  const script = locate(name, "main", context);
  return launchPlugin({
    label: `@purlin/${name}`,
    command: process.execPath,
    args: [script, ...args],
    cwd,
    env,
    output,
  });
}

async function startInMemory(name: string, context: ComponentContext): Promise<RunningPlugin> {
  const { component } = (await import(pathToFileURL(locate(name, "component", context)).href)) as {
    component: Component;
  };
  const instance = await component(context);
  const listener = await context.network.listen(servicesWithHandshake(instance), "memory");
  return {
    address: listener.address,
    exited: new Promise(() => undefined),
    async stop() {
      await listener.close();
      await instance.close?.();
    },
  };
}

function locate(name: string, entry: string, { env, cwd }: ComponentContext): string {
  const file = resolveFirstParty(`${name}/${entry}`, env, cwd);
  if (file) return file;
  throw missingPackage(name);
}

/** Checks that the component speaks our version of the protocol, and returns its capabilities. */
async function handshake(name: string, address: string, context: ComponentContext): Promise<readonly string[]> {
  const channel = context.network.connect(address);
  const { minProtocolVersion, maxProtocolVersion, capabilities } = await createClient(ComponentDefinition, channel)
    .handshake({ protocolVersion: PROTOCOL_VERSION })
    .finally(() => channel.close());
  if (minProtocolVersion <= PROTOCOL_VERSION && PROTOCOL_VERSION <= maxProtocolVersion) return capabilities;

  const isTooOld = maxProtocolVersion < PROTOCOL_VERSION;
  const file = locate(name, "main", context);
  const engine = resolveFirstParty("engine/main", context.env, context.cwd);
  const theirs = `@purlin/${name} ${manifestOf(file)?.version}`;
  const ours = engine ? `@purlin/engine ${manifestOf(engine)?.version}` : "its caller";
  throw new PurlinError(
    "PROTOCOL_MISMATCH",
    `${theirs} is too ${isTooOld ? "old" : "new"} for ${ours}: it speaks protocol versions ${minProtocolVersion} to ${maxProtocolVersion}, and not ${PROTOCOL_VERSION}`,
    { hint: isTooOld ? installHint([`@purlin/${name}@latest`], file) : installHint(["@purlin/cli@latest"]) },
  );
}
