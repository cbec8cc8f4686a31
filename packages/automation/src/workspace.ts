import { delimiter, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type JsonObject, messageOf, PurlinError } from "@purlin/model";
import {
  type ComponentContext,
  type Environment,
  openTelemetry,
  processEnvironment,
  pulumiHome,
  type RunningComponent,
  startComponent,
  type Telemetry,
} from "@purlin/plugin-kit";
import { type Client, createClient, createNetwork } from "@purlin/protocol";
import { BackendDefinition, type BackendInfo } from "@purlin/protocol/purlin/v1/backend";
import { Keyring, type PassphrasePrompt } from "@purlin/secrets";
import { findProject, HomeFolder, type Project, projectInMemory } from "@purlin/workspace";

export interface WorkspaceOptions {
  /** The project is looked for here, and in the folders above. The default is this process's. */
  readonly cwd?: string | undefined;
  /** The whole environment, for Purlin itself and for programs and plugins. The default is a copy of this process's. */
  readonly env?: Environment | undefined;
  /** What Pulumi.yaml would hold. With this, the project, its config and the selected stack are kept in memory. */
  readonly project?: JsonObject | undefined;
  /** Reads and deploys state that is invalid. */
  readonly disableIntegrityChecking?: boolean | undefined;
  readonly askPassphrase?: PassphrasePrompt | undefined;
  /** For what the user should know, such as what a recovery found. */
  readonly onNotice?: ((message: string) => void) | undefined;
}

export interface Backend {
  readonly client: Client<typeof BackendDefinition>;
  readonly address: string;
  readonly info: BackendInfo;
}

export const LOCAL_BACKEND = "file://~";

/** A project, with the backends and keys that work in it needs. Close it when that work is done. */
export class Workspace {
  readonly home: HomeFolder;
  readonly keyring: Keyring;
  readonly context: ComponentContext;
  readonly #backends = new Map<string, Promise<Backend>>();
  readonly #cleanUps: (() => unknown)[] = [];

  private constructor(
    readonly options: WorkspaceOptions & { readonly cwd: string; readonly env: Environment },
    readonly project: Project | undefined,
    telemetry: Telemetry | undefined,
  ) {
    const { cwd, env } = options;
    this.home = new HomeFolder(pulumiHome(env), env.PULUMI_CREDENTIALS_PATH || undefined);
    this.keyring = new Keyring(options);
    // With a strict package manager, the components that this package depends on can be found only from here.
    const searchPath = [env.PURLIN_PACKAGE_PATH, dirname(fileURLToPath(import.meta.url))]
      .filter(Boolean)
      .join(delimiter);
    const output = (_: string, text: string): void => this.notify(text.trimEnd());
    this.context = {
      cwd,
      env: { ...env, PURLIN_PACKAGE_PATH: searchPath },
      args: [],
      network: telemetry?.observe(createNetwork()) ?? createNetwork(),
      telemetry,
      output,
    };
  }

  static async open(options: WorkspaceOptions = {}): Promise<Workspace> {
    const cwd = resolve(options.cwd ?? ".");
    const project = await (options.project ? projectInMemory(options.project, cwd) : findProject(cwd));
    const env = { ...(options.env ?? processEnvironment()) };
    return new Workspace({ ...options, cwd, env }, project, await openTelemetry(env, "purlin"));
  }

  /** Opens a workspace, and closes it when `work` has ended. */
  static async use<T>(options: WorkspaceOptions, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const workspace = await Workspace.open(options);
    try {
      return await work(workspace);
    } finally {
      await workspace.close();
    }
  }

  requireProject(): Project {
    if (this.project) return this.project;
    throw new PurlinError("PROJECT_NOT_FOUND", `no Pulumi.yaml project file found in ${this.options.cwd} or above it`, {
      hint: "Go to the project's folder, name it with --cwd, or start one with `purlin new`.",
    });
  }

  /** Makes a path that a user gave absolute. */
  resolve(path: string): string {
    return resolve(this.options.cwd, path);
  }

  notify(message: string): void {
    this.options.onNotice?.(message);
  }

  /** A user of Pulumi Cloud must never be shown an empty local stack, so any sign of it rules the default out. */
  async backendUrl(): Promise<string> {
    const { PULUMI_BACKEND_URL, PULUMI_API, PULUMI_ACCESS_TOKEN } = this.options.env;
    const chosen = PULUMI_BACKEND_URL || this.project?.backendUrl || (await this.home.currentLogin()) || PULUMI_API;
    if (chosen) return chosen;
    const usesCloud = PULUMI_ACCESS_TOKEN || (await this.home.logins()).some(isHosted);
    return usesCloud ? "https://api.pulumi.com" : LOCAL_BACKEND;
  }

  async backend(url?: string): Promise<Backend> {
    const chosen = url ?? (await this.backendUrl());
    const backend = this.#backends.get(chosen) ?? this.#openBackend(chosen);
    this.#backends.set(chosen, backend);
    // A store that was out of reach may be back by the next call.
    backend.catch(() => this.#backends.delete(chosen));
    return backend;
  }

  start(name: string): Promise<RunningComponent> {
    return startComponent(name, this.context);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#backends.values());
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
    await this.context.telemetry
      ?.close()
      .catch((error: unknown) => this.notify(`the trace is incomplete: ${messageOf(error)}`));
  }

  async #openBackend(url: string): Promise<Backend> {
    if (isHosted(url)) {
      throw new PurlinError(
        "BACKEND_UNSUPPORTED",
        `your stacks are in ${url}, and Purlin has no backend for Pulumi Cloud`,
        {
          hint: "Choose a self-managed one with `purlin login URL`. Bring a stack over with `pulumi stack export` and `purlin stack import`.",
        },
      );
    }
    const running = await this.start("backend-diy");
    const channel = this.context.network.connect(running.address);
    this.#cleanUps.push(
      () => running.stop(),
      () => channel.close(),
    );
    const client = createClient(BackendDefinition, channel);
    return { client, address: running.address, info: await client.open({ url }) };
  }
}

function isHosted(url: string): boolean {
  return /^https?:/.test(url);
}
