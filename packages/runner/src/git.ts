// Checks out one commit. Credentials reach git through its environment: they are in no argument, and not in the clone.
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PurlinError } from "@purlin/model";
import { type Environment, findExecutable } from "@purlin/plugin-kit";
import type { Remote, Revision } from "./git-source.js";
import type { Processes } from "./processes.js";

export interface Checkout {
  readonly remote: Remote;
  readonly revision: Revision;
  /** An empty folder for the clone. */
  readonly target: string;
  /** A folder for the SSH key, which exists only while git runs. */
  readonly keyFolder: string;
  /** The file of the SSH hosts that are trusted, beside the system's. */
  readonly knownHosts: string;
  readonly env: Environment;
}

/** `printf` is built into the shell, so no process has the password as an argument. */
const CREDENTIAL_HELPER = String.raw`!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$PURLIN_GIT_USER" "$PURLIN_GIT_PASSWORD"; }; f`;
const ASK_PASSPHRASE = `#!/bin/sh\nprintf '%s\\n' "$PURLIN_GIT_PASSWORD"\n`;
/** It uses the run's key alone, and neither the keys nor the settings of the runner's user. */
const SSH_COMMAND = [
  'ssh -F /dev/null -i "$PURLIN_GIT_KEY" -o IdentitiesOnly=yes -o IdentityAgent=none',
  "-o PreferredAuthentications=publickey -o StrictHostKeyChecking=yes -o ConnectTimeout=60 -o ServerAliveInterval=60",
  String.raw`-o "UserKnownHostsFile=\"$PURLIN_GIT_KNOWN_HOSTS\""`,
].join(" ");
const BRANCHES = "refs/heads/";

/** Returns the commit's full hash. */
export async function checkOut(processes: Processes, checkout: Checkout): Promise<string> {
  const { remote, revision, target, keyFolder } = checkout;
  if (!(await findExecutable("git", checkout.env)))
    throw new PurlinError("TOOLCHAIN_MISSING", "git is not on the runner's PATH");
  try {
    const env = await gitEnvironment(checkout);
    const git: Git = async (...args) => {
      let output = "";
      const capture = (text: string): void => void (output = (output + text).slice(-4000));
      const code = await processes.exitCodeOf({ label: "git", words: ["git", ...args], cwd: target, env, capture });
      return { isOk: code === 0, output: output.trim() };
    };
    await must(git("init", "--quiet", "--template="));
    await must(git("remote", "add", "--", "origin", remote.url));
    const fetched = await fetch(git, revision);
    const branch = "ref" in revision && revision.ref.startsWith(BRANCHES) && revision.ref.slice(BRANCHES.length);
    await must(git("checkout", "--quiet", ...(branch ? [`-B${branch}`] : ["--detach"]), `${fetched}^{commit}`, "--"));
    return await headOf(git, target, revision);
  } finally {
    await rm(keyFolder, { recursive: true, force: true });
  }
}

type Git = (...args: string[]) => Promise<{ isOk: boolean; output: string }>;

async function must(call: ReturnType<Git>): Promise<string> {
  const { isOk, output } = await call;
  if (isOk) return output;
  const hint = output.includes("Host key verification failed")
    ? "Add the host's key to ~/.ssh/known_hosts of the runner's user."
    : "Check the repository's URL, the branch and the credentials.";
  throw new PurlinError("TOOL_FAILED", `git failed: ${output.replace(/^warning: .*\n/gm, "")}`, { hint });
}

/** Fetches no history where the server allows that. Returns a name for what it fetched. */
async function fetch(git: Git, revision: Revision): Promise<string> {
  const command = ["fetch", "--quiet", "--no-tags"];
  const wanted = "ref" in revision ? revision.ref : revision.commit;
  const isAbbreviated = "commit" in revision && wanted.length < 40;
  const shallow = isAbbreviated ? undefined : await git(...command, "--depth=1", "--", "origin", wanted);
  if (shallow?.isOk) return "FETCH_HEAD";
  if (shallow && "ref" in revision) {
    await must(/shallow/.test(shallow.output) ? git(...command, "--", "origin", wanted) : Promise.resolve(shallow));
    return "FETCH_HEAD";
  }
  // They go where no name can be taken for an abbreviated hash.
  await must(git(...command, "--", "origin", "+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"));
  if ((await git("cat-file", "-e", `${wanted}^{commit}`)).isOk) return wanted;
  throw new PurlinError("TOOL_FAILED", `the repository has no commit ${wanted}`, {
    hint: "Check the hash, and that the commit is pushed and still on a branch.",
  });
}

/** It reads the hash from a file, since a secret that happens to match a part of it is masked in git's output. */
async function headOf(git: Git, target: string, revision: Revision): Promise<string> {
  const file = join(target, ".git", "RUN_COMMIT");
  await must(git("log", "-1", "--no-show-signature", "--format=%H", `--output=${file}`));
  const head = (await readFile(file, "utf8")).trim();
  if ("ref" in revision || head.startsWith(revision.commit)) return head;
  throw new PurlinError("TOOL_FAILED", `${revision.commit} is not the hash of a commit`, {
    hint: `It leads to ${head}.`,
  });
}

async function gitEnvironment({ remote, keyFolder, knownHosts, env }: Checkout): Promise<Environment> {
  const { protocol, login, sshKey } = remote;
  // The empty helper turns off those of the system. Ours answers for one origin, and so not after a redirect.
  const config = [
    ["credential.helper", ""],
    ...(login ? [[`credential.${login.origin}.helper`, CREDENTIAL_HELPER]] : []),
  ];
  const variables = {
    ...env,
    ...Object.fromEntries(
      config.flatMap(([key = "", value = ""], at) => [
        [`GIT_CONFIG_KEY_${at}`, key],
        [`GIT_CONFIG_VALUE_${at}`, value],
      ]),
    ),
    GIT_CONFIG_COUNT: String(config.length),
    GIT_ALLOW_PROTOCOL: protocol === "http" ? "http:https" : protocol,
    GIT_TERMINAL_PROMPT: "0",
    // A server that stops sending must not hold the stack's queue for ever.
    GIT_HTTP_LOW_SPEED_LIMIT: "1",
    GIT_HTTP_LOW_SPEED_TIME: "300",
    LC_ALL: "C",
    PURLIN_GIT_USER: login?.user ?? "",
    PURLIN_GIT_PASSWORD: login?.password ?? sshKey?.passphrase ?? "",
  };
  if (!sshKey) return variables;
  const [key, ask] = [join(keyFolder, "key"), join(keyFolder, "ask")];
  await mkdir(keyFolder, { mode: 0o700 });
  // ssh takes no key that has CRLF, or that lacks its last newline.
  await writeFile(key, `${sshKey.key.replaceAll("\r", "").trim()}\n`, { mode: 0o600 });
  await writeFile(ask, ASK_PASSPHRASE, { mode: 0o700 });
  const ssh = { GIT_SSH_COMMAND: SSH_COMMAND, SSH_ASKPASS: ask, SSH_ASKPASS_REQUIRE: "force" };
  return { ...variables, ...ssh, PURLIN_GIT_KEY: key, PURLIN_GIT_KNOWN_HOSTS: knownHosts };
}
