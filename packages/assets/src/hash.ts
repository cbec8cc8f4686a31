import { createHash } from "node:crypto";
import {
  Archive,
  Asset,
  isPurlinError,
  messageOf,
  OutputValue,
  type PropertyMap,
  type PropertyValue,
  Secret,
  someValue,
  transformProperties,
} from "@purlin/model";
import { membersOf, packedFormat } from "./archive.js";
import { type AssetContext, type Content, locate, openAsset, openLocation, unreadable } from "./content.js";
import { tarStream } from "./tar.js";

type Hashable = Asset | Archive;

/**
 * Fills in the hash of every asset and archive that lacks one, at any depth.
 * With nothing to hash, the result is `properties` itself.
 */
export async function hashAssets(properties: PropertyMap, context: AssetContext): Promise<PropertyMap> {
  if (!someValue(properties, lacksHash)) return properties;
  const hashed = new Map<PropertyValue, Hashable>();
  for (const [key, value] of Object.entries(properties)) {
    for (const item of findUnhashed(value)) {
      try {
        hashed.set(item, await withHash(item, context));
      } catch (error) {
        const cause = isInsideSecret(item, value)
          ? "the cause is hidden, because the value is secret"
          : messageOf(error);
        throw unreadable(
          `the ${item.kind} in the property "${key}" cannot be read: ${cause}`,
          isPurlinError(error) ? error.hint : undefined,
        );
      }
    }
  }
  return transformProperties(properties, (value) => hashed.get(value) ?? value);
}

function lacksHash(value: PropertyValue): value is Hashable {
  if (value instanceof Asset) return !value.hash;
  return value instanceof Archive && (!value.hash || Object.values(value.source.assets ?? {}).some(lacksHash));
}

function findUnhashed(value: PropertyValue): Set<Hashable> {
  const found = new Set<Hashable>();
  someValue(value, (part) => {
    if (lacksHash(part)) found.add(part);
    return false;
  });
  return found;
}

function isInsideSecret(item: Hashable, value: PropertyValue): boolean {
  const isSecret = (part: PropertyValue): boolean =>
    part instanceof Secret || (part instanceof OutputValue && part.secret);
  return someValue(value, (part) => isSecret(part) && someValue(part, (inner) => inner === item));
}

async function withHash(item: Hashable, context: AssetContext): Promise<Hashable> {
  if (item instanceof Asset) {
    return item.hash ? item : new Asset(item.source, await sha256((await openAsset(item, context)).chunks));
  }
  const members: [string, Hashable][] = [];
  for (const [name, member] of Object.entries(item.source.assets ?? {})) {
    members.push([name, await withHash(member, context)]);
  }
  const source = item.source.assets ? { ...item.source, assets: Object.fromEntries(members) } : item.source;
  return new Archive(source, item.hash || (await sha256(await archiveBytes(item, context))));
}

/** A packed archive counts as the file that it is. */
async function archiveBytes(archive: Archive, context: AssetContext): Promise<Content["chunks"]> {
  const location = locate(archive.source, context);
  if (location !== undefined && packedFormat(location)) return (await openLocation(location, context)).chunks;
  return tarStream(membersOf(archive, context));
}

async function sha256(chunks: Content["chunks"]): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}
