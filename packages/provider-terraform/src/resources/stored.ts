// Terraform's own state of an object, kept in the output `__terraform`. This is what the provider reads back: only it
// can upgrade an older schema's state, and ordinary outputs lose types and the difference between null and empty.
import {
  asSecret,
  isJsonObject,
  isList,
  type Json,
  present,
  type PropertyMap,
  type PropertyPath,
  PurlinError,
  revealSecrets,
} from "@purlin/model";

export const STORED_KEY = "__terraform";
const FORMAT_VERSION = 1;

export interface StoredIdentity {
  readonly schemaVersion: number;
  /** As JSON. */
  readonly attributes: string;
}

export interface Stored {
  readonly schemaVersion: number;
  /** The attributes, as the JSON of a state file. */
  readonly attributes: string;
  readonly private: Uint8Array;
  readonly identity: StoredIdentity | undefined;
  /** The create failed half-way, so the object has to be replaced. */
  readonly tainted: boolean;
  /** The paths that Terraform marked as sensitive. Only an import from a state file has them. */
  readonly sensitivePaths?: readonly PropertyPath[];
}

/**
 * Encodes the output. Its values are always secret, because a program can mark any output secret without telling the
 * provider.
 */
export function storedProperty(stored: Stored): PropertyMap {
  const value = {
    version: FORMAT_VERSION,
    schemaVersion: stored.schemaVersion,
    attributes: asSecret(stored.attributes),
    ...(stored.private.length > 0 && { private: asSecret(Buffer.from(stored.private).toString("base64")) }),
    ...(stored.identity && {
      identity: asSecret(stored.identity.attributes),
      identitySchemaVersion: stored.identity.schemaVersion,
    }),
    ...present({ tainted: stored.tainted }),
  };
  return { [STORED_KEY]: value };
}

export function findStored(properties: PropertyMap): Stored | undefined {
  const value = revealSecrets(properties[STORED_KEY] ?? null) as Json;
  if (value === null) return undefined;
  const fields = isJsonObject(value) ? value : {};
  const { version, schemaVersion = 0, attributes, private: base64, tainted, sensitiveAttributes } = fields;
  const { identity, identitySchemaVersion = 0 } = fields;
  if (typeof version === "number" && version > FORMAT_VERSION)
    throw new PurlinError("STATE_TOO_NEW", `its ${STORED_KEY} has format ${version}`, {
      hint: "Upgrade @purlin/provider-terraform.",
    });
  if (
    version !== FORMAT_VERSION ||
    typeof attributes !== "string" ||
    ![schemaVersion, identitySchemaVersion].every(Number.isInteger)
  )
    throw new PurlinError("MALFORMED_VALUE", `its output ${STORED_KEY} is damaged`, {
      hint: "Restore an earlier state, or remove that output with `purlin state edit` and run `purlin refresh`.",
    });
  return {
    schemaVersion: Number(schemaVersion),
    attributes,
    private: Buffer.from(typeof base64 === "string" ? base64 : "", "base64"),
    identity:
      typeof identity === "string" ? { schemaVersion: Number(identitySchemaVersion), attributes: identity } : undefined,
    tainted: tainted === true,
    sensitivePaths: isList(sensitiveAttributes) ? sensitiveAttributes.filter(isList).map(readPath) : [],
  };
}

export function requireStored(outputs: PropertyMap): Stored {
  const stored = findStored(outputs);
  if (stored) return stored;
  throw new PurlinError("MALFORMED_VALUE", `its outputs have no ${STORED_KEY}, so another provider has made it`, {
    hint: "If that was Pulumi's terraform-provider, put its version in the package's entry in Pulumi.yaml, and run `purlin install`. `purlin stack export` shows the version.",
  });
}

/** A step is like `{"type": "get_attr", "value": "a"}` or `{"type": "index", "value": {"value": 0, "type": "number"}}`. */
function readPath(steps: readonly Json[]): PropertyPath {
  const path: (string | number)[] = [];
  for (const step of steps) {
    const written = isJsonObject(step) ? step.value : null;
    const key = isJsonObject(written) ? written.value : written;
    if (typeof key !== "string" && typeof key !== "number") break;
    path.push(key);
  }
  return path;
}
