// A folder of providers in Terraform's layout, packed or unpacked.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { type Address, TARGET } from "./address.js";

export interface Release {
  readonly address: Address;
  readonly version: string;
}

export interface LocalRelease extends Release {
  /** A folder, or a zip file. */
  readonly path: string;
  readonly isPacked: boolean;
}

export function releaseFolder(root: string, { address, version }: Release): string {
  return join(root, address.host, address.namespace, address.type, version, TARGET);
}

/** Lists a provider's releases for this platform. */
export async function releasesIn(root: string, address: Address): Promise<LocalRelease[]> {
  const folder = join(root, address.host, address.namespace, address.type);
  const prefix = `terraform-provider-${address.type}_`;
  const suffix = `_${TARGET}.zip`;
  const releases: LocalRelease[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    const unpacked = join(folder, name, TARGET);
    if (name.startsWith(prefix) && name.endsWith(suffix))
      releases.push({
        address,
        version: name.slice(prefix.length, -suffix.length),
        path: join(folder, name),
        isPacked: true,
      });
    else if (await executableIn(unpacked, address))
      releases.push({ address, version: name, path: unpacked, isPacked: false });
  }
  return releases;
}

export async function executableIn(folder: string, { type }: Address): Promise<string | undefined> {
  const names = await readdir(folder).catch(() => []);
  const name = names.sort().find((each) => new RegExp(`^terraform-provider-${type}($|[_.])`).test(each));
  return name && join(folder, name);
}
