import type { Component } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { PULUMI_VERSION } from "@purlin/model";
import { findPackages } from "./discovery.js";
import { runProgram } from "./run.js";

export const component: Component = (context) => {
  let engineAddress = context.args.at(-1) ?? "";
  const closing = new AbortController();
  const runs = new Set<Promise<unknown>>();
  const service = implement(LanguageRuntimeDefinition, {
    handshake(request) {
      engineAddress = request.engineAddress;
      return {};
    },
    getPluginInfo: () => ({ version: PULUMI_VERSION }),
    getRequiredPackages: async ({ info }) => ({ packages: await findPackages(info?.programDirectory ?? context.cwd) }),
    getRequiredPlugins: async ({ info, pwd }) => ({ plugins: await findPackages(info?.programDirectory ?? pwd) }),
    run(request, { signal }) {
      const run = runProgram(request, { ...context, engineAddress, signal: AbortSignal.any([signal, closing.signal]) });
      runs.add(run);
      return run.finally(() => runs.delete(run));
    },
    cancel() {
      closing.abort();
      return {};
    },
  });
  async function close(): Promise<void> {
    closing.abort();
    await Promise.allSettled(runs);
  }
  return { services: [service], close };
};
