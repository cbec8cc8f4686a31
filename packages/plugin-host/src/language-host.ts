import { isPurlinError, type JsonObject, messageOf, PurlinError } from "@purlin/model";
import { type ExitStatus, lineSplitter, type OutputSink } from "@purlin/plugin-kit";
import { type Client, createClient, ignoreUnimplemented, isRpcError, type Network, StatusCode } from "@purlin/protocol";
import { LanguageRuntimeDefinition, type ProgramInfo, type RunPluginRequest } from "@purlin/protocol/pulumi/language";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";
import type { RunningPlugin } from "./launch.js";

export interface InstallRequest {
  readonly isPlugin?: boolean | undefined;
  readonly useLanguageVersionTools?: boolean | undefined;
  readonly output: OutputSink;
  readonly signal?: AbortSignal | undefined;
}

/** A plugin's source is a program whose root is its own folder. */
export function sourceInfo(directory: string, options: JsonObject): ProgramInfo {
  return { rootDirectory: directory, programDirectory: directory, entryPoint: ".", options };
}

/** A running language host, and the program that it is asked about. */
export class LanguageHost {
  readonly client: Client<typeof LanguageRuntimeDefinition>;
  readonly stop: () => Promise<void>;

  constructor(
    readonly info: ProgramInfo,
    running: Pick<RunningPlugin, "address" | "stop">,
    network: Network,
  ) {
    const channel = network.connect(running.address);
    this.client = createClient(LanguageRuntimeDefinition, channel);
    this.stop = () => (channel.close(), running.stop());
  }

  async handshake(engineAddress: string, signal?: AbortSignal): Promise<void> {
    await this.client
      .handshake({ ...this.info, engineAddress }, { signal })
      .catch(ignoreUnimplemented)
      .catch(explain);
  }

  async requiredPackages(project: string, signal?: AbortSignal): Promise<readonly Partial<PackageDependency>[]> {
    const { client, info } = this;
    const current = await client.getRequiredPackages({ info }, { signal }).catch(ignoreUnimplemented).catch(explain);
    if (current) return current.packages;
    const request = { info, project, pwd: info.programDirectory, program: info.entryPoint };
    const older = await client.getRequiredPlugins(request, { signal }).catch(ignoreUnimplemented).catch(explain);
    return older?.plugins ?? [];
  }

  async installDependencies({ output, signal, ...options }: InstallRequest): Promise<void> {
    const { info } = this;
    const lines = splitters(output);
    try {
      const request = { ...options, info, directory: info.programDirectory };
      for await (const { stdout, stderr } of this.client.installDependencies(request, { signal })) {
        lines.stdout.write(stdout);
        lines.stderr.write(stderr);
      }
    } catch (error) {
      if (signal?.aborted) throw new PurlinError("CANCELLED", "the install was cancelled");
      await Promise.reject(error as Error)
        .catch(ignoreUnimplemented)
        .catch(explain);
    } finally {
      lines.end();
    }
  }

  /** Resolves when the plugin has ended. Aborting `signal` ends it. */
  async runPlugin(request: Partial<RunPluginRequest>, output: OutputSink, signal?: AbortSignal): Promise<ExitStatus> {
    const { info } = this;
    const lines = splitters(output);
    let code = 0;
    try {
      for await (const response of this.client.runPlugin(
        { ...request, info, program: info.programDirectory },
        { signal },
      )) {
        const part = response.output;
        if (part?.$case === "exitcode") code = part.value;
        else if (part) lines[part.$case].write(part.value);
      }
      return { code, signal: null };
    } catch (error) {
      return signal?.aborted ? { code: null, signal: "SIGINT" } : explain(error);
    } finally {
      lines.end();
    }
  }
}

function splitters(output: OutputSink): Record<"stdout" | "stderr", ReturnType<typeof lineSplitter>> & { end(): void } {
  const stdout = lineSplitter((line) => output("stdout", line));
  const stderr = lineSplitter((line) => output("stderr", line));
  return { stdout, stderr, end: () => (stdout.end(), stderr.end()) };
}

/** Turns a failed call into a coded error. Our own hosts send one already, and others send only a gRPC status. */
export function hostFailure(error: unknown): PurlinError {
  if (isPurlinError(error)) return error;
  const problem = isRpcError(error, StatusCode.unavailable) ? "cannot be reached" : "failed";
  return new PurlinError("LANGUAGE_HOST_FAILED", `the language host ${problem}: ${messageOf(error)}`);
}

function explain(error: unknown): never {
  throw isRpcError(error) ? hostFailure(error) : error;
}
