// The environment variables of a job.
import { delimiter, dirname, join } from "node:path";
import { PurlinError, type StartedJob } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import type { JobFolder } from "./folder.js";

/** How the machine finds its tools and reaches the network. */
const INHERITED = [
  ...["PATH", "LANG", "LC_*", "TZ", "USER", "LOGNAME"],
  ...["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"],
  ...["PURLIN_PACKAGE_PATH", "PURLIN_PLUGIN_MIRROR", "PURLIN_TERRAFORM_MIRROR", "PURLIN_ISOLATE"],
  "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION",
];
/** The runner's own credentials, which no pattern passes on. */
const NEVER_INHERITED = /^(PURLIN_(RUNNER|SERVER)_|PULUMI_ACCESS_TOKEN$)/;
/** A run that set one of these would deploy something else than it says. */
const RESERVED = ["PULUMI_ACCESS_TOKEN", "PULUMI_BACKEND_URL", "PULUMI_STACK"];

/** Picks the runner's variables that its jobs get. Each of `passed` is a name, or the start of one and a `*`. */
export function inheritedVariables(env: Environment, passed: readonly string[]): Environment {
  const patterns = [...INHERITED, ...passed];
  const matches = (name: string): boolean =>
    patterns.some((pattern) => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
  return Object.fromEntries(Object.entries(env).filter(([name]) => matches(name) && !NEVER_INHERITED.test(name)));
}

export function knownHostsOf({ HOME }: Environment): string {
  return HOME ? join(HOME, ".ssh", "known_hosts") : "/dev/null";
}

/** Keeps what tools download in a folder that outlives a job. */
export function cacheVariables(cache: string): Environment {
  return {
    PULUMI_PLUGINS_DIR: join(cache, "plugins"),
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, "npm"),
    GOMODCACHE: join(cache, "go-modules"),
  };
}

/** What every process of a job gets, git included. */
export function machineVariables(inherited: Environment, { home, temporary, bin }: JobFolder): Environment {
  const path = [bin, inherited.PATH ?? "/usr/bin:/bin", dirname(process.execPath)].join(delimiter);
  return { ...inherited, HOME: home, TMPDIR: temporary, PATH: path };
}

/** Tells the CLI and the run's own commands which run this is. The names that start with PULUMI_CI are Pulumi's. */
export function runVariables(job: StartedJob, server: string): Environment {
  const [organization = "", project = "", stack = ""] = job.stack.split("/");
  return {
    PULUMI_BACKEND_URL: server,
    PULUMI_ACCESS_TOKEN: job.stackToken,
    PULUMI_STACK: job.stack,
    // It would outlive the job.
    PURLIN_DISABLE_RESIDENT_COMPILER: "1",
    PULUMI_CI_SYSTEM: "Purlin",
    PULUMI_CI_BUILD_ID: job.runId,
    PULUMI_CI_BUILD_NUMBER: String(job.version),
    PULUMI_CI_OPERATION: job.operation,
    PULUMI_CI_ORGANIZATION: organization,
    PULUMI_CI_PROJECT: project,
    PULUMI_CI_STACK: stack,
  };
}

export function assertSettable(variables: Environment): Environment {
  const reserved = RESERVED.find((name) => Object.hasOwn(variables, name));
  if (!reserved) return variables;
  throw new PurlinError("REQUEST_REFUSED", `a run cannot set ${reserved}`, {
    hint: "Remove the variable. The runner sets it for the run's stack.",
  });
}

/** Reads the lines `NAME=value` that a pre-run command has appended to the file `$PULUMI_ENV`. */
export function parseVariables(text: string): Environment {
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
  const pairs = lines.flatMap((line, index) => {
    if (/^\s*(#|$)/.test(line)) return [];
    const [, name, value = ""] = /^(?:export )?(\w+)=(.*)$/s.exec(line) ?? [];
    if (name) return [[name, /^(["'])(.*)\1$/s.exec(value)?.[2] ?? value] as const];
    throw new PurlinError("FILE_INVALID", `line ${index + 1} of $PULUMI_ENV is not of the form NAME=value`);
  });
  return assertSettable(Object.fromEntries(pairs));
}
