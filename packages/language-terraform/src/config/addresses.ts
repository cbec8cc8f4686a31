// The addresses of resources and modules, with their keys as values.
import { BigFloat, type Expression, type Value } from "@purlin/hcl";
import { type Address as WrittenAddress, addressOf, type Step as WrittenStep } from "@purlin/terraform-config";
import { refuse } from "../errors.js";

export type Key = string | number;

export type Step = WrittenStep<Key>;
export type Address = WrittenAddress<Key>;

/** Prints an address as Terraform does. */
export function formatAddress({ modules, resource }: Address): string {
  const print = (kind: string, { name, key }: Step): string =>
    `${kind}.${name}${key === undefined ? "" : `[${JSON.stringify(key)}]`}`;
  return [...modules.map((step) => print("module", step)), ...(resource ? [print(resource.type, resource)] : [])].join(
    ".",
  );
}

/** Reads an address. `valueOf` evaluates its keys. */
export function readAddress(node: Expression, valueOf: (key: Expression) => Value): Address {
  const written = addressOf(node) ?? refuse(node.range, "this has to be the address of a resource or a module");
  return withKeyValues(written, valueOf);
}

export function withKeyValues({ modules, resource }: WrittenAddress, valueOf: (key: Expression) => Value): Address {
  function stepOf({ name, key }: WrittenStep): Step {
    if (!key) return { name };
    const value = valueOf(key);
    if (typeof value === "string") return { name, key: value };
    return value instanceof BigFloat
      ? { name, key: value.toNumber() }
      : refuse(key.range, "a key has to be a string or a number that is known");
  }
  return { modules: modules.map(stepOf), resource: resource && { ...stepOf(resource), type: resource.type } };
}
