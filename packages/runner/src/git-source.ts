// Checks what a run says about its source, before any of it reaches git.
import { type GitSource, PurlinError } from "@purlin/model";

export interface Remote {
  /** Without credentials. */
  readonly url: string;
  readonly protocol: "https" | "http" | "ssh" | "git" | "file";
  readonly login?: { readonly origin: string; readonly user: string; readonly password: string } | undefined;
  readonly sshKey?: { readonly key: string; readonly passphrase: string } | undefined;
}

/** A ref to fetch, or a commit's hash. */
export type Revision = { readonly ref: string } | { readonly commit: string };

/** `user@host:path`. Neither part may look like an option, and `name::address` would name a program to run. */
const SCP_LIKE = /^(?:\w[\w.+-]*@)?\w[\w.-]*:(?![:-]|\/\/)./;
const WITH_SCHEME = /^(https?|ssh|git|file):\/\//;
const CONTROL = /\p{Cc}/u;
/** What git forbids in a ref, which includes all that has a meaning in a refspec. */
const NOT_A_REF = /^[-+/]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|[/.]$/u;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function invalid(message: string, hint: string): PurlinError {
  return new PurlinError("REQUEST_REFUSED", message, { hint });
}

/** No message quotes the URL, since it may have a password in it. */
export function remoteOf({ repoUrl = "", gitAuth = {} }: GitSource<string>, allowsFiles: boolean): Remote {
  const protocol = protocolOf(repoUrl);
  const { accessToken, basicAuth, sshAuth } = gitAuth;
  if (protocol === "file" && !allowsFiles)
    throw invalid("the repository is on the runner's own disk", "Start the runner with --allow-file-urls to allow it.");
  if (protocol === "ssh") {
    if (!sshAuth) throw invalid("an SSH repository needs a private key", "Give the run one, or use an https:// URL.");
    return { url: repoUrl, protocol, sshKey: { key: sshAuth.sshPrivateKey, passphrase: sshAuth.password ?? "" } };
  }
  const isHttp = protocol === "http" || protocol === "https";
  if (sshAuth || (!isHttp && (accessToken ?? basicAuth) !== undefined))
    throw invalid(
      `these credentials cannot be used with a ${protocol}:// URL`,
      "A key is for SSH, and the rest for HTTPS.",
    );
  if (!isHttp) return { url: repoUrl, protocol };

  const url = new URL(repoUrl);
  const user = basicAuth?.userName ?? (decoded(url.username) || "x-access-token");
  const password = accessToken ?? basicAuth?.password ?? decoded(url.password);
  const hasLogin = Boolean(accessToken ?? basicAuth ?? (url.username || url.password));
  if (CONTROL.test(user + password))
    throw invalid("the git credentials have a line break or another control character", "Set them again without it.");
  if (hasLogin && protocol === "http" && !LOOPBACK.test(url.hostname))
    throw invalid("git credentials are not sent over plain HTTP", "Use an https:// URL.");
  [url.username, url.password] = ["", ""];
  return { url: url.href, protocol, login: hasLogin ? { origin: url.origin, user, password } : undefined };
}

function protocolOf(url: string): Remote["protocol"] {
  if (!CONTROL.test(url)) {
    if (url.startsWith("/")) return "file";
    if (SCP_LIKE.test(url)) return "ssh";
    const scheme = WITH_SCHEME.exec(url)?.[1];
    if (scheme && URL.canParse(url)) {
      const { hostname, username, password } = new URL(url);
      const looksLikeOption = [hostname, username].some((part) => decoded(part).startsWith("-"));
      if (scheme.startsWith("http") || !(looksLikeOption || password)) return scheme as Remote["protocol"];
    }
  }
  throw invalid("the repository's URL is not valid", "Write it like https://host/path.git or git@host:path.git.");
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function revisionOf({ branch, tag, commit }: GitSource<string>): Revision {
  if (commit) {
    if (/^[0-9a-f]{7,40}$/i.test(commit)) return { commit: commit.toLowerCase() };
    throw invalid(`${JSON.stringify(commit)} is not a commit's hash`, "Give 7 to 40 hexadecimal digits.");
  }
  const name = branch || tag;
  if (!name) return { ref: "HEAD" };
  if (NOT_A_REF.test(name))
    throw invalid(`${JSON.stringify(name)} is not the name of a ${branch ? "branch" : "tag"}`, "Correct it.");
  return { ref: name.startsWith("refs/") ? name : `refs/${branch ? "heads" : "tags"}/${name}` };
}
