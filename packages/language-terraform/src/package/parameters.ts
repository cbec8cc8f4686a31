// What turns the plugin `tf-module` into one package: the arguments of `package add`, or the value in SDKs and state.
import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { isIdentifier } from "@purlin/hcl";
import { messageOf, PurlinError } from "@purlin/model";
import { isLocalModuleSource } from "@purlin/terraform-config";
import type { LockedPlugin } from "@purlin/workspace";
import { parseSource } from "../sources/address.js";

export const USAGE =
  "Write `tf-module SOURCE [VERSION] [-- --name NAME]`, with a source such as terraform-aws-modules/vpc/aws or ./modules/network.";
const FORMAT_VERSION = 1;

export interface ModuleRequest {
  readonly name: string;
  /** A folder is relative to the project. */
  readonly source: string;
  /** A version or a constraint. Empty for the newest, and for a module that does not come from a registry. */
  readonly version: string;
  /** Its folder in `.terraform/modules`. */
  readonly key: string;
  /** The module, those that it calls, and their providers, as they were when the package was added. */
  readonly locked: readonly LockedPlugin[];
}

export function isFolder(source: string): boolean {
  return isLocalModuleSource(source) || isAbsolute(source);
}

export function readArguments(args: readonly string[], cwd: string, project: string): ModuleRequest {
  const { positionals, values } = parse(args);
  const [written, version = "", extra] = positionals;
  if (!written || extra !== undefined)
    throw new PurlinError("USAGE", "tf-module takes a source and at most a version", { hint: USAGE });
  if (/:\/\/[^/]*:[^/]*@/.test(written))
    throw new PurlinError("USAGE", "the source has a password, which would be stored in plain text", {
      hint: "Leave it to a credential helper of git's.",
    });
  if (isFolder(written) && version) throw new PurlinError("USAGE", "a folder has no version", { hint: USAGE });
  // A path on the command line is relative to the working directory, and a recorded one to the project.
  const path = resolve(existsSync(resolve(cwd, written)) ? cwd : project, written);
  const source = isLocalModuleSource(written) ? relative(project, path).replace(/^(?!\.\.\/)/, "./") : written;
  const name = values.name ?? defaultName(isFolder(source) ? path : source);
  if (!/^[a-z][a-z\d]*(-[a-z\d]+)*$/.test(name) || ["pulumi", "terraform"].includes(name))
    throw new PurlinError("USAGE", `"${name}" cannot be the name of a package`, {
      hint: "Add `-- --name NAME`, in lower case, digits and hyphens.",
    });
  const { folder: key = name } = values;
  if (!key.split(".").every(isIdentifier))
    throw new PurlinError("USAGE", "--folder takes names that are joined with dots, as in .terraform/modules");
  return { name, source, version, key, locked: [] };
}

function parse(args: readonly string[]): { positionals: string[]; values: { name?: string; folder?: string } } {
  try {
    return parseArgs({
      args: [...args],
      allowPositionals: true,
      options: { name: { type: "string" }, folder: { type: "string" } },
    });
  } catch (error) {
    throw new PurlinError("USAGE", messageOf(error), { hint: USAGE });
  }
}

function defaultName(source: string): string {
  const location = isAbsolute(source) ? undefined : parseSource(source);
  const path = !location
    ? source
    : location.subfolder ||
      (location.kind === "registry" ? location.path.replace(/\/\w+$/, "") : location.url.replace(/\?.*/, ""));
  const last = (path.split(/[/:]/).findLast(Boolean) ?? "").replace(/\.(git|zip|tgz|tar\.gz)$/, "");
  return last
    .toLowerCase()
    .replace(/^terraform-[a-z\d]+-/, "")
    .replace(/[^a-z\d]+/g, "-")
    .replace(/^-|-$/g, "");
}

/** Returns the arguments of `package add` that give the same package again. */
export function argumentsOf({ name, source, version, key }: ModuleRequest): string[] {
  const named = !isFolder(source) && name === defaultName(source) ? [] : ["--name", name];
  return [source, ...(version ? [version] : []), ...named, ...(key === name ? [] : ["--folder", key])];
}

export function encodeParameter(request: ModuleRequest): string {
  const value = { format: FORMAT_VERSION, ...request, arguments: argumentsOf(request) };
  return Buffer.from(JSON.stringify(value)).toString("base64");
}

export function decodeParameter(bytes: Uint8Array): ModuleRequest {
  const { format, name, source, version, key, locked } = JSON.parse(Buffer.from(bytes).toString()) as ModuleRequest & {
    format: number;
  };
  if (format === FORMAT_VERSION) return { name, source, version, key, locked };
  throw new PurlinError("STATE_TOO_NEW", "a newer @purlin/language-terraform has made this package", {
    hint: "Upgrade it.",
  });
}
