import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "@purlin/model";
import { implement, type Service } from "@purlin/protocol";
import { LanguageRuntimeDefinition, type RunRequest, type RunResponse } from "@purlin/protocol/pulumi/language";
import { BackgroundWork } from "./background-work.js";
import { type InlineProgram, loadSdk, type Sdk, type SdkStore } from "./sdk.js";
import { supervise, type Supervised } from "./supervision.js";

const BACKGROUND_LIMIT_MS = 30_000;

/** A language host that runs one function of the caller's. */
export function inlineHost(program: InlineProgram, cwd: string): Service {
  const sdk = loadSdk(cwd);
  return implement(LanguageRuntimeDefinition, {
    getRequiredPackages: () => ({}),
    run: (request, { signal }) => sdk.state.withLocalStorage(() => run(sdk, program, request, signal)),
  });
}

async function run(
  sdk: Sdk,
  program: InlineProgram,
  request: RunRequest,
  signal: AbortSignal,
): Promise<Partial<RunResponse>> {
  const { project, stack, parallel, args, monitorAddress, dryRun, organization } = request;
  const store = sdk.state.getStore();
  sdk.settings.resetOptions(project, stack, parallel, args[0] ?? "", monitorAddress, dryRun, organization);
  store.settings.options.rootDirectory = request.info?.rootDirectory;
  sdk.config.setAllConfig({ ...request.config }, request.configSecretKeys);
  const background = new BackgroundWork();
  try {
    return await new Promise((resolve) => {
      let hasFailed = false;
      const fail = (error: unknown): void => {
        hasFailed = true;
        // The engine has refused a request, and has said why.
        if (error instanceof Object && sdk.errors.isGrpcError(error)) resolve({ bail: true });
        else
          resolve({
            error: `the inline program failed with an unhandled exception: ${error instanceof Error ? error.stack : messageOf(error)}`,
          });
      };
      const supervised = { applies: new Set<Promise<unknown>>(), fail };
      signal.addEventListener("abort", () => resolve({ bail: true }));
      supervise(supervised, sdk.output.Output.prototype, async () => {
        await sdk.stack.runInPulumiStack(async () => await background.watch(program));
        const running = await background.finish(() => quiescence(store, supervised), BACKGROUND_LIMIT_MS, signal);
        if (hasFailed || sdk.log.hasErrors()) return { bail: true };
        // After a logged error the engine deletes nothing, and fails the run only if it would have.
        if (running)
          await sdk.log.error(
            `the inline program left ${running} running, so it may not have declared everything. Await it, cancel it, or call \`unref()\` on it.`,
          );
        await sdk.settings.signalAndWaitForShutdown?.();
        return {};
      }).then(resolve, fail);
    });
  } finally {
    background.close();
    store.callbacks?.shutdown();
    for (const client of [store.settings.monitor, store.settings.engine]) client?.close();
  }
}

/** Waits until a whole turn of the event loop has brought no new request and no new `apply`. */
async function quiescence({ settings }: SdkStore, { applies }: Supervised): Promise<void> {
  for (let awaited; awaited !== settings.rpcDone || applies.size > 0; await nextTurn()) {
    awaited = settings.rpcDone;
    await Promise.all([awaited, ...applies]);
  }
}
