import { isAbsolute, resolve } from "node:path";
import { isList, type Json, mapValues, PurlinError } from "@purlin/model";
import { type Environment, findExecutable, isExecutable } from "@purlin/plugin-kit";
import type { OpenRequest } from "@purlin/protocol/purlin/v1/backend";
import {
  askCredentialHelper,
  type CredentialHelper,
  hasServerCredentials,
  type HelperAnswer,
  helperError,
  type HomeFolder,
} from "@purlin/workspace";

interface Surroundings {
  readonly cwd: string;
  readonly env: Environment;
  readonly home: HomeFolder;
  readonly notify: (text: string) => void;
  /** Gets the variables that a helper gives and the environment lacks. */
  readonly addVariables: (variables: Environment) => void;
}

/** Finds a workspace's credential helper, if there is one, and asks it once for each backend. */
export class CredentialHelpers {
  readonly #surroundings: Surroundings;
  #helper: Promise<CredentialHelper | undefined> | undefined;
  /** By URL. The answer to a request that named no backend is under the empty text too. */
  readonly #answers = new Map<string, Promise<HelperAnswer | undefined>>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /** Takes this command or path instead of the one that is configured. */
  use(command: string, args: readonly string[]): Promise<CredentialHelper> {
    this.#answers.clear();
    return (this.#helper = this.#locate(command, args));
  }

  /** For a user who has chosen no backend. It is empty if no helper chooses one. */
  async chooseBackend(): Promise<string> {
    const answer = await this.#ask("");
    const url = answer?.backendUrl.replace(/^(https?:.*?)\/+$/, "$1") ?? "";
    if (url && !this.#answers.has(url)) this.#answers.set(url, Promise.resolve(answer));
    return url;
  }

  /** Adds the helper's variables to the environment, and gives its credentials for a server. */
  async loginFor(url: string): Promise<Partial<OpenRequest> | undefined> {
    const [answer, helper] = [await this.#ask(url), await this.#helper];
    if (!answer || !helper) return undefined;
    const { env, addVariables } = this.#surroundings;
    addVariables(mapValues(answer.env, (value, name) => (Object.hasOwn(env, name) ? undefined : value)));
    const { accessToken, headers, expiresAt } = answer;
    const helperLogin = { path: helper.path, args: [...helper.args], headers, expiresAt };
    return hasServerCredentials(answer) ? { accessToken, helperLogin, renewableLogin: "" } : undefined;
  }

  #ask(url: string): Promise<HelperAnswer | undefined> {
    const request = { reason: "initial", selectedBackendUrl: url || undefined } as const;
    const answer =
      this.#answers.get(url) ??
      (this.#helper ??= this.#find()).then(
        (helper) => helper && askCredentialHelper(helper, request, this.#surroundings),
      );
    this.#answers.set(url, answer);
    answer.catch(() => this.#answers.delete(url));
    return answer;
  }

  async #find(): Promise<CredentialHelper | undefined> {
    const { env, home } = this.#surroundings;
    const { PULUMI_CREDENTIAL_HELPER: named, PULUMI_CREDENTIAL_HELPER_ARGS: args } = env;
    if (named) return named === "none" ? undefined : this.#locate(named, parseArguments(args || "[]"));
    const saved = await home.credentialHelper();
    if (saved && !isAbsolute(saved.path)) throw helperError(saved.path, "is saved with a path that is not absolute");
    if (saved) return this.#locate(saved.path, saved.args);
    const path = await findExecutable("pulumi-credential-helper", env);
    return path === undefined ? undefined : { path, args: [] };
  }

  async #locate(command: string, args: readonly string[]): Promise<CredentialHelper> {
    const { cwd, env } = this.#surroundings;
    const path = /[/\\]/.test(command) ? resolve(cwd, command) : await findExecutable(command, env);
    if (path && (await isExecutable(path))) return { path, args };
    throw helperError(command, "is not an executable file, nor one on PATH");
  }
}

function parseArguments(text: string): readonly string[] {
  try {
    const args = JSON.parse(text) as Json;
    if (isList(args) && args.every((arg) => typeof arg === "string")) return args;
  } catch {
    // The parser's own message could quote a secret.
  }
  throw new PurlinError("CREDENTIAL_HELPER_FAILED", "PULUMI_CREDENTIAL_HELPER_ARGS has to be a JSON list of texts");
}
