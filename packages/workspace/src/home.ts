import { createHash } from "node:crypto";
import { join } from "node:path";
import { getOwn, isJsonObject, type Json, type JsonObject, mapValues, PurlinError } from "@purlin/model";
import { DISK, type Files } from "./files.js";
import type { Project } from "./project.js";

interface Account {
  readonly accessToken: string;
  readonly username: string;
  readonly organizations: readonly string[];
  readonly insecure: boolean;
}

/** The files that Purlin shares with Pulumi: logins, and the stack that is selected in each project. */
export class HomeFolder {
  constructor(
    readonly path: string,
    readonly credentialsFolder: string = path,
  ) {}

  async currentLogin(): Promise<string | undefined> {
    return text((await this.#read(this.#credentials)).current);
  }

  async logins(): Promise<string[]> {
    const { accessTokens, accounts } = await this.#read(this.#credentials);
    return Object.keys({ ...asMap(accessTokens), ...asMap(accounts) });
  }

  /** What a login to a server has left. Older releases of Pulumi keep only the token. */
  async account(url: string): Promise<{ accessToken: string | undefined; insecure: boolean }> {
    const { accessTokens, accounts } = await this.#read(this.#credentials);
    const { accessToken, insecure } = asMap(getOwn(asMap(accounts), url));
    return { accessToken: text(accessToken) ?? text(getOwn(asMap(accessTokens), url)), insecure: insecure === true };
  }

  /** A backend with no users has no account. */
  async logIn(url: string, account?: Account): Promise<void> {
    const stored = await this.#read(this.#credentials);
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

  /** Without a URL, logs out of all. */
  async logOut(url: string | undefined): Promise<void> {
    const { current, accessTokens, accounts, ...rest } = await this.#read(this.#credentials);
    const others = (map: Json | undefined): JsonObject =>
      mapValues(asMap(map), (value, key) => (url && key !== url ? value : undefined));
    await this.#write(this.#credentials, {
      ...rest,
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

  async #read(path: string, files: Files = DISK): Promise<JsonObject> {
    const source = await files.read(path);
    try {
      return asMap(JSON.parse(source?.text.trim() || "{}") as Json);
    } catch {
      throw new PurlinError("FILE_INVALID", `${path} is not valid JSON`, { hint: "Correct the file, or delete it." });
    }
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
