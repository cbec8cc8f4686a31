// The protocol of a network mirror.
import { join } from "node:path";
import { isJsonObject } from "@purlin/model";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import { asFolder, at, badReply, isText, listAt, secureUrl } from "@purlin/terraform-registry";
import type { Server } from "@purlin/terraform-registry/client";
import { type Address, formatAddress, TARGET } from "./address.js";
import { assertChecksum } from "./checksums.js";
import { noBuild, type Remote } from "./remote.js";

export async function openNetworkMirror(server: Server, location: string, address: Address): Promise<Remote> {
  const base = secureUrl(`./${formatAddress(address)}/`, asFolder(secureUrl(location)));
  const index = new URL("index.json", base);
  const listed = at(await server.json(index, base.host), "versions");
  if (!isJsonObject(listed)) throw badReply(index, "its answer has no list of versions");
  return {
    versions: Object.keys(listed),
    async download(version, scratch) {
      const url = new URL(`${version}.json`, base);
      const archives = at(await server.json(url, base.host), "archives");
      if (!isJsonObject(archives)) throw badReply(url, "its answer has no archives");
      const link = at(archives, TARGET, "url");
      if (!isText(link))
        throw noBuild(
          version,
          Object.keys(archives).filter((platform) => platform !== TARGET),
        );
      const path = join(scratch, "archive.zip");
      const source = secureUrl(link, url);
      const actual = await server.file(source, path, source.host === base.host ? base.host : undefined);
      const hashes = listAt(archives, TARGET, "hashes").filter(isText);
      const zipped = hashes.filter((hash) => hash.startsWith("zh:")).map((hash) => hash.slice("zh:".length));
      if (zipped.length > 0 && !zipped.includes(actual))
        assertChecksum("its archive", actual, zipped.join(" or "), "the mirror");
      const contentHashes = hashes.filter((hash) => hash.startsWith("h1:"));
      return { path, checksums: { [`${THIS_PLATFORM}.zip`]: actual }, contentHashes };
    },
  };
}
