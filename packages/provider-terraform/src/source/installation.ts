// Reads the sources of providers, and their tokens, from Terraform's and OpenTofu's CLI configuration.
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type * as Hcl from "@purlin/hcl";
import { getOwn, isJsonObject, type Json, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { readText } from "@purlin/workspace";
import { type Address, matchesPattern } from "./address.js";

export interface Method {
  readonly kind: "filesystem_mirror" | "network_mirror" | "direct";
  /** A folder or a URL. Empty for the registry. */
  readonly location: string;
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
}

export interface Installation {
  readonly methods: readonly Method[];
  tokenFor(host: string): Promise<string | undefined>;
}

interface CliConfig {
  readonly methods: readonly Method[] | undefined;
  readonly tokens: ReadonlyMap<string, string>;
}

export function serves({ include = [], exclude = [] }: Method, address: Address): boolean {
  const matches = (pattern: string): boolean => matchesPattern(address, pattern);
  return (include.length === 0 || include.some(matches)) && !exclude.some(matches);
}

export async function readInstallation(env: Environment, directory: string): Promise<Installation> {
  const home = env.HOME || homedir();
  const folder = (path: string): Method => ({ kind: "filesystem_mirror", location: resolve(directory, path) });
  const mirrors = (env.PURLIN_TERRAFORM_MIRROR ?? "").split(delimiter).filter(Boolean);
  if (mirrors.length > 0) return { methods: mirrors.map(folder), tokenFor: () => Promise.resolve(undefined) };

  const config = await readCliConfig(env, home, directory);
  const implied = ["terraform.d/plugins", join(home, ".terraform.d/plugins")].map(folder);
  return {
    methods: config?.methods ?? [...implied, { kind: "direct", location: "" }],
    async tokenFor(host) {
      const variable = `TF_TOKEN_${host.replaceAll("-", "__").replaceAll(".", "_")}`;
      return env[variable] || config?.tokens.get(host) || loginToken(home, host);
    },
  };
}

async function readCliConfig(env: Environment, home: string, directory: string): Promise<CliConfig | undefined> {
  const named = env.TF_CLI_CONFIG_FILE;
  for (const path of named ? [resolve(directory, named)] : [join(home, ".tofurc"), join(home, ".terraformrc")]) {
    const file = await readText(path);
    if (file) return parseCliConfig(await import("@purlin/hcl"), path, file.text, directory);
  }
  if (named) throw new PurlinError("FILE_UNREADABLE", `${named}, which TF_CLI_CONFIG_FILE names, does not exist`);
  return undefined;
}

function parseCliConfig(hcl: typeof Hcl, path: string, text: string, directory: string): CliConfig {
  const { body, diagnostics } = hcl.parseFile(new hcl.SourceFile(path, text));
  // The message has no excerpt, because the line may hold a token.
  const invalid = (range: Hcl.Range, problem: string): PurlinError =>
    new PurlinError("FILE_INVALID", `${path}:${range.file.position(range.start).line}: ${problem}`);
  const [syntaxError] = diagnostics.filter(({ severity }) => severity === "error");
  if (syntaxError) throw invalid(syntaxError.range, syntaxError.message.replace(/, and found ".*"$/s, ""));

  const texts = (block: Hcl.Block, name: string): string[] => {
    const attribute = hcl.attributesOf(block.body).find((each) => each.name === name);
    if (!attribute) return [];
    try {
      const values = [hcl.evaluate(attribute.value)].flat();
      if (values.every((value) => typeof value === "string")) return values;
    } catch {
      // Reported below.
    }
    throw invalid(attribute.range, `${name} has to be plain text`);
  };
  const methodsOf = (block: Hcl.Block): Method[] => {
    const { type: kind } = block;
    if (kind === "dev_overrides") return [];
    const filters = { include: texts(block, "include"), exclude: texts(block, "exclude") };
    if (kind === "direct") return [{ kind, location: "", ...filters }];
    if (kind !== "filesystem_mirror" && kind !== "network_mirror")
      throw invalid(block.range, `${kind} is not supported`);
    const key = kind === "network_mirror" ? "url" : "path";
    const [location] = texts(block, key);
    if (!location) throw invalid(block.range, `${kind} needs a ${key}`);
    return [{ kind, location: kind === "network_mirror" ? location : resolve(directory, location), ...filters }];
  };
  const [installation] = hcl.blocksOf(body, "provider_installation");
  const tokens = hcl
    .blocksOf(body, "credentials")
    .map((block) => [block.labels[0]?.value ?? "", texts(block, "token")[0] ?? ""] as const);
  return { methods: installation && hcl.blocksOf(installation.body).flatMap(methodsOf), tokens: new Map(tokens) };
}

/** Returns the token that `terraform login` has stored. */
async function loginToken(home: string, host: string): Promise<string | undefined> {
  const path = join(home, ".terraform.d/credentials.tfrc.json");
  const file = await readText(path);
  let value: Json | undefined;
  try {
    value = JSON.parse(file?.text ?? "null") as Json;
  } catch {
    throw new PurlinError("FILE_INVALID", `${path} is not JSON`, { hint: "Log in to the registry again." });
  }
  for (const key of ["credentials", host, "token"]) value = isJsonObject(value) ? getOwn(value, key) : undefined;
  return typeof value === "string" ? value : undefined;
}
