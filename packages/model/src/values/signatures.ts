// Special values are written as objects that carry a signature. This file has the ones whose shape is the same on
// the wire and in state.
import { PurlinError } from "../error.js";
import { isJsonObject, type Json, type JsonObject, mapValues } from "../json.js";
import { asUrn } from "../urn.js";
import { Archive, Asset, ByteString, checkValueDepth, ResourceReference, type UnknownType } from "./value.js";

export const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";

export const SIGNATURES = {
  secret: "1b47061264138c4ac30d75fd1eb44270",
  asset: "c44067f5952c0a294b673a41bacd8c17",
  archive: "0def7320c3a5731c473e5ecbe6d01bc7",
  reference: "5cf8f73096256a8f31e491e813e4eb8e",
  output: "d0e6a833031e9bbcd3f4e8bde6ca49a4",
  bytes: "803fd3297a5875dc03ca845dda5d2a98",
  float: "8ad145fe-0d11-4827-bfd7-1abcbf086f5c",
} as const;

export const UNKNOWN_SENTINELS: Readonly<Record<UnknownType, string>> = {
  string: "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
  bool: "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
  number: "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
  array: "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
  object: "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
  asset: "030794c1-ac77-496b-92df-f27374a8bd58",
  archive: "e48ece36-62e2-4504-bad9-02848725956a",
};

export type SignedValue = Asset | Archive | ResourceReference | ByteString;

export function encodeSigned(value: SignedValue): JsonObject {
  const signature = { [SIGNATURE_KEY]: SIGNATURES[value.kind] };
  switch (value.kind) {
    case "asset":
      return { ...signature, ...textFields({ hash: value.hash, ...value.source }, ["hash", "path", "text", "uri"]) };
    case "archive": {
      const { assets, ...location } = value.source;
      const members = assets && { assets: mapValues(assets, encodeSigned) };
      return { ...signature, ...members, ...textFields({ hash: value.hash, ...location }, ["hash", "path", "uri"]) };
    }
    case "reference":
      return {
        ...signature,
        ...(value.id !== undefined && { id: value.id }),
        packageVersion: value.packageVersion,
        urn: value.urn,
      };
    case "bytes":
      return { ...signature, value: value.base64 };
  }
}

export function decodeSigned(object: JsonObject, depth = 0): SignedValue {
  checkValueDepth(depth);
  const { hash } = textFields(object, ["hash"]);
  switch (object[SIGNATURE_KEY]) {
    case SIGNATURES.asset:
      return new Asset(textFields(object, ["text", "path", "uri"]), hash);
    case SIGNATURES.archive: {
      const members = isJsonObject(object.assets) && {
        assets: mapValues(object.assets, (member) => decodeArchiveMember(member, depth + 1)),
      };
      return new Archive({ ...members, ...textFields(object, ["path", "uri"]) }, hash);
    }
    case SIGNATURES.reference: {
      const { urn = "", packageVersion } = textFields(object, ["urn", "packageVersion"]);
      return new ResourceReference(asUrn(urn), decodeReferenceId(object.id), packageVersion);
    }
    case SIGNATURES.bytes:
      return new ByteString(textFields(object, ["value"]).value ?? "");
    default:
      throw malformedValue(`a value has the unknown signature ${JSON.stringify(object[SIGNATURE_KEY])}`);
  }
}

export function malformedValue(message: string): PurlinError {
  return new PurlinError("MALFORMED_VALUE", message, {
    hint: "If a newer SDK, provider or Pulumi wrote this value, upgrade Purlin.",
  });
}

function decodeArchiveMember(member: Json, depth: number): Asset | Archive {
  const value = isJsonObject(member) ? decodeSigned(member, depth) : undefined;
  if (value instanceof Asset || value instanceof Archive) return value;
  throw malformedValue("an archive holds something other than assets and archives");
}

function decodeReferenceId(id: Json | undefined): string | undefined {
  // Some old releases of Pulumi stored the ID wrapped, as {"V": id}.
  const bare = isJsonObject(id) ? id.V : id;
  if (bare === undefined || bare === null) return undefined;
  return typeof bare === "string" && bare !== UNKNOWN_SENTINELS.string ? bare : "";
}

/** The named fields that hold text. An empty one counts as absent. */
function textFields<K extends string>(
  object: Readonly<Partial<Record<NoInfer<K>, unknown>>>,
  keys: readonly K[],
): Partial<Record<K, string>> {
  const fields: Partial<Record<K, string>> = {};
  for (const key of keys) {
    const value = object[key] ?? "";
    if (typeof value !== "string") throw malformedValue(`the field "${key}" of a special value is not a string`);
    if (value !== "") fields[key] = value;
  }
  return fields;
}
