// Converts a Terraform state or plan to the properties that programs see.
import {
  asSecret,
  isList,
  isPropertyMap,
  mapValues,
  type PropertyMap,
  type PropertyPath,
  type PropertyValue,
  Unknown,
} from "@purlin/model";
import { singleItemOf } from "@purlin/terraform-config/nested-blocks";
import { type Field, type ObjectType, type Type } from "../schema/types.js";
import { childOf, isRecord, openDynamic, typeAt, type Value } from "./value.js";

export interface ConversionOptions {
  readonly keeps?: (field: Field, value: Value) => boolean;
  /** Keeps every number that a double cannot hold as a string of its digits. This is for inputs. */
  readonly keepsDigits?: boolean;
  /** Does so only for integers, which are often IDs, and rounds fractions. This is for a resource's outputs. */
  readonly keepsIntegerDigits?: boolean;
  /** Keeps null attributes. This is for dynamic values, whose keys are the user's. */
  readonly keepsNulls?: boolean;
}

/** Converts an object. Null fields are left out, and sensitive ones become secrets. */
export function toProperties(type: ObjectType, value: Value, options: ConversionOptions = {}): PropertyMap {
  const entries = type.fields.flatMap((field): [string, PropertyValue][] => {
    const part = childOf(value, field.name);
    if (options.keeps && !options.keeps(field, part)) return [];
    const single = singleItemOf(field);
    const property = single ? toProperty(single, childOf(part, 0), options) : toProperty(field.type, part, options);
    if (property === null && !options.keepsNulls) return [];
    return [[field.property, field.sensitive || field.writeOnly ? asSecret(property) : property]];
  });
  return Object.fromEntries(entries);
}

function toProperty(type: Type, value: Value, options: ConversionOptions): PropertyValue {
  if (value === null || value instanceof Unknown) return value;
  if (type.kind === "number") {
    const isLongInteger = typeof value === "string" && /^-?\d+$/.test(value);
    return options.keepsDigits || (options.keepsIntegerDigits && isLongInteger) ? value : Number(value);
  }
  if (type.kind === "object") return toProperties(type, value, options);
  if (type.kind === "dynamic") {
    const inner = openDynamic(value);
    return toProperty(inner.type, inner.value, { keepsNulls: true, keepsIntegerDigits: options.keepsIntegerDigits });
  }
  const convert = (item: Value, key: string | number): PropertyValue =>
    toProperty(typeAt(type, key) ?? type, item, options);
  if (isRecord(value)) return mapValues(value, convert);
  if (!isList(value)) return value;
  return type.kind === "set" ? value.map(convert).sort(bySetOrder) : value.map(convert);
}

/** Terraform sorts strings by their bytes. */
function bySetOrder(a: PropertyValue, b: PropertyValue): number {
  if (typeof a === "string" && typeof b === "string") return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return typeof a === "object" || typeof b === "object" ? 0 : Number(a) - Number(b);
}

/** Converts a Terraform path to a property path. It stops at a set, whose items have no index. */
export function toPropertyPath(root: Type, steps: PropertyPath): PropertyPath {
  const path: (string | number)[] = [];
  let type: Type | undefined = root;
  for (let at = 0; at < steps.length && type && type.kind !== "set"; at++) {
    const step = steps[at] ?? "";
    if (type.kind !== "object") {
      path.push(step);
      type = type.kind === "dynamic" ? type : typeAt(type, step);
      continue;
    }
    const field: Field | undefined = type.fields.find(({ name }) => name === step);
    if (!field) break;
    path.push(field.property);
    const single = singleItemOf(field);
    if (single && typeof steps[at + 1] === "number") at++;
    type = single ?? field.type;
  }
  return path;
}

/** Marks the inputs that the schema calls sensitive, and changes nothing else. */
export function markSensitive(type: Type, value: PropertyValue): PropertyValue {
  if (isList(value)) return "element" in type ? value.map((item) => markSensitive(type.element, item)) : value;
  if (!isPropertyMap(value)) return value;
  if (type.kind === "map") return mapValues(value, (item) => markSensitive(type.element, item));
  if (type.kind !== "object") return value;
  return mapValues(value, (item, key) => {
    const field = type.fields.find(({ property }) => property === key);
    if (!field || item === null) return item;
    return field.sensitive || field.writeOnly ? asSecret(item) : markSensitive(singleItemOf(field) ?? field.type, item);
  });
}
