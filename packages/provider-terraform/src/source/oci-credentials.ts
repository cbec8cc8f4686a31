// Credentials for an OCI repository, from the CLI configuration or from the files that `docker login` writes.
import { execFile } from "node:child_process";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { errnoOf, isJsonObject, type Json, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { at, type CliConfig, homeOf, isText } from "@purlin/terraform-registry";
import { readText } from "@purlin/workspace";

export interface OciCredentials {
  /** Where they are set, for messages. */
  readonly origin: string;
  /** `user:password` in base64. */
  readonly basic?: string | undefined;
  readonly accessToken?: string | undefined;
  readonly refreshToken?: string | undefined;
}

interface Candidate extends OciCredentials {
  /** A host, with or without a path. Empty for every repository. */
  readonly prefix: string;
  readonly helper?: string | undefined;
}

const HELPER_TIMEOUT_MS = 120_000;

/** The longest matching prefix wins, and of equal ones the first. `repository` starts with its host. */
export async function findOciCredentials(
  repository: string,
  config: CliConfig,
  env: Environment,
): Promise<OciCredentials | undefined> {
  const [best] = [...explicitCandidates(config), ...(await ambientCandidates(config, env))]
    .filter(({ basic, accessToken, refreshToken, helper }) => basic || accessToken || refreshToken || helper)
    .filter(({ prefix }) => prefix === "" || `${repository}/`.startsWith(`${prefix}/`))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  return best?.helper ? askHelper(best.helper, repository.split("/")[0] ?? "", env) : best;
}

function explicitCandidates(config: CliConfig): Candidate[] {
  const blocks = [
    ...config.labelled("oci_credentials"),
    ...config.blocks("oci_default_credentials").map((body) => ({ key: "", body })),
  ];
  return blocks.map(({ key, body }) => ({
    prefix: key,
    origin: `${body.path}:${body.line}`,
    basic: basicOf(body.text("username"), body.text("password")),
    accessToken: body.text("access_token"),
    refreshToken: body.text("refresh_token"),
    helper: body.text("docker_credentials_helper"),
  }));
}

async function ambientCandidates(config: CliConfig, env: Environment): Promise<Candidate[]> {
  const [settings] = config.blocks("oci_default_credentials");
  if (settings?.text("discover_ambient_credentials") === "false") return [];
  const home = homeOf(env);
  const containers = [env.XDG_RUNTIME_DIR, env.XDG_CONFIG_HOME || join(home, ".config")].filter(isText);
  const paths = settings?.texts("docker_style_config_files")?.map((path) => resolve(dirname(settings.path), path)) ?? [
    ...containers.map((folder) => join(folder, "containers/auth.json")),
    join(home, ".docker/config.json"),
    join(home, ".dockercfg"),
  ];
  return (await Promise.all(paths.map(candidatesIn))).flat();
}

async function candidatesIn(origin: string): Promise<Candidate[]> {
  const file = parseSecretJson((await readText(origin))?.text || "{}", origin);
  const entries = (key: string): [string, Json][] => {
    const map = at(file, key);
    return isJsonObject(map) ? Object.entries(map) : [];
  };
  return [
    ...entries("credHelpers").map(([prefix, helper]) => ({ prefix, origin, helper: textOf(helper) })),
    ...entries("auths").map(([key, entry]) => ({
      // Old logins are recorded under a URL.
      prefix: key.replace(/^https?:\/\/([^/]+).*/, "$1"),
      origin,
      basic: textOf(at(entry, "auth")),
      refreshToken: textOf(at(entry, "identitytoken")),
    })),
    { prefix: "", origin, helper: textOf(at(file, "credsStore")) },
  ];
}

async function askHelper(name: string, host: string, env: Environment): Promise<OciCredentials | undefined> {
  const origin = `docker-credential-${name}`;
  const running = promisify(execFile)(origin, ["get"], { env, timeout: HELPER_TIMEOUT_MS });
  running.child.stdin?.on("error", () => undefined).end(`https://${host}`);
  const printed = await running.catch((error: Error & { stdout?: string; stderr?: string }) => {
    if (error.stdout?.includes("credentials not found")) return undefined;
    const cause = errnoOf(error) === "ENOENT" ? "is not on PATH" : `failed: ${error.stderr?.trim()}`;
    throw new PurlinError("TOOL_FAILED", `${origin} ${cause}`, {
      hint: `Run \`docker login ${host}\`, or add an oci_credentials block to the CLI configuration.`,
    });
  });
  if (!printed) return undefined;
  const answer = parseSecretJson(printed.stdout, `what ${origin} printed`);
  const [user, secret] = [textOf(at(answer, "Username")), textOf(at(answer, "Secret"))];
  return user === "<token>" ? { origin, refreshToken: secret } : { origin, basic: basicOf(user, secret) };
}

/** The parser's own message would quote the text. */
function parseSecretJson(text: string, what: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    throw new PurlinError("FILE_INVALID", `${what} is not JSON`, { hint: "Log in to the registry again." });
  }
}

function basicOf(user: string | undefined, password = ""): string | undefined {
  return user && Buffer.from(`${user}:${password}`).toString("base64");
}

function textOf(value: Json | undefined): string | undefined {
  return isText(value) ? value : undefined;
}
