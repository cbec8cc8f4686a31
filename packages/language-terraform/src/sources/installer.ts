// Keeps remote modules in `.terraform/modules`, as `tofu init` does, so that `path.module` is the same for both.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, readlink, rename, rm, writeFile } from "node:fs/promises";
import { isAbsolute, join, posix, relative } from "node:path";
import { type Block, isIdentifier } from "@purlin/hcl";
import { isPurlinError, PurlinError } from "@purlin/model";
import { checksumOf } from "@purlin/plugin-host";
import { isEnabled } from "@purlin/plugin-kit";
import { attributeOf, type Reporter, textOf } from "@purlin/terraform-config";
import { type Constraint, parseConstraint } from "@purlin/terraform-registry";
import { type LockedPlugin, TERRAFORM_MODULE_LOCK_KIND } from "@purlin/workspace";
import { type Location, packageNameOf, parseSource } from "./address.js";
import type { FetchContext } from "./fetch.js";
import { assertLocked } from "./lock-entries.js";

const MODULES = ".terraform/modules";
/** It is inside the module's folder, so it goes when `tofu init` replaces that. */
const RECEIPT = ".purlin-module.json";

interface Receipt {
  readonly entry: LockedPlugin;
  readonly subfolder: string;
}

interface TofuRecord {
  readonly Key: string;
  readonly Source: string;
  readonly Version?: string;
  readonly Dir: string;
}

export interface InstallerOptions {
  /** Its `cwd` is the folder at which relative paths start. */
  readonly context: FetchContext;
  readonly locked: readonly LockedPlugin[];
  /** Set for a package. It is the first part of the keys of its modules. */
  readonly packageKey?: string;
  /** The user has asked for an install, so modules are fetched even if automatic downloads are off. */
  readonly isExplicit: boolean;
}

export class ModuleInstaller {
  readonly directory: string;
  readonly packageKey: string | undefined;
  /** The lock file's entries for the modules that have been located. */
  readonly entries: LockedPlugin[] = [];

  constructor(readonly options: InstallerOptions) {
    this.directory = options.context.cwd;
    this.packageKey = options.packageKey;
  }

  /** Returns the folder of the module that a block calls, or undefined after an error. */
  async locate(key: string, call: Block, reporter: Reporter): Promise<string | undefined> {
    const computed = ["source", "version"]
      .map((name) => attributeOf(call, name))
      .find((each) => each && each.value.kind !== "string");
    const source = textOf(call, "source");
    if (computed) return reporter.error(computed.value.range, `a module's "${computed.name}" has to be a plain string`);
    if (source === undefined) return undefined;
    try {
      return (await this.install([this.packageKey ?? [], key].flat().join("."), source, textOf(call, "version") ?? ""))
        .folder;
    } catch (error) {
      if (!isPurlinError(error) || error.code === "CANCELLED") throw error;
      return reporter.error(attributeOf(call, "source")?.value.range ?? call.typeRange, error.message, error.hint);
    }
  }

  /** `folder` is relative to `directory`. */
  async install(
    key: string,
    source: string,
    version: string,
  ): Promise<{ folder: string; version?: string | undefined }> {
    if (isAbsolute(source)) return { folder: relative(this.directory, source) };
    const constraint = parseConstraint(version);
    const records = (await readJson<{ Modules?: TofuRecord[] }>(join(this.directory, MODULES, "modules.json")))
      ?.Modules;
    const record = records?.find(({ Key }) => Key === key);
    const location = tryParse(source);
    if (!location && record?.Source === source) return { folder: record.Dir };
    const wanted = location ?? parseSource(source);
    if (version && wanted.kind !== "registry")
      throw new PurlinError("USAGE", "only a module from a registry has a version", {
        hint: "For git, add ?ref=TAG to the source.",
      });
    const fits = (entry: Pick<LockedPlugin, "name" | "version">): boolean =>
      entry.name === packageNameOf(wanted) &&
      (wanted.kind === "registry"
        ? constraint.allows(entry.version)
        : entry.version === (wanted.kind === "git" ? wanted.ref : "any"));
    const pins = this.options.locked.filter((entry) => entry.kind === TERRAFORM_MODULE_LOCK_KIND && fits(entry));
    if (pins.length === 0) assertLocked([{ name: packageNameOf(wanted), version }], [], this.options.context.env);
    if (!key.split(".").every(isIdentifier))
      throw new PurlinError("PLUGIN_NAME_INVALID", "a module's name has to be an identifier");
    const home = posix.join(MODULES, key);
    let receipt = await readJson<Receipt>(join(this.directory, home, RECEIPT));
    if (!receipt && record) receipt = await this.#receiptOfTofu(record, home, wanted);
    const installed = receipt?.entry;
    const isPinned =
      pins.length === 0 ||
      pins.some((pin) => pin.version === installed?.version && pin.checksums.any === installed.checksums.any);
    if (!receipt || !installed || !fits(installed) || !isPinned)
      receipt = await this.#fetch(home, wanted, constraint, pins.at(-1));
    this.entries.push(pins.find((pin) => pin.version === receipt.entry.version) ?? receipt.entry);
    return { folder: posix.join(home, receipt.subfolder, wanted.subfolder), version: receipt.entry.version };
  }

  /** Describes what `tofu init` has installed. */
  async #receiptOfTofu(
    { Source, Version, Dir }: TofuRecord,
    home: string,
    { subfolder }: Location,
  ): Promise<Receipt | undefined> {
    const location = tryParse(Source);
    if (!location || location.subfolder !== subfolder || !existsSync(join(this.directory, home))) return undefined;
    const version = Version ?? (location.kind === "git" ? location.ref : "any");
    const inside = posix.relative(home, Dir);
    return {
      entry: entryOf(location, version, await digestOf(join(this.directory, home))),
      subfolder: inside.slice(0, inside.length - subfolder.length),
    };
  }

  async #fetch(
    home: string,
    location: Location,
    constraint: Constraint,
    pin: LockedPlugin | undefined,
  ): Promise<Receipt> {
    const { context, isExplicit } = this.options;
    if (!isExplicit && isEnabled(context.env, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION"))
      throw new PurlinError("PLUGIN_NOT_FOUND", `the module ${packageNameOf(location)} is not installed`, {
        hint: "Run `purlin install`.",
      });
    const { withInstallLock } = await import("@purlin/plugin-host/download");
    const { fetchModule } = await import("./fetch.js");
    const target = join(this.directory, home);
    await mkdir(join(this.directory, MODULES), { recursive: true });
    await writeFile(join(this.directory, MODULES, ".gitignore"), "*\n");
    return withInstallLock(target, undefined, async ({ scratch, assertHeld }) => {
      const wanted = {
        location,
        constraint: pin && location.kind === "registry" ? parseConstraint(pin.version) : constraint,
        commit: pin?.checksums.commit,
      };
      const { folder, version, commit, subfolder } = await fetchModule(wanted, scratch, context);
      const entry = entryOf(location, version, await digestOf(folder), commit);
      if (pin && pin.checksums.any !== entry.checksums.any)
        throw new PurlinError(
          "PLUGIN_CHECKSUM_MISMATCH",
          `the module ${pin.name} ${version} has the checksum ${entry.checksums.any}, and the project has ${pin.checksums.any}`,
          {
            hint: "Find out why it has changed. To accept that, remove its entry from the lock file and run `purlin install`.",
          },
        );
      // An archive of a repository has one folder, whose name a registry cannot know.
      const receipt = { entry, subfolder: subfolder.replace(/^\*/, (await readdir(folder))[0] ?? "") };
      await rm(join(folder, RECEIPT), { force: true, recursive: true });
      await writeFile(join(folder, RECEIPT), JSON.stringify(receipt));
      assertHeld();
      if (existsSync(target)) await rename(target, join(scratch, "earlier"));
      await rename(folder, target);
      return receipt;
    });
  }
}

function entryOf(location: Location, version: string, digest: string, commit?: string): LockedPlugin {
  return {
    kind: TERRAFORM_MODULE_LOCK_KIND,
    name: packageNameOf(location),
    version,
    source: "",
    checksums: { any: digest, ...(commit && { commit }) },
  };
}

function tryParse(source: string): Location | undefined {
  try {
    return parseSource(source);
  } catch {
    return undefined;
  }
}

async function readJson<T>(path: string): Promise<T | undefined> {
  try {
    return JSON.parse(await readFile(path, "utf8")) as T;
  } catch {
    return undefined;
  }
}

/** Hashes the names and contents of a module's files, whichever way they came. */
async function digestOf(root: string): Promise<string> {
  const hash = createHash("sha256");
  async function add(folder: string): Promise<void> {
    const entries = await readdir(join(root, folder), { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const name = posix.join(folder, entry.name);
      if (name === ".git" || name === RECEIPT) continue;
      if (entry.isDirectory()) await add(name);
      else
        hash.update(
          JSON.stringify([
            name,
            entry.isSymbolicLink() ? [await readlink(join(root, name))] : await checksumOf(join(root, name)),
          ]),
        );
    }
  }
  await add("");
  return hash.digest("hex");
}
