import { PurlinError } from "@purlin/model";
import { hostFailure, LanguageHost } from "@purlin/plugin-host";
import { ENGINE_CHECKS_COMPLETION } from "@purlin/plugin-kit";
import type { RunResponse } from "@purlin/protocol/pulumi/language";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";
import type { SemVer } from "semver";
import coerce from "semver/functions/coerce.js";
import { type LaunchContext, launchOf } from "../providers/launch.js";
import type { LanguageProcess } from "../context/ports.js";

const SDK_NAMES = ["@pulumi/pulumi", "pulumi", "github.com/pulumi/pulumi/sdk/v3"];

/** The host that runs the program: one that we start, or the caller's own for an inline program. */
export class Language {
  /** The host takes any exit with 0 for success. */
  readonly needsCompletionCheck: boolean;
  readonly #context: LaunchContext;
  readonly #isInline: boolean;
  readonly #host: LanguageHost;
  #sdkVersion: Promise<SemVer | undefined> | undefined;

  private constructor(context: LaunchContext, process: LanguageProcess | undefined) {
    const {
      rootDirectory,
      programDirectory,
      entryPoint,
      runtimeOptions = {},
      clientAddress,
    } = context.settings.project;
    const info = { rootDirectory, programDirectory, entryPoint, options: runtimeOptions };
    this.needsCompletionCheck = process?.capabilities?.includes(ENGINE_CHECKS_COMPLETION) === true;
    this.#context = context;
    this.#isInline = !process;
    this.#host = new LanguageHost(
      info,
      process ?? { address: clientAddress, stop: () => Promise.resolve() },
      context.ports.network,
    );
  }

  static async start(context: LaunchContext): Promise<Language> {
    const { settings, ports } = context;
    if (settings.project.clientAddress) return new Language(context, undefined);
    if (!settings.project.runtime) {
      throw new PurlinError("NO_RUNTIME", "the project has no program to run", {
        hint: "Add `runtime:` to the project file.",
      });
    }
    return new Language(context, await ports.launchLanguage(launchOf(context)));
  }

  async requiredPackages(): Promise<readonly Partial<PackageDependency>[]> {
    const { engineAddress, settings, control } = this.#context;
    if (!this.#isInline) await this.#host.handshake(engineAddress, control.signal);
    return this.#host.requiredPackages(settings.stack.project, control.signal);
  }

  /** Gives the reason for a failure. */
  async run(monitorAddress: string, signal: AbortSignal): Promise<PurlinError | undefined> {
    const { engineAddress, settings } = this.#context;
    const { info, client } = this.#host;
    const request = {
      ...settings.stack,
      info,
      pwd: info.programDirectory,
      program: info.entryPoint,
      monitorAddress,
      loaderTarget: engineAddress,
      mapperTarget: settings.packagesAddress,
      config: settings.config,
      configSecretKeys: settings.secretConfigKeys,
      dryRun: settings.dryRun,
      parallel: settings.options.parallel,
      attachDebugger: settings.options.attachDebugger.some((what) => what === "all" || what === "program"),
      args: this.#isInline ? [engineAddress] : [],
    };
    try {
      return failureOf(await client.run(request, { signal }));
    } catch (error) {
      return hostFailure(error);
    }
  }

  /** Undefined where the host does not list the SDK, as that of an inline program does not. */
  sdkVersion(): Promise<SemVer | undefined> {
    const { info, client } = this.#host;
    return (this.#sdkVersion ??= client.getProgramDependencies({ info, transitiveDependencies: true }).then(
      ({ dependencies }) => coerce(dependencies.find(({ name }) => SDK_NAMES.includes(name))?.version) ?? undefined,
      () => undefined,
    ));
  }

  stop(): Promise<void> {
    return this.#host.stop();
  }
}

function failureOf({ error, bail }: RunResponse): PurlinError | undefined {
  if (error) return new PurlinError("PROGRAM_FAILED", `an unhandled error occurred: ${error}`);
  return bail ? new PurlinError("PROGRAM_FAILED", "the program failed") : undefined;
}
