// Finds or installs the executable of a provider.
import { stat } from "node:fs/promises";
import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { isPurlinError, PurlinError } from "@purlin/model";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import { type ComponentContext, isEnabled } from "@purlin/plugin-kit";
import { type Constraint, newest, parseConstraint } from "@purlin/terraform-registry";
import { findProject, isLocalSource, readLockFile, TERRAFORM_LOCK_KIND } from "@purlin/workspace";
import rcompare from "semver/functions/rcompare.js";
import type { Checksums, FoundProvider, ProviderRequest } from "../parameters.js";
import { type Address, formatAddress, matchesPattern, parseAddress, TARGET } from "./address.js";
import { archiveChecksums, installArchive, installLocal, providerCache } from "./cache.js";
import { assertPinned, checksumOfExecutable } from "./checksums.js";
import { type DevOverride, type Installation, readInstallation, serves } from "./installation.js";
import { executableIn, type LocalRelease, type Release, releaseFolder, releasesIn } from "./mirror.js";

const EXECUTABLE_NAME = /^terraform-provider-([a-z][a-z\d-]*)(?:_v?(\d+\.\d+\.\d+[^_]*))?(?:_.*)?$/;
const OFFLINE_HINT = "A machine with no internet needs a mirror, such as a folder in PURLIN_TERRAFORM_MIRROR.";
const VERSIONS_NAMED = 5;

export async function findProvider(wanted: ProviderRequest, context: ComponentContext): Promise<FoundProvider> {
  const directory = (await findProject(context.cwd))?.directory ?? context.cwd;
  if (isLocalSource(wanted.source)) return providerAt(wanted, context.cwd, directory);
  const search = new Search(wanted, context, directory, await readInstallation(context.env, directory));
  return search.run().catch((error: unknown) => {
    if (!isPurlinError(error)) throw error;
    const what = [wanted.source, wanted.version].filter(Boolean).join(" ");
    const hint = hintFor(error);
    throw new PurlinError(error.code, `cannot get the Terraform provider ${what}: ${error.message}`, { hint });
  });
}

/** The usual hint for a failed download is about Pulumi's plugins, and no hint of the network knows of mirrors. */
function hintFor({ code, hint }: PurlinError): string | undefined {
  if (code !== "PLUGIN_DOWNLOAD_FAILED") return hint;
  if (hint === new PurlinError(code, "").hint) return `Check its address and version. ${OFFLINE_HINT}`;
  return hint?.includes("Behind a proxy") ? `${hint} ${OFFLINE_HINT}` : hint;
}

/** Resolves a provider that is named by its path. It has no checksum, because its author keeps rebuilding it. */
async function providerAt(
  { source, version, isExplicit }: ProviderRequest,
  cwd: string,
  directory: string,
): Promise<FoundProvider> {
  const isFile = async (path: string): Promise<boolean> => (await stat(path).catch(() => undefined))?.isFile() === true;
  // A path on the command line is relative to the working directory, and a recorded one to the project.
  const command = resolve(isExplicit && (await isFile(resolve(cwd, source))) ? cwd : directory, source);
  if (!(await isFile(command)))
    throw new PurlinError("PLUGIN_NOT_FOUND", `${command} is not a file`, { hint: "Name the provider's executable." });
  const [, name, own = "0.0.0"] = EXECUTABLE_NAME.exec(basename(command)) ?? [];
  if (!name)
    throw new PurlinError("PLUGIN_NAME_INVALID", `the name of ${command} does not say which provider it is`, {
      hint: "Call it terraform-provider-NAME, or terraform-provider-NAME_v1.2.3.",
    });
  const { exact } = parseConstraint(version || own);
  if (!exact) throw new PurlinError("INVALID_VERSION", "an executable has one version, and takes no constraint");
  const recorded = isAbsolute(source) ? command : relative(directory, command).replace(/^(?!\.\.\/)/, "./");
  return { name, source: recorded, version: exact, checksums: {}, command };
}

function noSuchVersion(address: Address, versions: readonly string[]): PurlinError {
  const stable = versions.filter((version) => parseConstraint("").allows(version)).sort(rcompare);
  const named = stable.slice(0, VERSIONS_NAMED).join(", ");
  return new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${formatAddress(address)} has no such version`, {
    hint: named ? `The newest are ${named}.` : "It has no stable release. Name a pre-release by its exact version.",
  });
}

class Search {
  readonly #addresses: readonly Address[];
  readonly #constraint: Constraint;
  readonly #cache: string;

  constructor(
    readonly wanted: ProviderRequest,
    readonly context: ComponentContext,
    readonly directory: string,
    readonly installation: Installation,
  ) {
    this.#addresses = parseAddress(wanted.source);
    this.#constraint = parseConstraint(wanted.version);
    this.#cache = providerCache(context.env);
  }

  async run(): Promise<FoundProvider> {
    const overrides = isEnabled(this.context.env, "PULUMI_IGNORE_AMBIENT_PLUGINS") ? [] : this.installation.overrides;
    for (const address of this.#addresses) {
      const override = overrides.findLast(({ source }) => matchesPattern(address, source));
      if (override) return this.#overridden(address, override);
    }
    return this.#released();
  }

  /** Runs the user's own build. What is recorded stays that of the release, for those who do not have the build. */
  async #overridden(address: Address, { folder, path }: DevOverride): Promise<FoundProvider> {
    const command = await executableIn(folder, address);
    if (!command)
      throw new PurlinError("PLUGIN_NOT_FOUND", `${folder} holds no terraform-provider-${address.type}`, {
        hint: `Build it there, or remove it from dev_overrides in ${path}.`,
      });
    this.context.output(
      "stderr",
      `warning: dev_overrides in ${path} replaces ${formatAddress(address)} with ${command}\n`,
    );
    const { exact: version } = this.#constraint;
    if (!version) return { ...(await this.#released()), command, isDevelopmentBuild: true };
    const checksums = await this.#pinned({ address, version });
    return {
      name: address.type,
      source: formatAddress(address),
      version,
      checksums,
      command,
      isDevelopmentBuild: true,
    };
  }

  /** Searches this machine first. For a version that is not exact, a server is asked before the cache is used. */
  async #released(): Promise<FoundProvider> {
    const mirrors = this.installation.methods.filter(({ kind }) => kind === "filesystem_mirror");
    const listed = await Promise.all(
      mirrors.map((mirror) => this.#releasesIn(mirror.location, (address) => serves(mirror, address))),
    );
    const mirrored = newest(listed.flat(), this.#constraint);
    if (mirrored && !mirrored.isPacked) return this.#verified(mirrored, mirrored.path);
    // Copy what `terraform init` has fetched into the cache, so that a project converted from this folder finds it too.
    const local =
      mirrored ?? newest(await this.#releasesIn(join(this.directory, ".terraform/providers")), this.#constraint);
    if (local)
      return this.#verified(
        local,
        (await this.#cached(local)) ?? (await installLocal(this.#cache, local, await this.#pinned(local))),
      );

    const cached = newest(await this.#releasesIn(this.#cache), this.#constraint);
    if (cached && this.#constraint.exact) return this.#verified(cached, cached.path);
    const downloaded = await this.#download();
    if (downloaded) return downloaded;
    if (cached) return this.#verified(cached, cached.path);
    const places = mirrors.map(({ location }) => location).join(", ");
    throw new PurlinError("PLUGIN_NOT_FOUND", `no mirror has it for ${TARGET}${places && ` (${places})`}`, {
      hint: "Check its name and version, or add it to a mirror with `tofu providers mirror`.",
    });
  }

  /** Downloads the provider. Returns undefined if no server is configured for it. */
  async #download(): Promise<FoundProvider | undefined> {
    const { env, output } = this.context;
    let failure: unknown;
    for (const method of this.installation.methods) {
      if (method.kind === "filesystem_mirror") continue;
      const addresses = method.kind === "direct" ? this.#addresses.slice(0, 1) : this.#addresses;
      for (const address of addresses.filter((each) => serves(method, each))) {
        if (!this.wanted.isExplicit && isEnabled(env, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION"))
          throw new PurlinError("PLUGIN_NOT_FOUND", "it is not installed");
        const { openRemote } = await import("./open-remote.js");
        try {
          const remote = await openRemote(method, address, this.installation.config, this.context);
          const release = newest(
            remote.versions.map((version) => ({ address, version })),
            this.#constraint,
          );
          if (!release) throw noSuchVersion(address, remote.versions);
          const folder = await installArchive(this.#cache, release, await this.#pinned(release), (scratch) => {
            output("stderr", `Downloading ${formatAddress(address)} ${release.version}\n`);
            return remote.download(release.version, scratch);
          });
          return await this.#verified(release, folder);
        } catch (error) {
          if (!isPurlinError(error, "PLUGIN_DOWNLOAD_FAILED")) throw error;
          failure ??= error;
        }
      }
    }
    if (isPurlinError(failure)) throw failure;
    return undefined;
  }

  async #releasesIn(root: string, isServed = (_: Address): boolean => true): Promise<LocalRelease[]> {
    return (await Promise.all(this.#addresses.filter(isServed).map((address) => releasesIn(root, address)))).flat();
  }

  async #cached(release: Release): Promise<string | undefined> {
    const folder = releaseFolder(this.#cache, release);
    return (await executableIn(folder, release.address)) && folder;
  }

  /**
   * Returns the pinned checksums. The lock file wins, so that a build which the user has accepted also serves an older
   * state.
   */
  async #pinned({ address, version }: Release): Promise<Checksums> {
    const entry = (await readLockFile(this.directory))?.find(
      (each) => each.kind === TERRAFORM_LOCK_KIND && each.name === formatAddress(address) && each.version === version,
    );
    return entry?.checksums ?? this.wanted.checksums;
  }

  async #verified(release: Release, folder: string): Promise<FoundProvider> {
    const { address, version } = release;
    const command = (await executableIn(folder, address)) ?? folder;
    const pinned = await this.#pinned(release);
    const actual = {
      ...(await archiveChecksums(folder)),
      [THIS_PLATFORM]: await checksumOfExecutable(command, this.#cache),
    };
    assertPinned(command, actual, pinned);
    return {
      name: address.type,
      source: formatAddress(address),
      version,
      checksums: { ...actual, ...pinned },
      command,
    };
  }
}
