// Creates that were cut off: what their intents record, and what follows from that in a later run.
import {
  containsSecrets,
  type CreateRecord,
  getAtPath,
  getOwn,
  isPropertyMap,
  mapValues,
  type PendingOperation,
  type PropertyMap,
  type PropertyValue,
  type ResourceState,
  valuesEqual,
} from "@purlin/model";
import { endsInName, isMadeOfInputs, isProviderNote } from "./object-identity.js";

export type PendingCreate = PendingOperation<PropertyValue>;
type Path = readonly string[];

/** Notes which texts the provider has added to the program's inputs. A generated name is among those. */
export function recordOfCreate(given: PropertyMap, checked: PropertyMap, seed: Uint8Array): CreateRecord | undefined {
  const added: Path[] = [];
  let addsSecrets = false;
  const visit = (path: Path, before: PropertyValue | undefined, after: PropertyValue): void => {
    if (isPropertyMap(after)) {
      for (const [key, value] of Object.entries(after))
        if (!isProviderNote(key)) visit([...path, key], isPropertyMap(before) ? getOwn(before, key) : before, value);
    } else if (before === undefined || before === null) {
      if (typeof after === "string") added.push(path);
      else addsSecrets ||= containsSecrets(after);
    }
  };
  visit([], given, checked);
  if (added.length === 0) return undefined;
  // The seed is stored in plain, and a secret may have been drawn from it.
  return { added, ...(!addsSecrets && { seed: Buffer.from(seed).toString("base64") }) };
}

/** The inputs as the program gave them. */
export function withoutAdded(inputs: PropertyMap, added: readonly Path[]): PropertyMap {
  return mapValues(inputs, (value, key) => {
    const below = added.filter(([first]) => first === key).map((path) => path.slice(1));
    if (below.some(({ length }) => length === 0)) return undefined;
    return below.length > 0 && isPropertyMap(value) ? withoutAdded(value, below) : value;
  });
}

/** Whether an entry stands for the only object that the create can have made. */
export function isSettledBy(create: PendingCreate, entry: ResourceState): boolean {
  const { resource: intent, purlin } = create;
  const { id, type, external, pendingReplacement, provider, inputs = {} } = entry;
  if (!id || type !== intent.type || external || pendingReplacement) return false;
  if (intent.id) return intent.id === id && intent.urn === entry.urn;
  const names = (purlin?.added ?? []).map((path) => getAtPath(intent.inputs ?? {}, path));
  if (provider !== intent.provider) return false;
  if (purlin?.awaited) return hasSameNames(create, entry);
  if (!valuesEqual(inputs, intent.inputs ?? {})) return false;
  return isMadeOfInputs(id, inputs) || names.some((name) => typeof name === "string" && endsInName(id, name));
}

/** Whether another create should repeat this one's name. It must not if an object of the resource has that name. */
export function shouldRepeat(create: PendingCreate, entries: readonly ResourceState[]): boolean {
  return !create.resource.id && !entries.some((entry) => !entry.pendingReplacement && hasSameNames(create, entry));
}

export function hasSameNames({ resource: intent, purlin }: PendingCreate, { inputs = {} }: ResourceState): boolean {
  const { added = [] } = purlin ?? {};
  return added.every((path) => valuesEqual(getAtPath(inputs, path), getAtPath(intent.inputs ?? {}, path)));
}
