import { isPurlinError, PurlinError } from "@purlin/model";
import type { TokenExchange } from "@purlin/protocol/purlin/v1/backend";
import type { OptionsOf } from "@purlin/spec";
import { exchangeFor } from "./oidc-login.js";
import { describeStack, fullName, type Stack } from "./stack.js";
import { canonicalUrl, isServerUrl, type Workspace } from "./workspace.js";

export * from "./server-admin.js";

export interface LoginOptions extends OptionsOf<"login"> {
  /** The default is PULUMI_ACCESS_TOKEN, and then the token of an earlier login. */
  readonly accessToken?: string | undefined;
  /** Called when there is no token, or the stored one no longer works. */
  readonly askToken?: ((url: string) => Promise<string>) | undefined;
  /** Calls `askToken` even if there is a token already. */
  readonly asksAnew?: boolean | undefined;
}

/** Checks that the backend can be read, and makes it the current one, for Pulumi too. Returns its printable URL. */
export async function logIn(
  workspace: Workspace,
  url: string | undefined,
  options: LoginOptions = {},
): Promise<string> {
  const { credentialHelper: command, credentialHelperArgs: args = [] } = options;
  const helper = command === undefined ? undefined : await workspace.credentialHelpers.use(command, args);
  const shown = await logInTo(workspace, url ?? (await workspace.backendUrl()), options);
  if (helper) await workspace.home.setCredentialHelper(helper);
  return shown;
}

async function logInTo(workspace: Workspace, url: string, options: LoginOptions): Promise<string> {
  if (isServerUrl(url)) return logInToServer(workspace, canonicalUrl(url), options);
  if (options.defaultOrg !== undefined || options.insecure || options.asksAnew || options.oidcToken !== undefined)
    throw new PurlinError("USAGE", "--default-org, --insecure, --browser and --oidc-token are for the URL of a server");
  // The path is stored as absolute, because a relative one would name a different folder in each project.
  const absolute = url.replace(/^file:\/\/(?![/~])([^?]*)/, (_, path: string) => `file://${workspace.resolve(path)}`);
  const { info } = await workspace.backend(absolute);
  await workspace.home.logIn(absolute);
  return info.url;
}

async function logInToServer(workspace: Workspace, url: string, options: LoginOptions): Promise<string> {
  const { home } = workspace;
  const { defaultOrg, insecure = false, askToken } = options;
  if (workspace.options.env.PULUMI_CREDENTIAL_STORE?.toLowerCase() === "os") {
    throw new PurlinError("USAGE", "PULUMI_CREDENTIAL_STORE is os, and Purlin can store a token only unencrypted", {
      hint: "Set PULUMI_BACKEND_URL and PULUMI_ACCESS_TOKEN instead of logging in, or unset PULUMI_CREDENTIAL_STORE.",
    });
  }
  const stored = await workspace.storedLogin(url);
  /** With neither argument, it tries the stored login, whose token may be renewed on the way. */
  async function attempt(token?: string, exchange?: TokenExchange): Promise<string> {
    const login = exchange ? { exchange } : token === undefined ? stored : { accessToken: token.trim() };
    const defaultOrganization = defaultOrg ?? (await home.defaultOrganization(url));
    const { info } = await workspace.connect({ url, ...login, insecure, defaultOrganization });
    const accessToken = info.exchanged?.accessToken ?? token?.trim() ?? (await home.account(url)).accessToken ?? "";
    await home.logIn(url, { accessToken, username: info.user, organizations: info.organizations, insecure });
    if (defaultOrg !== undefined) await home.setDefaultOrganization(url, defaultOrg);
    if (info.exchanged && info.exchanged.seconds < (options.oidcExpiration ?? 0))
      workspace.notify(`the server lets this login last only ${info.exchanged.seconds} s`);
    return info.url;
  }
  const given = options.accessToken ?? workspace.options.env.PULUMI_ACCESS_TOKEN;
  // A helper's credentials are never stored, and a token that they keep from being tried must not be either.
  if (await workspace.credentialHelpers.loginFor(url)) {
    if (!options.asksAnew && options.oidcToken === undefined) return attempt();
    throw new PurlinError("USAGE", `a credential helper gives the login to ${url}`, {
      hint: "Set PULUMI_CREDENTIAL_HELPER to none.",
    });
  }
  if (options.oidcToken !== undefined) return attempt(undefined, await exchangeFor(workspace, options));
  if (options.asksAnew && askToken) return attempt(await askToken(url));
  if (given) return attempt(given);
  return attempt().catch(async (error: unknown) => {
    if (!isPurlinError(error, "LOGIN_REQUIRED")) throw error;
    if (askToken) return attempt(await askToken(url));
    throw new PurlinError(error.code, error.message, {
      hint: "Set PULUMI_ACCESS_TOKEN, give --oidc-token or --browser, or log in on a terminal.",
    });
  });
}

export async function logOut(
  workspace: Workspace,
  options: OptionsOf<"logout"> & { readonly url?: string | undefined } = {},
): Promise<void> {
  const url = options.url ?? (await workspace.home.currentLogin());
  if (url || options.all) await workspace.home.logOut(options.all ? undefined : url && canonicalUrl(url));
}

/** Returns the current user and backend, in the shape of `pulumi whoami --json`. */
export async function whoAmI(workspace: Workspace): Promise<{ user: string; organizations?: string[]; url: string }> {
  const { user, organizations, url } = (await workspace.backend()).info;
  return { user, ...(organizations.length > 0 && { organizations }), url };
}

/** Breaks the stack's locks, but only those that `confirm` was shown. Returns their holders. */
export async function cancel(stack: Stack, confirm?: (holders: readonly string[]) => Promise<void>): Promise<string[]> {
  const { client } = stack.backend;
  const { locks } = await client.listLocks(stack.name);
  const holders = locks.map(({ holder }) => holder);
  if (locks.length === 0) return describeStack(stack).then(() => []);
  await confirm?.(holders);
  await client.breakLocks({ name: stack.name, ids: locks.map(({ id }) => id) });
  return holders;
}

/** Moves the stacks of the legacy layout into their projects, and returns their names. */
export async function upgradeLayout(workspace: Workspace): Promise<string[]> {
  const { stacks } = await (await workspace.backend()).client.upgrade({});
  return stacks.flatMap(({ name }) => (name ? fullName(name) : []));
}
