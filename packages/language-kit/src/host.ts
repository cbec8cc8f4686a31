import { constants } from "node:os";
import { PULUMI_VERSION } from "@purlin/model";
import {
  type Component,
  type ComponentContext,
  exitOf,
  type OutputSink,
  type OutputStream,
  startProcess,
} from "@purlin/plugin-kit";
import { AsyncQueue, type CallContext, implement } from "@purlin/protocol";
import { LanguageRuntimeDefinition, type ProgramInfo, type RunPluginResponse } from "@purlin/protocol/pulumi/language";
import { announceDebugger } from "./debugging.js";
import { generationMethods } from "./generation.js";
import type { Job, Language } from "./language.js";

/** Old callers name the program in these fields, and send no `info`. */
interface AboutProgram {
  readonly info?: ProgramInfo | undefined;
  readonly pwd?: string;
  readonly directory?: string;
  readonly program?: string;
  readonly attachDebugger?: boolean;
}

/** Shells report a process that a signal has ended as this plus the signal's number. */
const SIGNAL_EXIT_BASE = 128;

export function languageHost(createLanguage: (context: ComponentContext) => Language): Component {
  return (context) => {
    const language = createLanguage(context);
    const closing = new AbortController();
    const running = new Set<Promise<unknown>>();
    let engineAddress = context.args.at(-1) ?? "";

    function perform<T>(request: AboutProgram, { signal }: CallContext, work: (job: Job) => Promise<T>): Promise<T> {
      const folder = request.pwd || request.directory || context.cwd;
      const {
        rootDirectory = folder,
        programDirectory = folder,
        entryPoint = request.program,
        options = {},
      } = request.info ?? {};
      const done = work({
        announceDebugger: request.attachDebugger
          ? (address, config) => announceDebugger(context.network, engineAddress, address, config)
          : undefined,
        rootDirectory,
        programDirectory,
        entryPoint: entryPoint || ".",
        options,
        engineAddress,
        env: context.env,
        output: context.output,
        signal: AbortSignal.any([signal, closing.signal]),
      });
      running.add(done);
      return done.finally(() => running.delete(done));
    }

    const service = implement(LanguageRuntimeDefinition, {
      handshake: (request) => ((engineAddress = request.engineAddress), {}),
      ...(language.sdks && generationMethods(language.sdks, context, perform)),
      ...language.generation,
      getPluginInfo: () => ({ version: PULUMI_VERSION }),
      cancel: () => (closing.abort(), {}),
      run: (request, call) => perform(request, call, (job) => language.run(job, request)),
      about: (request, call) => perform(request, call, (job) => language.about(job)),
      getRequiredPackages: (request, call) =>
        perform(request, call, async (job) => ({ packages: await language.packages(job) })),
      getRequiredPlugins: (request, call) =>
        perform(request, call, async (job) => ({ plugins: await language.packages(job) })),
      getProgramDependencies: (request, call) =>
        perform(request, call, async (job) => ({
          dependencies: await language.dependencies(job, request.transitiveDependencies),
        })),
      runtimeOptionsPrompts: (request, call) =>
        perform(request, call, async (job) => ({ prompts: await language.prompts(job) })),
      template: (request, call) =>
        perform(request, call, async (job) => (await language.template(job, request.projectName), {})),
      installDependencies: (request, call) =>
        streamed(
          (stream, bytes) => ({ [stream]: bytes }),
          (output) => perform(request, call, (job) => language.install({ ...job, output }, request)),
        ),
      runPlugin: (request, call) =>
        streamed<RunPluginResponse>(
          ($case, value) => ({ output: { $case, value } }),
          (output) =>
            perform(request, call, async (job) => {
              const env = request.env.length > 0 ? parseEnvironment(request.env) : job.env;
              // A plugin's first line on stdout is its port, so a build that comes before it talks on stderr.
              const preparing = { ...job, env, output: (_: OutputStream, text: string) => output("stderr", text) };
              const command = await language.pluginCommand(preparing, request);
              const { code, signal } = await exitOf(await startProcess({ ...command, output }), job.signal);
              return {
                output: { $case: "exitcode", value: code ?? SIGNAL_EXIT_BASE + constants.signals[signal ?? "SIGKILL"] },
              };
            }),
        ),
    });
    async function close(): Promise<void> {
      closing.abort();
      await Promise.allSettled(running);
    }
    return { services: [service], capabilities: language.capabilities ?? [], close };
  };
}

/** Streams what `work` prints, and then its result. */
function streamed<T>(
  wrap: (stream: OutputStream, bytes: Buffer) => T,
  work: (output: OutputSink) => Promise<T | void>,
): AsyncIterable<T> {
  const responses = new AsyncQueue<T>();
  work((stream, text) => responses.push(wrap(stream, Buffer.from(text)))).then(
    (last) => {
      if (last) responses.push(last);
      responses.end();
    },
    (error: unknown) => responses.fail(error),
  );
  return responses;
}

function parseEnvironment(entries: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    entries.map((entry) => [entry.slice(0, entry.indexOf("=")), entry.slice(entry.indexOf("=") + 1)]),
  );
}
