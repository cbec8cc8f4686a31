// Purlin's cache of providers, in the layout of a mirror. A provider appears in it only once it is complete and
// verified.
import { cp, mkdir, readFile, realpath, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errnoOf, isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { checksumOf, THIS_PLATFORM } from "@purlin/plugin-host";
import type { Environment } from "@purlin/plugin-kit";
import { cacheFolder } from "@purlin/plugin-kit/cache-folder";
import type { Checksums } from "../parameters.js";
import { formatAddress } from "./address.js";
import { assertChecksum, assertPinned } from "./checksums.js";
import { executableIn, type LocalRelease, type Release, releaseFolder } from "./mirror.js";
import type { Archive } from "./remote.js";

/** The file that keeps the archives' checksums, since the archive is deleted after it is unpacked. */
const CHECKSUMS_FILE = ".purlin-checksums.json";

export function providerCache(env: Environment): string {
  return cacheFolder(env, "terraform");
}

export async function archiveChecksums(folder: string): Promise<Checksums> {
  try {
    return JSON.parse(await readFile(join(folder, CHECKSUMS_FILE), "utf8")) as Checksums;
  } catch {
    return {};
  }
}

/** Fetches, verifies and unpacks an archive. Returns the release's folder. */
export function installArchive(
  cache: string,
  release: Release,
  pinned: Checksums,
  fetch: (scratch: string) => Promise<Archive>,
): Promise<string> {
  return install(cache, release, pinned, async (scratch, staged) => {
    const { path, checksums, contentHashes } = await fetch(scratch);
    assertPinned("its archive", checksums, pinned);
    const contents = await (await import("@purlin/terraform-registry/unzip")).unzip(path, staged);
    if (contentHashes.length > 0 && !contentHashes.includes(contents))
      assertChecksum("what its archive holds", contents, contentHashes.join(" or "), "the mirror");
    await writeFile(join(staged, CHECKSUMS_FILE), JSON.stringify(checksums));
  });
}

export function installLocal(cache: string, release: LocalRelease, pinned: Checksums): Promise<string> {
  const { path } = release;
  if (!release.isPacked)
    return install(cache, release, pinned, async (_, staged) =>
      cp(await realpath(path), staged, { recursive: true, dereference: true }),
    );
  return installArchive(cache, release, pinned, async () => ({
    path,
    checksums: { [`${THIS_PLATFORM}.zip`]: await checksumOf(path) },
    contentHashes: [],
  }));
}

async function install(
  cache: string,
  release: Release,
  pinned: Checksums,
  stage: (scratch: string, staged: string) => Promise<void>,
): Promise<string> {
  const { address, version } = release;
  const folder = releaseFolder(cache, release);
  const { withInstallLock } = await import("@purlin/plugin-host/download");
  try {
    await withInstallLock(
      join(cache, `${formatAddress(address).replaceAll("/", "_")}_${version}`),
      undefined,
      async ({ scratch, assertHeld }) => {
        if (await executableIn(folder, address)) return;
        const staged = join(scratch, "provider");
        await stage(scratch, staged);
        const command = await executableIn(staged, address);
        if (!command) throw new PurlinError("PLUGIN_ARCHIVE_INVALID", `it holds no terraform-provider-${address.type}`);
        assertPinned("its executable", { [THIS_PLATFORM]: await checksumOf(command) }, pinned);
        await mkdir(dirname(folder), { recursive: true });
        assertHeld();
        await rename(staged, folder);
      },
    );
    return folder;
  } catch (error) {
    if (isPurlinError(error) || !errnoOf(error)) throw error;
    throw new PurlinError("PLUGIN_CACHE_UNWRITABLE", messageOf(error), {
      hint: `Make room in ${cache}, or move PULUMI_HOME.`,
    });
  }
}
