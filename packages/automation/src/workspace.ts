import { delimiter, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type BatchCipher, type JsonObject, messageOf, PurlinError } from "@purlin/model";
import { isIsolated, type RunningComponent, startComponent } from "@purlin/plugin-host";
import {
  type ComponentContext,
  type Environment,
  processEnvironment,
  pulumiHome,
  type Telemetry,
} from "@purlin/plugin-kit";
import { type Client, createClient, createNetwork } from "@purlin/protocol";
import { BackendDefinition, type BackendInfo, type OpenRequest } from "@purlin/protocol/purlin/v1/backend";
import { Keyring, type PassphrasePrompt, type ServiceKey } from "@purlin/secrets";
import { openTelemetry } from "@purlin/telemetry";
import { findProject, HomeFolder, type Project, projectInMemory } from "@purlin/workspace";
import { CredentialHelpers } from "./credential-helpers.js";
import { keyService } from "./key-service.js";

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
  /** Receives warnings for the user, such as what a recovery found. */
  readonly onNotice?: ((message: string) => void) | undefined;
}

export interface Backend {
  readonly client: Client<typeof BackendDefinition>;
  readonly address: string;
  readonly info: BackendInfo;
}

/** What sets a workspace apart that `withBackendVariables` has made. */
interface Variant {
  readonly original: Workspace;
  readonly variables: Environment;
}

export const LOCAL_BACKEND = "file://~";
const HOSTED_BACKEND = "https://api.pulumi.com";

/** A project, with its open backends and unlocked keys. Close it when the work is done. */
export class Workspace {
  readonly home: HomeFolder;
  readonly keyring: Keyring;
  readonly context: ComponentContext;
  /** @internal */
  readonly credentialHelpers: CredentialHelpers;
  readonly #backends = new Map<string, Promise<Backend>>();
  readonly #cleanUps: (() => unknown)[] = [];
  readonly #variants = new Map<string, Workspace>();
  readonly #variantOf: Variant | undefined;
  /** The workspace whose connections and keys this one shares, if `forProject` has made it. */
  readonly #parent: Workspace | undefined;

  private constructor(
    readonly options: WorkspaceOptions & { readonly cwd: string; readonly env: Environment },
    readonly project: Project | undefined,
    telemetry: Telemetry | undefined,
    { variantOf, parent }: { variantOf?: Variant; parent?: Workspace } = {},
  ) {
    const { cwd, env } = options;
    this.#variantOf = variantOf;
    this.#parent = parent;
    this.home = new HomeFolder(pulumiHome(env), env.PULUMI_CREDENTIALS_PATH || undefined);
    this.keyring =
      parent?.keyring ??
      new Keyring({
        ...options,
        env: variantOf ? { ...env, ...variantOf.variables } : env,
        openService: (key) => this.#openKeyService(key),
      });
    // With a strict package manager, the components that this package depends on can be found only from here.
    const searchPath = [env.PURLIN_PACKAGE_PATH, dirname(fileURLToPath(import.meta.url))]
      .filter(Boolean)
      .join(delimiter);
    const output = (_: string, text: string): void => this.notify(text.trimEnd());
    this.context = {
      cwd,
      env: parent?.context.env ?? { ...env, PURLIN_PACKAGE_PATH: searchPath },
      args: [],
      network:
        (variantOf?.original ?? parent)?.context.network ?? telemetry?.observe(createNetwork()) ?? createNetwork(),
      telemetry,
      output,
    };
    this.credentialHelpers = new CredentialHelpers({
      cwd,
      env,
      home: this.home,
      notify: (text) => this.notify(text),
      addVariables: (variables) => [env, this.context.env].forEach((own) => Object.assign(own, variables)),
    });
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

  /**
   * Returns a workspace whose state store and key managers also get these variables, and whose programs do not. It is
   * closed with this one. With no variables, it is the workspace that was opened.
   * @internal
   */
  withBackendVariables(variables: Environment): Workspace {
    if (this.#variantOf) return this.#variantOf.original.withBackendVariables(variables);
    if (Object.keys(variables).length === 0) return this;
    const id = JSON.stringify(variables);
    const variant =
      this.#variants.get(id) ??
      new Workspace(this.options, this.project, this.context.telemetry, { variantOf: { original: this, variables } });
    this.#variants.set(id, variant);
    return variant;
  }

  /**
   * Returns the workspace of another project, whose notices start with `label`. It is closed with this one.
   * @internal
   */
  forProject(project: Project, label: string): Workspace {
    const said = new Set<string>();
    // A set opens a stack more than once.
    const onNotice = (message: string): void =>
      void (said.has(message) || (said.add(message), this.notify(`${label}: ${message}`)));
    const options = { ...this.options, cwd: project.directory, onNotice };
    const child = new Workspace(options, project, this.context.telemetry, { parent: this });
    this.#cleanUps.push(() => child.close());
    return child;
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

  /**
   * Returns the current backend's URL. It never defaults to local state for a user who has a server's login or token.
   */
  async backendUrl(): Promise<string> {
    const { PULUMI_BACKEND_URL, PULUMI_API, PULUMI_ACCESS_TOKEN } = this.options.env;
    const chosen =
      PULUMI_BACKEND_URL ||
      this.project?.backendUrl ||
      (await this.home.currentLogin()) ||
      PULUMI_API ||
      (await this.credentialHelpers.chooseBackend());
    if (chosen) return canonicalUrl(chosen);
    const logins = await this.home.logins();
    if (PULUMI_ACCESS_TOKEN || logins.includes(HOSTED_BACKEND)) return HOSTED_BACKEND;
    if (!logins.some(isServerUrl)) return LOCAL_BACKEND;
    throw new PurlinError("LOGIN_REQUIRED", "you have a login to a server, and none is the current one", {
      hint: "Choose one with `purlin login --interactive` or `purlin login URL`.",
    });
  }

  /** Returns the variables with which a plugin reaches the current server as the user. Other backends have none. */
  async loginVariables(): Promise<Environment> {
    // Some commands that start plugins need no backend, and work where none can be chosen.
    const url = await this.backendUrl().catch(() => "");
    if (!isServerUrl(url)) return {};
    const token =
      this.options.env.PULUMI_ACCESS_TOKEN || (await this.home.account(url).catch(() => undefined))?.accessToken;
    return token ? { PULUMI_API: url, PULUMI_ACCESS_TOKEN: token.trim() } : {};
  }

  async backend(url?: string): Promise<Backend> {
    const chosen = url === undefined ? await this.backendUrl() : canonicalUrl(url);
    // A relative path in a project's file is relative to that project.
    const isOwn = chosen === this.project?.backendUrl && /^file:\/\/[^/~]/.test(chosen);
    if (this.#parent && !isOwn) return this.#parent.backend(chosen);
    const backend = this.#backends.get(chosen) ?? this.#openWithLogin(chosen);
    this.#backends.set(chosen, backend);
    // A store that was out of reach may be back by the next call.
    backend.catch(() => this.#backends.delete(chosen));
    return backend;
  }

  /** Opens a backend with these credentials, unless a helper gives others. Later calls of `backend` with this URL return it. */
  async connect(request: Partial<OpenRequest> & { readonly url: string }): Promise<Backend> {
    const login = await this.credentialHelpers.loginFor(request.url);
    const context = { ...this.context, env: { ...this.context.env, ...this.#variantOf?.variables } };
    const secrets = isServerUrl(request.url)
      ? undefined
      : await context.network.listen([keyService(this.keyring)], isIsolated(context) ? "token" : "memory");
    this.#cleanUps.push(() => secrets?.close());
    const running = await startComponent(isServerUrl(request.url) ? "backend-http" : "backend-diy", context);
    const channel = this.context.network.connect(running.address);
    this.#cleanUps.push(
      () => running.stop(),
      () => channel.close(),
    );
    const client = createClient(BackendDefinition, channel);
    const backend = {
      client,
      address: running.address,
      info: await client.open({ ...request, ...login, secretsAddress: secrets?.address }),
    };
    this.#backends.set(request.url, Promise.resolve(backend));
    return backend;
  }

  /** The credentials that an earlier login to a server has left, as `connect` takes them. */
  async storedLogin(url: string): Promise<Partial<OpenRequest>> {
    const { accessToken, refreshToken, insecure } = await this.home.account(url);
    return { accessToken: accessToken?.trim(), insecure, renewableLogin: refreshToken && this.home.credentialsFolder };
  }

  start(name: string): Promise<RunningComponent> {
    return startComponent(name, this.context);
  }

  async close(): Promise<void> {
    for (const variant of this.#variants.values()) await variant.close();
    await Promise.allSettled(this.#backends.values());
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
    if (this.#variantOf ?? this.#parent) return;
    await this.context.telemetry
      ?.close()
      .catch((error: unknown) => this.notify(`the trace is incomplete: ${messageOf(error)}`));
  }

  /** PULUMI_ACCESS_TOKEN is meant for the current backend. Another backend gets it only if there is no stored login. */
  async #openWithLogin(url: string): Promise<Backend> {
    if (!isServerUrl(url)) return this.connect({ url });
    const { PULUMI_ACCESS_TOKEN: given, PULUMI_DEFAULT_ORGANIZATION: organization } = this.options.env;
    const usesGiven = Boolean(given) && url === (await this.backendUrl());
    const needsNoLogin = usesGiven && (await this.home.hasEncryptedLogins());
    const stored = needsNoLogin ? {} : await this.storedLogin(url);
    const hasLogin = Boolean(stored.accessToken || stored.renewableLogin);
    const login = usesGiven || !hasLogin ? { accessToken: given?.trim(), insecure: stored.insecure } : stored;
    const defaultOrganization = organization || (await this.home.defaultOrganization(url));
    return this.connect({ url, ...login, defaultOrganization });
  }

  /**
   * Connects to the server that keeps a stack's key. Its URL comes from state, so it is used only if the user has named
   * it or logged in to it. Otherwise the current server is asked, which fails on a ciphertext that is not its own.
   */
  async #openKeyService({
    url,
    owner,
    project,
    stack,
  }: ServiceKey): Promise<Record<"encrypt" | "decrypt", BatchCipher>> {
    const isKnown = this.#backends.has(url) || (await this.home.account(url)).accessToken !== undefined;
    const { client, info } = await this.backend(isKnown ? url : undefined);
    if (!info.keepsKeys) {
      throw new PurlinError("LOGIN_REQUIRED", `the key of these secrets is in ${url}, where you are not logged in`, {
        hint: "Log in there once. `purlin stack change-secrets-provider` then frees the stack from that server.",
      });
    }
    const name = { organization: owner, project, stack };
    return {
      encrypt: async (texts) => (await client.encrypt({ name, texts: [...texts] })).texts,
      decrypt: async (texts) => (await client.decrypt({ name, texts: [...texts] })).texts,
    };
  }
}

export function isServerUrl(url: string): boolean {
  return /^https?:/.test(url);
}

/** Returns the URL in the form in which logins are stored. */
export function canonicalUrl(url: string): string {
  return isServerUrl(url) ? url.replace(/\/+$/, "") : url;
}
