// The protocol of a provider registry.
import { join } from "node:path";
import { isList, type Json } from "@purlin/model";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import { at, badReply, isText, listAt, secureUrl } from "@purlin/terraform-registry";
import { discover, type Server } from "@purlin/terraform-registry/client";
import { type Address, DEFAULT_HOST, formatAddress, TARGET } from "./address.js";
import { assertChecksum } from "./checksums.js";
import { type Archive, noBuild, type Remote } from "./remote.js";
import { notSigned, verifySignature } from "./signature.js";

const SUMS_LINE = /^([\da-f]{64}) [ *]?(\S+_([a-z\d]+)_([a-z\d]+)\.zip)\r?$/gm;

export async function openRegistry(server: Server, address: Address): Promise<Remote> {
  const base = secureUrl(`${address.namespace}/${address.type}/`, await discover(server, address.host, "provider"));
  const url = new URL("versions", base);
  const listed = at(await server.json(url, address.host), "versions");
  if (!isList(listed) && listed !== null) throw badReply(url, "its answer has no list of versions");
  return {
    versions: (listed ?? []).map((entry) => at(entry, "version")).filter(isText),
    download(version, scratch) {
      const entry = listed?.find((each) => at(each, "version") === version);
      const platforms = listAt(entry, "platforms").map((each) =>
        [at(each, "os"), at(each, "arch")].filter(isText).join("_"),
      );
      if (platforms.length > 0 && !platforms.includes(TARGET)) throw noBuild(version, platforms);
      return download(server, address, new URL(`${version}/download/${TARGET.replace("_", "/")}`, base), scratch);
    },
  };
}

async function download(server: Server, address: Address, url: URL, scratch: string): Promise<Archive> {
  const release = await server.json(url, address.host);
  const text = (key: string): string => {
    const value = at(release, key);
    if (isText(value)) return value;
    throw badReply(url, `its answer has no ${key}`);
  };
  const link = (key: string): URL => secureUrl(text(key), url);
  const list = await server.bytes(link("shasums_url"));
  const keys = keysOf(server, address, release);
  if (keys.length > 0)
    await verifySignature(list, await server.bytes(link("shasums_signature_url")), keys, {
      acceptsExpired: server.context.env.OPENTOFU_ENFORCE_GPG_EXPIRATION !== "true",
    });
  const sums = [...list.toString().matchAll(SUMS_LINE)];
  const listed = sums.find(([, , name]) => name === text("filename"))?.[1];
  if (!listed) throw badReply(link("shasums_url"), `this list of checksums does not have ${text("filename")}`);

  const path = join(scratch, "archive.zip");
  const actual = await server.file(link("download_url"), path);
  assertChecksum("its archive", actual, text("shasum").toLowerCase(), "the registry");
  assertChecksum("its archive", actual, listed, "its list of checksums");
  const others = sums.map(([, digest = "", , os, arch]) => [`${os}-${arch}.zip`, digest] as const);
  return { path, checksums: { ...Object.fromEntries(others), [`${THIS_PLATFORM}.zip`]: actual }, contentHashes: [] };
}

/** OpenTofu's registry lacks the keys of some authors, and OpenTofu accepts that from this registry alone. */
function keysOf({ context }: Server, address: Address, release: Json): string[] {
  const keys = listAt(release, "signing_keys", "gpg_public_keys").map((key) => at(key, "ascii_armor"));
  if (keys.length > 0) return keys.map((key) => (isText(key) ? key : ""));
  if (address.host !== DEFAULT_HOST || context.env.OPENTOFU_ENFORCE_GPG_VALIDATION === "true")
    throw notSigned("the registry has no signing key for it");
  context.output(
    "stderr",
    `warning: the registry has no signing key for ${formatAddress(address)}, so no signature is checked\n`,
  );
  return [];
}
