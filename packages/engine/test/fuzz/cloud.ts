import type { JsonObject, StoredResource } from "@purlin/model";
import type { Declaration } from "./case.js";

/** An output that has the object's address. The engine takes it for a note of the provider's, and does not look at it. */
const ADDRESS = "__address";
export const CONSTANT_ID = "none";

export interface CloudObject {
  /** Unique, unlike the ID. An object that is created again under the same name and region has the same one. */
  address: string;
  id: string;
  ids: Declaration["ids"];
  region: string;
  values: JsonObject;
  /** Goes up when the object is changed behind the stack's back. */
  revision: number;
  alive: boolean;
  /** The URN that it was created under. One from outside the stack has none. */
  createdAs?: string;
  /** The object whose deletion takes this one along. */
  container?: CloudObject | undefined;
  /** The last thing that the state said of it. */
  entry?: StoredResource;
  /** It ended in a way that the engine was not told of. */
  endedUnseen?: boolean;
  deletionRecorded?: boolean;
  /** Its create had to wait, and may be repeated. */
  isBegun?: boolean;
}

export class Cloud {
  /** By address. */
  readonly objects = new Map<string, CloudObject>();

  add(values: JsonObject, createdAs?: string, region = "", given?: string): CloudObject {
    const ids = (values.ids ?? "fresh") as Declaration["ids"];
    const address = given ?? (values.name ? addressOf(region, String(values.name)) : `o${this.objects.size}`);
    const id = ids === "constant" ? CONSTANT_ID : String(values.name ?? address);
    const object = this.objects.get(address) ?? { address, id, ids, region, values, revision: 0, alive: false };
    if (!object.alive) Object.assign(object, { entry: undefined, endedUnseen: false, deletionRecorded: false });
    this.objects.set(
      address,
      Object.assign(object, { values, createdAs, alive: true, container: undefined, isBegun: false }),
    );
    return object;
  }

  /** What a provider finds. Where the ID is constant, it goes by the outputs on record. */
  find(region: string, id: string, outputs: JsonObject = {}): CloudObject | undefined {
    if (id === CONSTANT_ID) return this.objects.get(String(outputs[ADDRESS]));
    return this.objects.get(addressOf(region, id)) ?? this.objects.get(id);
  }

  objectOf({ type, outputs = {} }: StoredResource): CloudObject | undefined {
    return type === "sim:index:Thing" ? this.objects.get(String(outputs[ADDRESS])) : undefined;
  }

  /** Gives all that ended. */
  end(object: CloudObject): CloudObject[] {
    if (!object.alive) return [];
    object.alive = false;
    return [
      object,
      ...[...this.objects.values()].filter(({ container }) => container === object).flatMap((inner) => this.end(inner)),
    ];
  }
}

function addressOf(region: string, name: string): string {
  return `${region}/${name}`;
}

/** Real objects differ in something that their provider computes, such as an ARN. */
export function outputsOf({ values, address, revision }: CloudObject): JsonObject {
  return { ...values, arn: address, revision, [ADDRESS]: address };
}

export function isManaged({ type, external, pendingReplacement }: StoredResource): boolean {
  return type === "sim:index:Thing" && !external && !pendingReplacement;
}
