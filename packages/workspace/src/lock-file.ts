import { join } from "node:path";
import { mapValues } from "@purlin/model";
import { listAt, mapAt, textAt } from "./fields.js";
import { readText, writeAtomically } from "./text-file.js";
import { YamlFile } from "./yaml-file.js";

export const LOCK_FILE_NAME = "purlin-lock.json";
/** A provider of Terraform's, whose name is its address. */
export const TERRAFORM_LOCK_KIND = "terraform";
/** A remote module of Terraform's. Its checksum, under `any`, is that of its files. */
export const TERRAFORM_MODULE_LOCK_KIND = "terraform-module";
const FORMAT_VERSION = 1;

export interface LockedPlugin {
  readonly kind: string;
  readonly name: string;
  readonly version: string;
  /** Empty for Pulumi's own releases. */
  readonly source: string;
  /** Hex SHA-256 by `<os>-<arch>`. An npm package has one under `any`, and a git source its `commit`. */
  readonly checksums: Readonly<Record<string, string>>;
}

/** Undefined when the project has no lock file. */
export async function readLockFile(directory: string): Promise<LockedPlugin[] | undefined> {
  const path = join(directory, LOCK_FILE_NAME);
  const source = await readText(path);
  if (!source) return undefined;
  const file = new YamlFile(path, source.text);
  const hint = "Restore the file, or delete it and run `purlin install`.";
  const format = Number(textAt(file, ["version"]));
  if (format > FORMAT_VERSION)
    throw file.error(
      ["version"],
      `it has format ${format}, and this Purlin reads ${FORMAT_VERSION}`,
      "Upgrade Purlin.",
    );
  if (format !== FORMAT_VERSION) throw file.error(["version"], "it names no format `version`", hint);
  return listAt(file, ["plugins"]).map((_, index) => {
    const at = ["plugins", index];
    const [kind, name, version, source = ""] = ["kind", "name", "version", "source"].map((field) =>
      textAt(file, [...at, field]),
    );
    if (!kind || !name || !version) throw file.error(at, "each plugin needs a kind, a name and a version", hint);
    // An entry that matched nothing would leave its plugin unpinned.
    if (
      !/^(resource|language|analyzer|converter|tool|terraform|terraform-module)$/.test(kind) ||
      /\s/.test(name + version)
    )
      throw file.error(at, `"${kind} ${name} ${version}" is not the kind, the name and the version of a plugin`, hint);
    const checksums = mapValues(mapAt(file, [...at, "checksums"]), (digest, key) => {
      if (typeof digest === "string" && /^[\da-f]{40}([\da-f]{24})?$/i.test(digest)) return digest.toLowerCase();
      throw file.error([...at, "checksums", key], `the checksum of ${name} for ${key} is not a digest in hex`, hint);
    });
    return { kind, name, version, source, checksums };
  });
}

/** Sorted, so that the same plugins always give the same file. */
export async function writeLockFile(directory: string, locked: readonly LockedPlugin[]): Promise<void> {
  const order = ({ kind, name, version }: LockedPlugin): string => `${kind} ${name} ${version}`;
  const plugins = locked
    .toSorted((a, b) => (order(a) < order(b) ? -1 : 1))
    .map(({ kind, name, version, source, checksums }) => ({
      kind,
      name,
      version,
      source,
      checksums: Object.fromEntries(Object.entries(checksums).sort()),
    }));
  const path = join(directory, LOCK_FILE_NAME);
  const text = `${JSON.stringify({ version: FORMAT_VERSION, plugins }, null, 2)}\n`;
  const existing = await readText(path);
  if (existing?.text !== text) await writeAtomically(path, existing?.encode(text) ?? text);
}
