import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { RunningPlugin } from "@purlin/plugin-kit";
import { type Channel, type Client, createClient, ignoreUnimplemented } from "@purlin/protocol";
import { LanguageRuntimeDefinition, type ProgramInfo, type RunResponse } from "@purlin/protocol/pulumi/language";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";
import type { LaunchContext } from "../providers/launch.js";

/** The host that runs the program: one that we start, or the caller's own for an inline program. */
export class Language {
  readonly #context: LaunchContext;
  readonly #process: RunningPlugin | undefined;
  readonly #channel: Channel;
  readonly #client: Client<typeof LanguageRuntimeDefinition>;
  readonly #info: ProgramInfo;

  private constructor(context: LaunchContext, process: RunningPlugin | undefined) {
    const {
      rootDirectory,
      programDirectory,
      entryPoint,
      runtimeOptions = {},
      clientAddress,
    } = context.settings.project;
    this.#context = context;
    this.#process = process;
    this.#channel = context.ports.network.connect(process?.address ?? clientAddress);
    this.#client = createClient(LanguageRuntimeDefinition, this.#channel);
    this.#info = { rootDirectory, programDirectory, entryPoint, options: runtimeOptions };
  }

  static async start(context: LaunchContext): Promise<Language> {
    const { settings, ports, reporter, control, engineAddress } = context;
    if (settings.project.clientAddress) return new Language(context, undefined);
    if (!settings.project.runtime) {
      throw new PurlinError("NO_RUNTIME", "the project has no program to run", {
        hint: "Add `runtime:` to the project file.",
      });
    }
    return new Language(
      context,
      await ports.launchLanguage({ engineAddress, signal: control.signal, ...reporter.pluginSinks() }),
    );
  }

  async requiredPackages(): Promise<readonly Partial<PackageDependency>[]> {
    const info = this.#info;
    const { engineAddress, settings, control } = this.#context;
    const options = { signal: control.signal };
    if (this.#process) await this.#client.handshake({ ...info, engineAddress }, options).catch(ignoreUnimplemented);
    const current = await this.#client.getRequiredPackages({ info }, options).catch(ignoreUnimplemented);
    if (current) return current.packages;
    const request = { info, project: settings.stack.project, pwd: info.programDirectory, program: info.entryPoint };
    return (await this.#client.getRequiredPlugins(request, options).catch(ignoreUnimplemented))?.plugins ?? [];
  }

  /** Gives the reason for a failure. */
  async run(monitorAddress: string, signal: AbortSignal): Promise<PurlinError | undefined> {
    const { engineAddress, settings } = this.#context;
    const info = this.#info;
    const request = {
      ...settings.stack,
      ...{ info, pwd: info.programDirectory, program: info.entryPoint, monitorAddress },
      ...{ config: settings.config, configSecretKeys: settings.secretConfigKeys, dryRun: settings.dryRun },
      parallel: settings.options.parallel,
      args: this.#process ? [] : [engineAddress],
    };
    try {
      return failureOf(await this.#client.run(request, { signal }));
    } catch (error) {
      return isPurlinError(error)
        ? error
        : new PurlinError("LANGUAGE_HOST_FAILED", `the language host failed: ${messageOf(error)}`);
    }
  }

  async stop(): Promise<void> {
    this.#channel.close();
    await this.#process?.stop();
  }
}

function failureOf({ error, bail }: RunResponse): PurlinError | undefined {
  if (error) return new PurlinError("PROGRAM_FAILED", `an unhandled error occurred: ${error}`);
  return bail ? new PurlinError("PROGRAM_FAILED", "the program failed") : undefined;
}
