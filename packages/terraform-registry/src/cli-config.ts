// Finds the files of Terraform's and OpenTofu's CLI configuration.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { readText } from "@purlin/workspace";
import { type Body, parseHcl1 } from "./hcl1.js";

const MAX_BYTES = 1024 * 1024;

export class CliConfig {
  constructor(readonly files: readonly Body[]) {}

  blocks(type: string): Body[] {
    return this.files.flatMap((file) => file.blocks(type)).map(({ body }) => body);
  }

  labelled(type: string): { key: string; body: Body }[] {
    return this.files.flatMap((file) => file.labelled(type));
  }

  /** Returns the block of a type that is labelled with this host. A later file wins. */
  forHost(type: string, host: string): Body | undefined {
    return this.labelled(type).findLast(({ key }) => isSameHost(key, host))?.body;
  }
}

export function isSameHost(a: string, b: string): boolean {
  const normal = (host: string): string => URL.parse(`https://${host}`)?.host ?? host;
  return normal(a) === normal(b);
}

export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}

export async function readCliConfig(env: Environment, directory: string): Promise<CliConfig> {
  const home = homeOf(env);
  const xdg = env.XDG_CONFIG_HOME ? [join(env.XDG_CONFIG_HOME, "opentofu")] : [];
  const folder = [join(home, ".terraform.d"), ...xdg].find((path) => existsSync(path));
  const names = folder ? (await readdir(folder).catch(() => [])).filter((name) => /\.tfrc(\.json)?$/.test(name)) : [];
  const inFolder = names.sort().map((name) => join(folder ?? "", name));
  const variable = ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"].find((name) => env[name]);
  if (!variable) {
    const usual = [join(home, ".tofurc"), join(home, ".terraformrc"), ...xdg.map((path) => join(path, "tofurc"))];
    return read([...usual.filter((path) => existsSync(path)).slice(0, 1), ...inFolder]);
  }
  const named = resolve(directory, env[variable] ?? "");
  // Terraform only warns. Going on would fetch from the public registry what the file may keep to a mirror.
  if (!existsSync(named))
    throw new PurlinError("FILE_UNREADABLE", `${named}, which ${variable} names, does not exist`, {
      hint: `Correct ${variable}, or unset it.`,
    });
  return read([...inFolder.filter((path) => path.endsWith("/credentials.tfrc.json") && path !== named), named]);
}

async function read(paths: readonly string[]): Promise<CliConfig> {
  const files = paths.map(async (path) => parseHcl1(path, (await readText(path, MAX_BYTES))?.text ?? ""));
  return new CliConfig(await Promise.all(files));
}
