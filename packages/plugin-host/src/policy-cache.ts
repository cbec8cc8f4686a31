// The policy packs that a server requires, unpacked and with their dependencies.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { type Environment, pulumiHome } from "@purlin/plugin-kit";

export interface WantedPack {
  readonly name: string;
  /** Differs for each archive. */
  readonly archiveId: string;
  /** The SHA-256 of the archive, or empty if that is not known. */
  readonly checksum: string;
}

export interface PackInstaller {
  readonly env: Environment;
  readonly signal?: AbortSignal | undefined;
  download(): Promise<Uint8Array>;
  installDependencies(folder: string): Promise<void>;
}

const LIMITS = { bytes: 1024 ** 3, entries: 100_000 };

/** Returns the pack's folder. A pack counts as installed only once all of it is, so a cut-off install is done again. */
export async function cachedPolicyPack(wanted: WantedPack, installer: PackInstaller): Promise<string> {
  const name = `${wanted.name.slice(0, 100)}-${wanted.archiveId.slice(0, 32)}`.replace(/[^\w-]/g, "_");
  // Pulumi has a folder for each organization beside this one.
  const folder = join(pulumiHome(installer.env), "policies", ".purlin", name);
  const marker = `${folder}.installed`;
  const isInstalled = (): boolean => existsSync(marker) && existsSync(folder);
  if (isInstalled()) return folder;
  const { withInstallLock } = await import("./install/lock.js");
  await withInstallLock(folder, installer.signal, async ({ scratch, assertHeld }) => {
    if (isInstalled()) return;
    const archive = join(scratch, "pack.tar.gz");
    await writeFile(archive, verified(await installer.download(), wanted.checksum));
    assertHeld();
    for (const path of [marker, folder]) await rm(path, { recursive: true, force: true });
    try {
      await unpackPack(archive, folder);
      // In its final place, because a virtual environment cannot be moved.
      await installer.installDependencies(folder);
    } catch (error) {
      assertHeld();
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
    assertHeld();
    await writeFile(marker, "");
  });
  return folder;
}

function verified(data: Uint8Array, expected: string): Uint8Array {
  const checksum = createHash("sha256").update(data).digest("hex");
  if (expected === "" || checksum === expected) return data;
  throw new PurlinError("PLUGIN_CHECKSUM_MISMATCH", `its checksum is ${checksum}, and should be ${expected}`, {
    hint: "Run the command again. If it stays so, something between here and the server changes downloads.",
  });
}

async function unpackPack(archive: string, folder: string): Promise<void> {
  const { unpack } = await import("./install/unpack.js");
  await unpack(archive, folder, 1, LIMITS).catch((error: unknown) => {
    if (isPurlinError(error)) throw error;
    throw new PurlinError("PLUGIN_ARCHIVE_INVALID", `its archive cannot be unpacked: ${messageOf(error)}`);
  });
}
