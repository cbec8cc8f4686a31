import type { JsonObject, StoredResource } from "@purlin/model";

export interface CloudObject {
  id: string;
  values: JsonObject;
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
}

export class Cloud {
  readonly objects = new Map<string, CloudObject>();

  add(values: JsonObject, createdAs?: string, id = `o${this.objects.size}`): CloudObject {
    const object = { id, values, createdAs, alive: true };
    this.objects.set(id, object);
    return object;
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

export function isManaged({ type, external, pendingReplacement }: StoredResource): boolean {
  return type === "sim:index:Thing" && !external && !pendingReplacement;
}
