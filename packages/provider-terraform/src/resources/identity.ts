// A resource's identity: what names its object in the service. Providers check that it is kept and does not change.
import { getOwn, PurlinError } from "@purlin/model";
import type { Identity, IdentitySchema } from "@purlin/protocol/terraform/messages";
import type { Diagnostics } from "../plugin/diagnostics.js";
import type { Session } from "../plugin/session.js";
import { readType } from "../schema/blocks.js";
import type { ObjectType } from "../schema/types.js";
import { toJsonText, type Value } from "../values/value.js";
import { decodeValue, encodeValue } from "../values/wire.js";
import type { StoredIdentity } from "./stored.js";

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g;

/** Converts the identities of one type of resource. They are null if the type has none. */
export class Identities {
  readonly #schema: IdentitySchema | undefined;
  readonly #type: ObjectType;

  constructor(
    readonly session: Session,
    readonly typeName: string,
    readonly diagnostics: Diagnostics,
  ) {
    this.#schema = getOwn(session.identitySchemas, typeName);
    const attributes = this.#schema?.identityAttributes ?? [];
    const fields = attributes.map(({ name, type }) => ({ name, property: name, type: readType(type) }));
    this.#type = { kind: "object", fields, hasSchema: false };
  }

  get isSupported(): boolean {
    return this.#schema !== undefined;
  }

  encode(identity: Value): Identity | undefined {
    return identity === null ? undefined : { identityData: encodeValue(this.#type, identity) };
  }

  decode(wire: Identity | undefined): Value {
    return this.isSupported ? decodeValue(this.#type, wire?.identityData) : null;
  }

  toStored(identity: Value): StoredIdentity | undefined {
    if (!this.#schema || identity === null) return undefined;
    return { schemaVersion: Number(this.#schema.version), attributes: toJsonText(this.#type, identity) };
  }

  /** Reads a stored identity. The provider upgrades one of an older schema. */
  async fromStored(stored: StoredIdentity | undefined): Promise<Value> {
    if (!this.#schema || !stored) return null;
    const version = BigInt(stored.schemaVersion);
    if (version === this.#schema.version) {
      // As a string, a number keeps all of its digits.
      const text = stored.attributes.replace(STRING_OR_NUMBER, (whole, number?: string) =>
        number ? `"${number}"` : whole,
      );
      return decodeValue(this.#type, { msgpack: Buffer.alloc(0), json: Buffer.from(text) });
    }
    if (version > this.#schema.version) throw storedByNewer(this.session, "identity");
    const request = { typeName: this.typeName, version, rawState: { json: Buffer.from(stored.attributes) } };
    const response = await this.session.client.query((calls) => calls.upgradeResourceIdentity(request));
    return this.decode((await this.diagnostics.accept(response)).upgradedIdentity);
  }
}

export function storedByNewer({ identity: { name, version } }: Session, what: "state" | "identity"): PurlinError {
  return new PurlinError("STATE_TOO_NEW", `its ${what} is from a newer version of "${name}" than ${version}`, {
    hint: "Go back to that version of the provider.",
  });
}
