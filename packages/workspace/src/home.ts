import { createHash } from "node:crypto";
import { join } from "node:path";
import { getOwn, isJsonObject, isList, type Json, type JsonObject, mapValues, PurlinError } from "@purlin/model";
import type { CredentialHelper } from "./credential-helper.js";
import { DISK, type Files } from "./files.js";
import type { Project } from "./project.js";

interface Account {
  readonly accessToken: string;
  readonly username: string;
  readonly organizations: readonly string[];
  readonly insecure: boolean;
}

/** What a login to a server has left. */
export interface Login {
  readonly accessToken: string | undefined;
  /** Can be exchanged for a new access token. Only Pulumi's logins have one. */
  readonly refreshToken?: string | undefined;
  readonly insecure: boolean;
}

/** Pulumi marks the file with this key when it has encrypted it under a key in the system's credential store. */
const ENCRYPTION_MARKER = "$pulumiSecureStore";

/** The files that Purlin shares with Pulumi: logins, and the stack that is selected in each project. */
export class HomeFolder {
  constructor(
    readonly path: string,
    readonly credentialsFolder: string = path,
  ) {}

  async currentLogin(): Promise<string | undefined> {
    return text((await this.#readLogins()).current);
  }

  async logins(): Promise<string[]> {
    const { accessTokens, accounts } = await this.#readLogins();
    return Object.keys({ ...asMap(accessTokens), ...asMap(accounts) });
  }

  /** Whether the logins are encrypted, in which case reading or changing them fails. */
  async hasEncryptedLogins(): Promise<boolean> {
    return Object.hasOwn(await this.#read(this.#credentials), ENCRYPTION_MARKER);
  }

  /** Older releases of Pulumi keep only the token. */
  async account(url: string): Promise<Login> {
    const { accessTokens, accounts } = await this.#readLogins();
    const { accessToken, refreshToken, insecure } = asMap(getOwn(asMap(accounts), url));
    return {
      accessToken: text(accessToken) ?? text(getOwn(asMap(accessTokens), url)),
      refreshToken: text(refreshToken),
      insecure: insecure === true,
    };
  }

  /** Stores what a refresh token was exchanged for. The current backend stays as it is. */
  async renewLogin(
    url: string,
    { expiresAt, ...tokens }: { accessToken: string; refreshToken: string; expiresAt: Date | undefined },
  ): Promise<void> {
    const stored = await this.#readLogins();
    const account = asMap(getOwn(asMap(stored.accounts), url));
    // Pulumi would take the new token for expired if it kept the old one's time.
    const { expiresAt: _, ...information } = asMap(account.tokenInformation);
    const tokenInformation = { ...information, ...(expiresAt && { expiresAt: expiresAt.toISOString() }) };
    await this.#write(this.#credentials, {
      ...stored,
      accessTokens: { ...asMap(stored.accessTokens), [url]: tokens.accessToken },
      accounts: { ...asMap(stored.accounts), [url]: { ...account, ...tokens, tokenInformation } },
    });
  }

  /** A backend with no users has no account. */
  async logIn(url: string, account?: Account): Promise<void> {
    const stored = await this.#readLogins();
    const accessTokens = asMap(stored.accessTokens);
    const accounts = asMap(stored.accounts);
    const earlier = asMap(getOwn(accounts, url));
    // What else Pulumi has noted, such as a refresh token, belongs to the token that it came with.
    const kept = !account || earlier.accessToken === account.accessToken ? earlier : {};
    await this.#write(this.#credentials, {
      ...stored,
      current: url,
      accessTokens: { ...accessTokens, [url]: account?.accessToken ?? getOwn(accessTokens, url) ?? "" },
      accounts: { ...accounts, [url]: { ...kept, ...account } },
    });
  }

  async credentialHelper(): Promise<CredentialHelper | undefined> {
    const { path, args } = asMap((await this.#read(this.#credentials)).credentialHelper);
    return typeof path === "string"
      ? { path, args: isList(args) ? args.flatMap((arg) => (typeof arg === "string" ? arg : [])) : [] }
      : undefined;
  }

  async setCredentialHelper({ path, args }: CredentialHelper): Promise<void> {
    await this.#write(this.#credentials, { ...(await this.#readLogins()), credentialHelper: { path, args } });
  }

  async defaultOrganization(url: string): Promise<string | undefined> {
    return text(asMap(getOwn(asMap((await this.#read(this.#config)).backends), url)).defaultOrg);
  }

  async setDefaultOrganization(url: string, defaultOrg: string): Promise<void> {
    const stored = await this.#read(this.#config);
    const backends = asMap(stored.backends);
    await this.#write(this.#config, {
      ...stored,
      backends: { ...backends, [url]: { ...asMap(getOwn(backends, url)), defaultOrg } },
    });
  }

  /** Without a URL, logs out of all, and forgets the credential helper. */
  async logOut(url: string | undefined): Promise<void> {
    const { current, accessTokens, accounts, credentialHelper, ...rest } = await this.#readLogins();
    const others = (map: Json | undefined): JsonObject =>
      mapValues(asMap(map), (value, key) => (url && key !== url ? value : undefined));
    await this.#write(this.#credentials, {
      ...rest,
      ...(url && credentialHelper && { credentialHelper }),
      ...(url && current && current !== url && { current }),
      accessTokens: others(accessTokens),
      accounts: others(accounts),
    });
  }

  async selectedStack(project: Project, backendUrl: string): Promise<string | undefined> {
    const { stack, stacks } = await this.#read(this.#settings(project), project.files);
    return text(getOwn(asMap(stacks), backendUrl)) ?? text(stack);
  }

  /** Newer releases of Pulumi keep a choice for each backend, and older ones keep one for all. */
  async selectStack(project: Project, backendUrl: string, name: string | undefined): Promise<void> {
    const { stack, stacks, ...rest } = await this.#read(this.#settings(project), project.files);
    const others = mapValues(asMap(stacks), (value, url) => (url === backendUrl ? undefined : value));
    await this.#write(
      this.#settings(project),
      {
        ...rest,
        ...(name && { stack: name }),
        stacks: { ...others, ...(name && { [backendUrl]: name }) },
      },
      project.files,
    );
  }

  get #credentials(): string {
    return join(this.credentialsFolder, "credentials.json");
  }

  get #config(): string {
    return join(this.credentialsFolder, "config.json");
  }

  #settings({ name, file }: Project): string {
    return join(
      this.path,
      "workspaces",
      `${name}-${createHash("sha1").update(file.path).digest("hex")}-workspace.json`,
    );
  }

  /** Logins that cannot be read must not count as none: the user would get an empty local stack. */
  async #readLogins(): Promise<JsonObject> {
    const stored = await this.#read(this.#credentials);
    if (!Object.hasOwn(stored, ENCRYPTION_MARKER)) return stored;
    throw new PurlinError("LOGIN_REQUIRED", `Pulumi has encrypted the logins in ${this.#credentials}`, {
      hint: "Set PULUMI_BACKEND_URL, and for a server PULUMI_ACCESS_TOKEN. Or give Purlin logins of its own: set PULUMI_CREDENTIALS_PATH to another folder, and run `purlin login URL`.",
    });
  }

  async #read(path: string, files: Files = DISK): Promise<JsonObject> {
    const source = await files.read(path);
    const hint = "Correct the file, or delete it.";
    let content: Json;
    try {
      content = JSON.parse(source?.text.trim() || "{}") as Json;
    } catch {
      throw new PurlinError("FILE_INVALID", `${path} is not valid JSON`, { hint });
    }
    if (isJsonObject(content)) return content;
    throw new PurlinError("FILE_INVALID", `${path} does not hold a JSON object`, { hint });
  }

  #write(path: string, content: JsonObject, files: Files = DISK): Promise<void> {
    return files.write(path, `${JSON.stringify(content, null, 4)}\n`, 0o600);
  }
}

function asMap(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

function text(value: Json | undefined): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
