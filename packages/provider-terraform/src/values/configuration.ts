// Converts a program's inputs to a Terraform configuration, with the checks and conversions that Terraform makes.
import {
  containsUnknowns,
  formatPropertyPath,
  getOwn,
  isList,
  isPropertyMap,
  isSpecialValue,
  type Json,
  mapValues,
  type PropertyMap,
  type PropertyPath,
  type PropertyValue,
  PurlinError,
  Unknown,
  unwrapSecret,
} from "@purlin/model";
import type { CheckFailure } from "@purlin/protocol/pulumi/provider";
import { singleItemOf } from "@purlin/terraform-config/nested-blocks";
import { type Field, isSettable, type ObjectType, type Type } from "../schema/types.js";
import { keyOf, numberFrom, recordOf, UNKNOWN, type Value } from "./value.js";

const NUMBER = /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i;

export interface Configuration {
  readonly config: Value;
  /** A failure never quotes a value, which may be a secret. */
  readonly failures: CheckFailure[];
}

export function toConfiguration(type: ObjectType, inputs: PropertyMap): Configuration {
  const reader = new Reader();
  const own = mapValues(inputs, (value, key) => (key.startsWith("__") ? undefined : value));
  return { config: reader.read(type, own, []), failures: reader.failures };
}

/** Converts inputs that have passed Check. It can still throw, if another version of the provider checked them. */
export function requireConfiguration(type: ObjectType, inputs: PropertyMap): Value {
  const { config, failures } = toConfiguration(type, inputs);
  if (failures.length === 0) return config;
  throw new PurlinError("INVALID_INPUTS", failures.map(({ property, reason }) => `${property}: ${reason}`).join("\n"));
}

class Reader {
  readonly failures: CheckFailure[] = [];

  read(type: Type, marked: PropertyValue, path: PropertyPath): Value {
    const value = unwrapSecret(marked);
    if (value === null) return null;
    if (value instanceof Unknown) return UNKNOWN;
    if (isSpecialValue(value)) return this.#fail(path, `a Terraform provider takes no ${value.kind}`);
    switch (type.kind) {
      case "string":
        return typeof value === "object" ? this.#fail(path, "it has to be a string") : String(value).normalize();
      case "number":
        if (typeof value === "number" && Number.isFinite(value)) return value;
        if (typeof value === "string" && NUMBER.test(value)) return numberFrom(value);
        return this.#fail(path, "it has to be a number");
      case "bool":
        if (typeof value === "boolean") return value;
        return value === "true" || value === "false" ? value === "true" : this.#fail(path, "it has to be a boolean");
      case "list":
      case "set": {
        if (!isList(value)) return this.#fail(path, "it has to be a list");
        const items = value.map((item, index) => this.read(type.element, item, [...path, index]));
        return type.kind === "set" ? distinct(type.element, items) : items;
      }
      case "tuple":
        if (!isList(value) || value.length !== type.elements.length)
          return this.#fail(path, `it has to be a list of ${type.elements.length} items`);
        return type.elements.map((element, index) => this.read(element, value[index] ?? null, [...path, index]));
      case "map":
        if (!isPropertyMap(value)) return this.#fail(path, "it has to be a map");
        return Object.fromEntries(
          Object.entries(value).map(([key, item]) => [key.normalize(), this.read(type.element, item, [...path, key])]),
        );
      case "object":
        return isPropertyMap(value) ? this.#object(type, value, path) : this.#fail(path, "it has to be an object");
      case "dynamic":
        return this.#literal(value, path);
    }
  }

  #object({ fields }: ObjectType, value: PropertyMap, path: PropertyPath): Value {
    for (const [key, item] of Object.entries(value)) {
      if (item === null || fields.some(({ property }) => property === key)) continue;
      const meant = fields.find(({ name }) => name === key)?.property;
      this.#fail([...path, key], `there is no such property${meant ? `. Write ${meant}` : ""}`);
    }
    return recordOf(fields, (field) =>
      this.#field(field, unwrapSecret(getOwn(value, field.property) ?? null), [...path, field.property]),
    );
  }

  #field(field: Field, given: PropertyValue, path: PropertyPath): Value {
    if (given === null) {
      if (field.required) this.#fail(path, "it is required");
      return unset(field);
    }
    if (!isSettable(field)) return this.#fail(path, "the provider computes it, and it cannot be set");
    if (!field.block || given instanceof Unknown) return this.read(field.type, given, path);
    const single = singleItemOf(field);
    if (single) return [this.read(single, given, path)];
    const value = this.read(field.type, given, path);
    if (!isList(value)) return value;
    const { minItems, maxItems } = field.block;
    if (value.includes(null) && isList(given) && given.includes(null))
      this.#fail(path, "none of its items can be null");
    if (value.length < minItems) this.#fail(path, `it needs at least ${minItems} items`);
    if (maxItems > 0 && value.length > maxItems) this.#fail(path, `it takes at most ${maxItems} items`);
    return value;
  }

  /** Reads a dynamic value. As in Terraform's syntax, a list becomes a tuple and a map an object. */
  #literal(marked: PropertyValue, path: PropertyPath): { type: Json; value: Value } {
    const value = unwrapSecret(marked);
    if (isList(value)) {
      const items = value.map((item, index) => this.#literal(item, [...path, index]));
      return { type: ["tuple", items.map(({ type }) => type)], value: items.map((item) => item.value) };
    }
    if (isPropertyMap(value)) {
      const entries = Object.keys(value)
        .sort()
        .map((key) => [key, this.#literal(getOwn(value, key) ?? null, [...path, key])] as const);
      return {
        type: ["object", Object.fromEntries(entries.map(([key, { type }]) => [key, type]))],
        value: Object.fromEntries(entries.map(([key, item]) => [key, item.value])),
      };
    }
    const kind = typeof value === "boolean" ? "bool" : typeof value === "number" ? "number" : "string";
    const read = this.read({ kind }, value, path);
    return { type: read === null || read instanceof Unknown ? "dynamic" : kind, value: read };
  }

  #fail(path: PropertyPath, reason: string): null {
    this.failures.push({ property: formatPropertyPath(path), reason });
    return null;
  }
}

/** Returns the value of a field that is not set. Omitted blocks are empty collections, and not null. */
export function unset({ block, type }: Field): Value {
  if (!block) return null;
  if (type.kind === "object") return block.isGroup ? recordOf(type.fields, unset) : null;
  return type.kind === "map" ? {} : [];
}

/** Removes duplicates from a set. Items with unknowns are all kept, since they may turn out to differ. */
function distinct(type: Type, items: readonly Value[]): Value[] {
  return [...new Map(items.map((item, index) => [containsUnknowns(item) ? index : keyOf(type, item), item])).values()];
}
