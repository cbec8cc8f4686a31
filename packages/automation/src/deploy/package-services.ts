// The services with which a deployment's plugins look up other packages. Few do, so the tools load on the first call.
import type { Plugins } from "@purlin/package-tools";
import { implement, type Listener } from "@purlin/protocol";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { PackageResolverDefinition } from "@purlin/protocol/pulumi/plugin";
import type { Workspace } from "../workspace.js";

type Tools = typeof import("@purlin/package-tools");

/** Closing the listener waits until the plugins that its calls have started are stopped. */
export async function servePackages(workspace: Workspace, frozen: boolean | undefined): Promise<Listener> {
  const closing = new AbortController();
  const calls: Promise<unknown>[] = [];
  function answer<T>(work: (tools: Tools, plugins: Plugins) => Promise<T>): Promise<T> {
    const call = import("@purlin/package-tools").then((tools) =>
      tools.withPlugins(workspace, { frozen, signal: closing.signal }, (plugins) => work(tools, plugins)),
    );
    calls.push(call);
    return call;
  }
  const listener = await workspace.context.network.listen(
    [
      implement(MapperDefinition, {
        getMapping: (request) =>
          answer(async (tools, plugins) => ({ data: Buffer.from(await tools.findMapping(plugins, request)) })),
      }),
      implement(PackageResolverDefinition, {
        resolvePackage: (request) => answer((tools, plugins) => tools.findDependency(plugins, request)),
      }),
    ],
    "loopback",
  );
  return {
    address: listener.address,
    async close() {
      closing.abort();
      await listener.close();
      await Promise.allSettled(calls);
    },
  };
}
