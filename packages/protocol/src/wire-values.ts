import {
  asUrn,
  decodeSigned,
  encodeSigned,
  isList,
  isSpecialValue,
  type Json,
  type JsonObject,
  mapValues,
  OutputValue,
  parseUrn,
  type PropertyMap,
  type PropertyValue,
  PurlinError,
  type ResourceReference,
  Secret,
  SIGNATURE_KEY,
  SIGNATURES,
  Unknown,
  UNKNOWN_SENTINELS,
  type UnknownType,
} from "@purlin/model";

/** The kinds of value that a peer understands. Any other value is converted to the closest kind among them. */
export interface WireFeatures {
  readonly secrets: boolean;
  readonly references: boolean;
  readonly outputs: boolean;
  readonly byteStrings: boolean;
  /** Without this, an unknown property is left out and an unknown list item becomes null. */
  readonly unknowns: boolean;
}

export const ALL_WIRE_FEATURES: WireFeatures = {
  secrets: true,
  references: true,
  outputs: true,
  byteStrings: true,
  unknowns: true,
};

const UNKNOWN_TYPES = new Map(Object.entries(UNKNOWN_SENTINELS).map(([type, text]) => [text, type as UnknownType]));
const SENTINEL_LENGTH = UNKNOWN_SENTINELS.string.length;

export function toWireProperties(properties: PropertyMap | undefined, features = ALL_WIRE_FEATURES): JsonObject {
  return mapValues(properties ?? {}, (value) => toWireValue(value, features));
}

/** Returns undefined for an unknown value when the peer does not accept unknowns. */
export function toWireValue(value: PropertyValue, features = ALL_WIRE_FEATURES): Json | undefined {
  if (typeof value !== "object" || value === null) return value;
  if (isList(value)) return value.map((item) => toWireValue(item, features) ?? null);
  if (!isSpecialValue(value)) return toWireProperties(value, features);
  switch (value.kind) {
    case "unknown":
      return features.unknowns ? UNKNOWN_SENTINELS[value.type] : undefined;
    case "secret": {
      const inner = toWireValue(value.value, features);
      return features.secrets && inner !== undefined ? { [SIGNATURE_KEY]: SIGNATURES.secret, value: inner } : inner;
    }
    case "output":
      return features.outputs ? encodeOutput(value, features) : toWireValue(value.lowered(), features);
    case "reference":
      return features.references ? encodeReference(value) : toWireValue(lowerReference(value), features);
    case "bytes":
      if (features.byteStrings) return encodeSigned(value);
      throw new PurlinError(
        "BYTE_STRING_UNSUPPORTED",
        "a string is not valid UTF-8, and its receiver cannot take that",
        {
          hint: "Upgrade the SDK or the provider, or encode the value as base64.",
        },
      );
    default:
      return encodeSigned(value);
  }
}

export function fromWireProperties(struct: JsonObject | undefined): PropertyMap {
  return mapValues(struct ?? {}, fromWireValue);
}

export function fromWireValue(wire: Json): PropertyValue {
  if (typeof wire === "string") {
    const unknownType = wire.length === SENTINEL_LENGTH ? UNKNOWN_TYPES.get(wire) : undefined;
    return unknownType ? new Unknown(unknownType) : wire;
  }
  if (typeof wire !== "object" || wire === null) return wire;
  if (isList(wire)) return wire.map(fromWireValue);
  switch (wire[SIGNATURE_KEY]) {
    case undefined:
      return fromWireProperties(wire);
    case SIGNATURES.secret:
      return new Secret(fromWireValue(wire.value ?? null));
    case SIGNATURES.output: {
      const urns = isList(wire.dependencies) ? wire.dependencies.filter((urn) => typeof urn === "string") : [];
      const value = wire.value === undefined ? undefined : fromWireValue(wire.value);
      return new OutputValue(value, wire.secret === true, urns.map(asUrn));
    }
    default:
      return decodeSigned(wire);
  }
}

function encodeOutput({ value, secret, dependencies }: OutputValue, features: WireFeatures): JsonObject {
  const inner = value === undefined ? undefined : toWireValue(value, features);
  return {
    [SIGNATURE_KEY]: SIGNATURES.output,
    ...(inner !== undefined && { value: inner }),
    ...(secret && { secret }),
    ...(dependencies.length > 0 && { dependencies }),
  };
}

function encodeReference(reference: ResourceReference): JsonObject {
  const { packageVersion, ...fields } = encodeSigned(reference);
  const { name, type } = parseUrn(reference.urn);
  return { ...fields, name, type, ...(packageVersion ? { packageVersion } : {}) };
}

function lowerReference({ urn, id }: ResourceReference): PropertyValue {
  return id === "" ? new Unknown() : (id ?? urn);
}
