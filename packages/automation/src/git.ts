// Asks git about the folder of a project.
import { type Environment, tryTool } from "@purlin/plugin-kit";

export interface Repository {
  readonly owner?: string;
  readonly repo?: string;
  /** The host, such as `github.com`. */
  readonly kind?: string;
  /** The folder's path in the repository. */
  readonly root?: string;
}

const AZURE_DEVOPS = "dev.azure.com";

/** Returns what git prints, which is nothing outside a repository or if git is not installed. */
export async function askGit(cwd: string, env: Environment, ...args: string[]): Promise<string> {
  const tool = { label: "git", command: "git", args: ["--no-optional-locks", ...args], cwd, env };
  const result = await tryTool(tool).catch(() => undefined);
  return result?.code === 0 ? result.stdout : "";
}

export async function describeRepository(cwd: string, env: Environment): Promise<Repository> {
  const [prefix, remote] = await Promise.all([
    askGit(cwd, env, "rev-parse", "--show-prefix"),
    askGit(cwd, env, "config", "--get", "remote.origin.url"),
  ]);
  return prefix === "" ? {} : { root: prefix.replace(/\/?\n$/, "") || ".", ...parseRemote(remote.trim()) };
}

/** Takes a URL or `user@host:path`. The credentials that a URL may hold are left out. */
export function parseRemote(remote: string): Repository {
  const text = remote.includes("://") ? remote : remote.replace(/^([^/:]+):\/?/, "ssh://$1/");
  if (!URL.canParse(text)) return {};
  const { hostname, pathname } = new URL(text);
  const path = pathname
    .replace(/\.git\/?$/, "")
    .split("/")
    .filter(Boolean);
  if (hostname === `ssh.${AZURE_DEVOPS}`) {
    const [, owner, project, name] = path;
    return name ? { kind: AZURE_DEVOPS, owner, repo: `${project}/_git/${name}` } : {};
  }
  const account = /^(.+)\.visualstudio\.com$/.exec(hostname)?.[1];
  const [owner, ...rest] = account ? [account, ...path] : path;
  return hostname && rest.length > 0 ? { kind: account ? AZURE_DEVOPS : hostname, owner, repo: rest.join("/") } : {};
}
