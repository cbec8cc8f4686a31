// Environments on a server, through ESC's routes.
import {
  ANONYMOUS,
  assertNoErrors,
  type Diagnostic,
  environmentFromWire,
  formatName,
  type Mode,
  type Name,
  parseJson,
  type Value,
} from "@purlin/environments";
import { type ErrorCode, isPurlinError, present, PurlinError } from "@purlin/model";
import type { EnvironmentsRequest, EnvironmentsResponse } from "@purlin/protocol/purlin/v1/backend";
import type { Backend, Workspace } from "../workspace.js";

/** What an evaluation has turned out to depend on. */
export interface Sources {
  readonly files: Set<string>;
  /** The stacks that `pulumi-stacks` reads, each with the place where it does. */
  readonly stacks: Map<string, "here" | "server">;
}

export interface RemoteSettings {
  /** The evaluation adds to these. */
  readonly sources?: Sources | undefined;
  readonly mode: Mode;
  readonly showSecrets?: boolean | undefined;
  readonly overrides?: Readonly<Record<string, string>> | undefined;
  /** Each key of `overrides` is removed from this once it has had an effect, or may have had one. */
  readonly unusedOverrides?: Set<string> | undefined;
  readonly stack?: string | undefined;
  readonly lifetimeSeconds?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

interface CallOptions extends Partial<Pick<EnvironmentsRequest, "query" | "body" | "etag">> {
  /** What a 404 means to be absent. */
  readonly subject?: string;
  /** What messages call a document that is not stored. */
  readonly shownAs?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

interface Answer {
  readonly id?: string;
  readonly message?: string;
  readonly reason?: ErrorCode;
  readonly diagnostics?: readonly Diagnostic[] | null;
  /** Only Purlin's server sends these three. */
  readonly stacks?: readonly string[];
  readonly warnings?: readonly Diagnostic[];
  readonly unusedOverrides?: readonly string[];
}

const DEFAULT_LIFETIME_SECONDS = 7200;

export class EnvironmentServer {
  constructor(
    readonly workspace: Workspace,
    readonly backend: Backend,
    /** That of a name which has none. */
    readonly organization: string,
  ) {}

  get url(): string {
    return this.backend.info.url;
  }

  /** Calls a route below an environment. Its version is not part of the path. */
  on(method: string, name: Name, rest: readonly string[], options: CallOptions = {}): Promise<EnvironmentsResponse> {
    const { organization = this.organization } = name;
    const subject = `environment ${formatName({ ...name, organization })}`;
    return this.call(method, [organization, name.project, name.name, ...rest], { subject, ...options });
  }

  /** Like `on`, for a route that takes and gives JSON. */
  async json<T>(
    method: string,
    name: Name,
    rest: readonly string[],
    body?: object,
    options: CallOptions = {},
  ): Promise<T> {
    return this.parse<T>(await this.on(method, name, rest, { ...options, body: body && JSON.stringify(body) }));
  }

  async call(method: string, path: string[], options: CallOptions = {}): Promise<EnvironmentsResponse> {
    const { subject, shownAs, signal, ...request } = options;
    const response = await this.backend.client
      .callEnvironments({ method, path, ...request }, { signal })
      .catch((error: unknown) => {
        throw signal?.aborted ? new PurlinError("CANCELLED", "cancelled") : error;
      });
    const { status } = response;
    if (status < 300) return response;
    const { message, reason, diagnostics } = this.parse<Answer>(response);
    this.#report(diagnostics, shownAs);
    if (status === 404 && subject && message !== undefined)
      throw new PurlinError("ENVIRONMENT_NOT_FOUND", `there is no ${subject} on ${this.url}, or you may not read it`);
    const conflict = method === "PATCH" ? "ENVIRONMENT_CHANGED" : "ENVIRONMENT_EXISTS";
    const code = reason ?? (status === 409 ? conflict : "REQUEST_REFUSED");
    throw new PurlinError(code, `${this.url} answers: [${status}] ${message ?? "with no message"}`);
  }

  parse<T>({ body }: EnvironmentsResponse): T {
    try {
      return JSON.parse(body || "{}") as T;
    } catch {
      throw new PurlinError("STORE_FAILED", `${this.url} does not answer in JSON`);
    }
  }

  exists(name: Name): Promise<boolean> {
    return this.read({ ...name, version: undefined }).then(
      () => true,
      (error: unknown) => {
        if (isPurlinError(error, "ENVIRONMENT_NOT_FOUND")) return false;
        throw error;
      },
    );
  }

  async read(name: Name, showSecrets = false): Promise<{ text: string; etag: string }> {
    const { body: text, etag } = await this.on("GET", name, [
      ...versionPath(name),
      ...(showSecrets ? ["decrypt"] : []),
    ]);
    return { text, etag };
  }

  /** The server checks the document, and encrypts its secrets. */
  async write(name: Name, text: string, etag = ""): Promise<void> {
    this.#report(this.parse<Answer>(await this.on("PATCH", name, [], { body: text, etag })).diagnostics);
  }

  async list(organization: string | undefined): Promise<Name[]> {
    const names: Name[] = [];
    for (let continuationToken = ""; ;) {
      const response = await this.call("GET", organization ? [organization] : [], {
        query: present({ continuationToken }),
      });
      const page = this.parse<{ environments?: Name[]; nextToken?: string }>(response);
      names.push(...(page.environments ?? []));
      if (!page.nextToken || page.nextToken === continuationToken) return names;
      continuationToken = page.nextToken;
    }
  }

  async evaluateStored(name: Name, settings: RemoteSettings): Promise<Value> {
    if (settings.mode === "check") {
      const { text } = await this.read(name, settings.showSecrets);
      return this.evaluate(text, settings, formatName({ ...name, organization: undefined }), name.organization);
    }
    const { signal } = settings;
    const opened = await this.on("POST", name, [...versionPath(name), "open"], {
      query: this.#query(settings),
      signal,
    });
    const { body } = await this.on("GET", name, ["open", this.#sessionOf(opened, settings)], { signal });
    return environmentFromWire(parseJson(body), formatName(name));
  }

  /** Evaluates a document that the server does not store. */
  async evaluate(
    text: string,
    settings: RemoteSettings,
    shownAs: string,
    organization = this.organization,
  ): Promise<Value> {
    const { mode, signal } = settings;
    const path = [organization, "yaml", mode === "check" ? "check" : "open"];
    let response = await this.call("POST", path, { body: text, query: this.#query(settings), shownAs, signal });
    if (mode === "check") {
      const { diagnostics, stacks = [] } = this.parse<Answer>(response);
      this.#report(diagnostics, shownAs);
      for (const stack of stacks) settings.sources?.stacks.set(stack, "server");
    } else response = await this.call("GET", [...path, this.#sessionOf(response, settings, shownAs)], { signal });
    return environmentFromWire(parseJson(response.body), shownAs);
  }

  #sessionOf(opened: EnvironmentsResponse, settings: RemoteSettings, shownAs?: string): string {
    const { id = "", diagnostics, warnings, unusedOverrides = [] } = this.parse<Answer>(opened);
    for (const from of Object.keys(settings.overrides ?? {}))
      if (!unusedOverrides.includes(from)) settings.unusedOverrides?.delete(from);
    this.#report(warnings ?? diagnostics, shownAs);
    return id;
  }

  #query({ mode, showSecrets, overrides = {}, stack, lifetimeSeconds }: RemoteSettings): Record<string, string> {
    const hasOverrides = Object.keys(overrides).length > 0;
    return present({
      project: this.workspace.project?.name,
      stack,
      duration: mode === "check" ? "" : `${lifetimeSeconds ?? DEFAULT_LIFETIME_SECONDS}s`,
      showSecrets: mode === "check" && showSecrets ? "true" : "",
      environmentOverrides: hasOverrides ? Buffer.from(JSON.stringify(overrides)).toString("base64url") : "",
    });
  }

  #report(diagnostics: Answer["diagnostics"], shownAs?: string): void {
    const named = (diagnostics ?? []).map(({ range, ...rest }) => ({
      ...rest,
      range: range?.environment === ANONYMOUS ? { ...range, file: shownAs } : range,
    }));
    assertNoErrors(named, (warning) => this.workspace.notify(warning));
  }
}

function versionPath({ version }: Name): string[] {
  return version === undefined ? [] : ["versions", version];
}
