import {
  changedKeys,
  getOwn,
  isList,
  isPropertyMap,
  mapValues,
  type PropertyMap,
  type PropertyValue,
  revealSecrets,
  Unknown,
} from "@purlin/model";
import {
  type CheckFailure,
  type DiffResponse,
  DiffResponse_DiffChanges,
  PropertyDiff_Kind as Kind,
} from "@purlin/protocol/pulumi/provider";
import type { Property, ResourceType } from "./resource-type.js";

export function checkInputs(
  { inputs: properties }: ResourceType,
  news: PropertyMap,
): { inputs: PropertyMap; failures: CheckFailure[] } {
  const inputs = mapValues(properties, (property, name) => getOwn(news, name) ?? property.default);
  const unknownNames = Object.keys(news).filter((name) => !Object.hasOwn(properties, name) && news[name] !== null);
  const problems = Object.entries(properties).flatMap(([name, property]) => {
    const reason = problemWith(revealSecrets(inputs[name] ?? null), property);
    return reason ? [{ property: name, reason }] : [];
  });
  return {
    inputs,
    failures: [...problems, ...unknownNames.map((property) => ({ property, reason: "there is no such input" }))],
  };
}

function problemWith(value: PropertyValue, { type, required, validate }: Property): string | undefined {
  if (value instanceof Unknown) return undefined;
  if (value === null) return required ? "is required" : undefined;
  const isText = (item: PropertyValue): boolean => typeof item === "string" || item instanceof Unknown;
  const [fits, description] = (
    {
      string: [isText(value), "a string"],
      integer: [Number.isInteger(value), "a whole number"],
      array: [isList(value) && value.every(isText), "a list of strings"],
      object: [isPropertyMap(value) && Object.values(value).every(isText), "a map of strings"],
    } as const
  )[type];
  return fits ? validate?.(value as never) : `has to be ${description}`;
}

/** Compares with the object as it was last seen, so that drift shows once it has been refreshed. */
export function diffInputs(
  { inputs: properties }: ResourceType,
  state: PropertyMap,
  news: PropertyMap,
): Partial<DiffResponse> {
  const inputsOf = (values: PropertyMap): PropertyMap =>
    mapValues(properties, (_, name) => revealSecrets(values[name] ?? null));
  const olds = inputsOf(state);
  const wanted = inputsOf(news);
  const diffs = changedKeys(olds, wanted);
  const replaces = diffs.filter((name) => properties[name]?.replaces);
  const kindOf = (name: string): Kind => {
    const [plain, replacing] =
      olds[name] === null
        ? [Kind.ADD, Kind.ADD_REPLACE]
        : wanted[name] === null
          ? [Kind.DELETE, Kind.DELETE_REPLACE]
          : [Kind.UPDATE, Kind.UPDATE_REPLACE];
    return replaces.includes(name) ? replacing : plain;
  };
  return {
    changes: diffs.length > 0 ? DiffResponse_DiffChanges.DIFF_SOME : DiffResponse_DiffChanges.DIFF_NONE,
    diffs,
    replaces,
    hasDetailedDiff: true,
    detailedDiff: Object.fromEntries(diffs.map((name) => [name, { kind: kindOf(name), inputDiff: false }])),
  };
}
