// The ways to get providers, by `provider_installation` in the CLI configuration.
import { delimiter, join, resolve } from "node:path";
import type { Environment } from "@purlin/plugin-kit";
import { type Body, CliConfig, homeOf, readCliConfig } from "@purlin/terraform-registry";
import { type Address, matchesPattern } from "./address.js";

/** Each kind of method, with the argument that says where it is. */
const LOCATION_KEYS = {
  direct: "",
  filesystem_mirror: "path",
  network_mirror: "url",
  oci_mirror: "repository_template",
} as const;

export interface Method {
  readonly kind: keyof typeof LOCATION_KEYS;
  /** A folder, a URL or a template. Empty for the registry. */
  readonly location: string;
  readonly include?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
}

/** A folder with a provider's own build, which is used whatever its version. */
export interface DevOverride {
  readonly source: string;
  readonly folder: string;
  /** The file that has it. */
  readonly path: string;
}

export interface Installation {
  readonly methods: readonly Method[];
  readonly overrides: readonly DevOverride[];
  readonly config: CliConfig;
}

export function serves({ include = [], exclude = [] }: Method, address: Address): boolean {
  const matches = (pattern: string): boolean => matchesPattern(address, pattern);
  return (include.length === 0 || include.some(matches)) && !exclude.some(matches);
}

export async function readInstallation(env: Environment, directory: string): Promise<Installation> {
  const mirror = (path: string): Method => ({ kind: "filesystem_mirror", location: resolve(directory, path) });
  const mirrors = (env.PURLIN_TERRAFORM_MIRROR ?? "").split(delimiter).filter(Boolean);
  if (mirrors.length > 0) return { methods: mirrors.map(mirror), overrides: [], config: new CliConfig([]) };

  const config = await readCliConfig(env, directory);
  const [installation, second] = config.blocks("provider_installation");
  if (!installation)
    return { methods: [...impliedMirrors(env).map(mirror), { kind: "direct", location: "" }], overrides: [], config };
  if (second) throw second.error(`provider_installation is also at ${installation.path}:${installation.line}`);
  const methods = installation.blocks().filter(({ key }) => key !== "dev_overrides");
  const overrides = installation
    .blocks("dev_overrides")
    .flatMap(({ body }) =>
      body.items.map(({ key }) => ({ source: key, folder: resolve(directory, body.text(key) ?? ""), path: body.path })),
    );
  return { methods: methods.map(({ key, body }) => methodOf(key, body, directory)), overrides, config };
}

function methodOf(type: string, body: Body, directory: string): Method {
  if (!Object.hasOwn(LOCATION_KEYS, type))
    throw body.error(`a method has to be one of ${Object.keys(LOCATION_KEYS).join(", ")} and dev_overrides`);
  const kind = type as Method["kind"];
  const key = LOCATION_KEYS[kind];
  const location = key && body.text(key);
  if (location === undefined || (key && !location)) throw body.error(`${kind} needs a ${key}`);
  return {
    kind,
    location: kind === "filesystem_mirror" ? resolve(directory, location) : location,
    include: body.texts("include"),
    exclude: body.texts("exclude"),
  };
}

function impliedMirrors(env: Environment): string[] {
  const home = homeOf(env);
  const data = env.XDG_DATA_HOME || join(home, ".local/share");
  const shared = (env.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(delimiter).filter(Boolean);
  return [
    "terraform.d/plugins",
    join(home, ".terraform.d/plugins"),
    join(data, "opentofu/plugins"),
    ...(process.platform === "darwin"
      ? [home, "/"].map((root) => join(root, "Library/Application Support/io.terraform/plugins"))
      : [data, ...shared].map((folder) => join(folder, "terraform/plugins"))),
  ];
}
