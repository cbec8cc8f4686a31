// The token for a registry or a network mirror.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { type Json, PurlinError } from "@purlin/model";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import { type ComponentContext, tryTool } from "@purlin/plugin-kit";
import { at, isText } from "./answers.js";
import { type CliConfig, homeOf, isSameHost } from "./cli-config.js";

export interface Token {
  readonly value: string;
  /** Where it is set, for messages. */
  readonly origin: string;
}

export type HelperContext = Pick<ComponentContext, "env" | "cwd">;

const PREFIX = "TF_TOKEN_";
const HELPER_TIMEOUT_MS = 120_000;

/** Returns the variable for a host's token, or undefined if it has a port, which no shell allows in a name. */
export function tokenVariable(host: string): string | undefined {
  return host.includes(":") ? undefined : PREFIX + host.replaceAll("-", "__").replaceAll(".", "_");
}

export async function findToken(host: string, config: CliConfig, context: HelperContext): Promise<Token | undefined> {
  for (const [name, value] of Object.entries(context.env)) {
    const named = name.slice(PREFIX.length).replaceAll("__", "-").replaceAll("_", ".");
    if (value && name.startsWith(PREFIX) && isSameHost(named, host)) return { value: value.trim(), origin: name };
  }
  const block = config.forHost("credentials", host);
  const value = block?.text("token")?.trim();
  if (block && value) return { value, origin: `${block.path}:${block.line}` };
  const [helper] = config.labelled("credentials_helper");
  if (!helper) return undefined;
  const name = `terraform-credentials-${helper.key}`;
  const command = await findHelper(name, context);
  if (!command) throw helper.body.error(`${name} is not in ~/.terraform.d/plugins`);
  const given = at(await askHelper(command, [...(helper.body.texts("args") ?? []), "get", host], context), "token");
  return isText(given) ? { value: given, origin: name } : undefined;
}

async function findHelper(name: string, { env }: HelperContext): Promise<string | undefined> {
  const plugins = join(homeOf(env), ".terraform.d/plugins");
  for (const folder of [plugins, join(plugins, THIS_PLATFORM.replace("-", "_"))]) {
    const files = (await readdir(folder).catch(() => [])).filter(
      (file) => file === name || file.startsWith(`${name}_v`),
    );
    const [newest] = files.sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
    if (newest) return join(folder, newest);
  }
  return undefined;
}

/** Runs a program that prints credentials. No message quotes what it prints on stdout. */
async function askHelper(command: string, args: readonly string[], { env, cwd }: HelperContext): Promise<Json> {
  const signal = AbortSignal.timeout(HELPER_TIMEOUT_MS);
  const { code, stdout, stderr } = await tryTool({ label: command, command, args, env, cwd, signal });
  const hint = "Log in again, or set the host's TF_TOKEN_ variable.";
  if (code !== 0) throw new PurlinError("TOOL_FAILED", `${command} failed: ${stderr.trim()}`, { hint });
  try {
    return JSON.parse(stdout) as Json;
  } catch {
    throw new PurlinError("TOOL_FAILED", `${command} printed no JSON`, { hint });
  }
}
