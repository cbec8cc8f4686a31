import { PurlinError } from "@purlin/model";
import { type Environment, type ExitStatus, isEnabled, type OutputSink } from "@purlin/plugin-kit";
import { missingPackage } from "@purlin/plugin-kit/installation";
import type { Network } from "@purlin/protocol";
import type { ProgramInfo } from "@purlin/protocol/pulumi/language";
import type { LockedPlugin } from "@purlin/workspace";
import { cachedVersions, cacheLocation, readReceipt } from "./cache.js";
import { findInCache, findPlugin, type FoundPlugin, type PluginSearch, projectFileName, reservedFor } from "./find.js";
import type { InstallOptions, ProgressListener } from "./install/install.js";
import { knownVersion } from "./known-plugins.js";
import { LanguageHost, sourceInfo } from "./language-host.js";
import { awaitPort, launchPlugin, type RunningPlugin } from "./launch.js";
import { assertFrozen, lockedEntry, pinned } from "./pinning.js";
import { checkRequest, checksumKey, describePlugin, type PluginKind, type PluginRequest } from "./request.js";
import { startComponent } from "./start-component.js";

export interface PluginHostOptions extends PluginSearch {
  readonly network: Network;
  /** Where plugins start. */
  readonly cwd: string;
  readonly locked?: readonly LockedPlugin[] | undefined;
  /** Refuses any plugin that would not come from the lock file. */
  readonly frozen?: boolean | undefined;
  readonly onProgress?: ProgressListener | undefined;
}

export interface PluginCall {
  readonly engineAddress: string;
  readonly output: OutputSink;
  /** Cancels a download, or the wait for a plugin to start. */
  readonly signal?: AbortSignal | undefined;
}

export interface PluginStart extends PluginCall {
  readonly label: string;
  readonly env: Environment;
  /** Has a plugin that runs from source wait for a debugger. */
  readonly attachDebugger?: boolean | undefined;
}

/** A plugin that runs from source may have to be compiled first. */
const SOURCE_START_TIMEOUT_SECONDS = 900;

/** A plugin on PATH could have any version, so a frozen run ignores it. Terraform's modules have to be locked too. */
const FROZEN = { PULUMI_IGNORE_AMBIENT_PLUGINS: "true", PURLIN_FROZEN_LOCK: "true" };

/** Finds, installs and starts the plugins of one project. */
export class PluginHost {
  readonly #options: PluginHostOptions;
  readonly #acquired = new Map<string, Promise<FoundPlugin>>();

  constructor(options: PluginHostOptions) {
    const env = options.frozen ? { ...options.env, ...FROZEN } : options.env;
    this.#options = { ...options, env };
  }

  get mayDownload(): boolean {
    return !isEnabled(this.#options.env, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
  }

  get isFrozen(): boolean {
    return this.#options.frozen === true;
  }

  /** Adds the version, the source and the checksums that the lock file has for it. */
  pin(wanted: PluginRequest): PluginRequest {
    const request = checkRequest(wanted);
    return pinned(request, lockedEntry(request, this.#options.locked ?? []));
  }

  /** Finds an installed plugin. With `ambient: false`, PATH is not searched. */
  find(request: PluginRequest, { ambient = true } = {}): Promise<FoundPlugin | undefined> {
    const { env } = this.#options;
    return findPlugin(this.pin(request), { ...this.#options, env: ambient ? env : { ...env, PATH: "" } });
  }

  /** Installs the plugin if it is missing. With `asked`, it does so even when automatic downloads are off. */
  acquire(request: PluginRequest, call: PluginCall, asked = false): Promise<FoundPlugin> {
    const key = JSON.stringify([request.kind, request.name, request.version || "", request.server || ""]);
    const found = this.#acquired.get(key) ?? this.#acquire(request, call, asked || this.mayDownload);
    this.#acquired.set(key, found);
    return found;
  }

  /** Installs a plugin and returns its version, which is the newest if the request names none. */
  async install(
    request: PluginRequest,
    call: PluginCall,
    options: Pick<InstallOptions, "file" | "replace"> = {},
  ): Promise<string> {
    const { env, cwd, onProgress } = this.#options;
    const { installPlugin } = await import("./install/install.js");
    return installPlugin(request, {
      ...options,
      env,
      cwd,
      onProgress,
      signal: call.signal,
      finish: (directory) => this.installSource(directory, request.kind, call),
    });
  }

  /** The schema of a provider. `read` asks the provider, unless the answer is on disk. */
  async schema(
    request: PluginRequest,
    parameterization: object | undefined,
    read: () => Promise<string>,
  ): Promise<string> {
    const { throughSchemaCache } = await import("./schema-cache.js");
    return throughSchemaCache(await this.find(request), parameterization, this.#options.env, read);
  }

  async installSource(directory: string, kind: PluginKind, call: PluginCall): Promise<void> {
    const host = await this.#hostOfSource(directory, kind, call);
    await host.installDependencies({ ...call, isPlugin: kind !== "analyzer" }).finally(host.stop);
  }

  async launch(found: FoundPlugin, request: PluginRequest, start: PluginStart): Promise<RunningPlugin> {
    const { command, directory = "" } = found;
    const args = [...found.args, start.engineAddress];
    if (command) {
      // Without `--logtostderr`, a plugin would write its log to a file of its own, where no secret is masked.
      const { PURLIN_LOG_FLOW: flows, PURLIN_LOG_LEVEL: level = "0" } = this.#options.env;
      const logging = flows && found.source !== "purlin" ? ["--logtostderr", `-v=${level}`] : [];
      // Our Terraform provider passes over `dev_overrides` then, as a frozen run does PATH.
      const env = this.isFrozen && found.source === "purlin" ? { ...start.env, ...FROZEN } : start.env;
      return launchPlugin({ ...start, env, command, args: [...logging, ...args], cwd: this.#options.cwd });
    }
    const host = await this.#hostOfSource(directory, request.kind, start);
    const env = { PURLIN_PLUGIN_START_TIMEOUT: String(SOURCE_START_TIMEOUT_SECONDS), ...start.env };
    return awaitPort({ ...start, env, command: directory }, (output) => {
      const stopping = new AbortController();
      const exited = host.runPlugin(this.#runRequest(request, args, start), output, stopping.signal);
      return Promise.resolve({ exited, stop: () => (stopping.abort(), host.stop()) });
    });
  }

  /** Runs a plugin's source to its end, as a command and not as a server. */
  async runSource(
    directory: string,
    request: PluginRequest,
    args: readonly string[],
    start: PluginStart,
  ): Promise<ExitStatus> {
    const host = await this.#hostOfSource(directory, request.kind, start);
    return host.runPlugin(this.#runRequest(request, args, start), start.output, start.signal).finally(host.stop);
  }

  async launchLanguage(name: string, call: PluginCall): Promise<RunningPlugin & { capabilities?: readonly string[] }> {
    const { cwd, env, network } = this.#options;
    const request = { kind: "language", name } as const;
    const found = await this.acquire(request, call);
    if (found.source === "purlin") {
      const [host, ...flags] = name === "bun" ? ["nodejs", "--runtime=bun"] : [name];
      const args = [...flags, call.engineAddress];
      return startComponent(`language-${host}`, { cwd, env, network, output: call.output, args });
    }
    if (found.command) return this.launch(found, request, { ...call, env, label: `the language host "${name}"` });
    throw new PurlinError("PLUGIN_NOT_FOUND", `the language host in ${found.directory} has to be an executable`);
  }

  async languageHost(name: string, info: ProgramInfo, call: PluginCall): Promise<LanguageHost> {
    const host = new LanguageHost(info, await this.launchLanguage(name, call), this.#options.network);
    try {
      await host.handshake(call.engineAddress, call.signal);
      return host;
    } catch (error) {
      await host.stop();
      throw error;
    }
  }

  async #hostOfSource(directory: string, kind: PluginKind, call: PluginCall): Promise<LanguageHost> {
    const { readPluginProject } = await import("@purlin/workspace");
    const { runtime, runtimeOptions } = await readPluginProject(directory, projectFileName(kind));
    return this.languageHost(runtime, sourceInfo(directory, runtimeOptions), call);
  }

  #runRequest(
    { kind, name }: PluginRequest,
    args: readonly string[],
    start: PluginStart,
  ): Parameters<LanguageHost["runPlugin"]>[0] {
    const env = Object.entries(start.env).map(([variable, value]) => `${variable}=${value}`);
    return {
      kind,
      name,
      env,
      args: [...args],
      pwd: this.#options.cwd,
      loaderTarget: start.engineAddress,
      attachDebugger: start.attachDebugger,
    };
  }

  async #acquire(wanted: PluginRequest, call: PluginCall, mayDownload: boolean): Promise<FoundPlugin> {
    const { env, locked = [], frozen } = this.#options;
    const checked = checkRequest(wanted);
    const entry = lockedEntry(checked, locked);
    const request = pinned(checked, entry);
    const found = await findPlugin(request, this.#options);
    if (found && found.source !== "cache") return found;
    const reserved = reservedFor(request);
    if (reserved) throw missingPackage(reserved.package);
    if (frozen) assertFrozen(request, entry);
    const expected = entry?.checksums[checksumKey(request)];
    if (found && (!entry || !expected)) return found;
    if (found && entry) {
      const receipt = await readReceipt(cacheLocation({ ...request, version: entry.version }, env).folder);
      if (receipt ? receipt.checksum === expected : !frozen) return found;
    }
    const wantedVersion = request.version || knownVersion(request);
    // Any word can stand as a runtime, so only a host that is known or locked is looked for on the internet.
    const isUnknownHost = request.kind === "language" && !wantedVersion && !env.PURLIN_PLUGIN_MIRROR;
    if (!mayDownload || isUnknownHost)
      throw await notInstalled({ ...request, version: wantedVersion }, env, found !== undefined);
    const version = await this.install({ ...request, version: wantedVersion }, call, { replace: found !== undefined });
    const installed = await findInCache({ ...request, version }, env);
    if (installed) return installed;
    throw await notInstalled(request, env, false);
  }
}

async function notInstalled(request: PluginRequest, env: Environment, unverified: boolean): Promise<PurlinError> {
  const { kind, name, version } = request;
  if (unverified) {
    return new PurlinError(
      "PLUGIN_CHECKSUM_MISMATCH",
      `${describePlugin(request)} in the cache is not known to be the one in the lock file`,
      {
        hint: "Run `purlin install`, which downloads and verifies it.",
      },
    );
  }
  const cached = await cachedVersions(request, env);
  const others = cached.length > 0 ? ` (the cache has ${cached.join(", ")})` : "";
  return new PurlinError(
    "PLUGIN_NOT_FOUND",
    `no ${kind} plugin "${name}"${version ? ` at version ${version}` : ""} is installed${others}`,
    { hint: `Run \`purlin plugin install ${[kind, name, version].filter(Boolean).join(" ")}\`.` },
  );
}
