// The addresses of resources and modules, with their keys as values.
import { BigFloat, type Expression, type Value } from "@purlin/hcl";
import { addressOf, type Step as WrittenStep } from "@purlin/terraform-config";
import { refuse } from "../errors.js";

export type Key = string | number;

export interface Step {
  readonly name: string;
  readonly key?: Key | undefined;
}

export interface Address {
  readonly modules: readonly Step[];
  readonly resource?: (Step & { readonly type: string }) | undefined;
}

export function stepsOf({ modules, resource }: Address): Step[] {
  return resource ? [...modules, resource] : [...modules];
}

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
  function stepOf({ name, key }: WrittenStep): Step {
    const value = key && valueOf(key);
    if (value === undefined || typeof value === "string") return { name, key: value };
    return value instanceof BigFloat
      ? { name, key: value.toNumber() }
      : refuse(node.range, "a key has to be a string or a number that is known");
  }
  const { modules, resource } = written;
  return { modules: modules.map(stepOf), resource: resource && { ...stepOf(resource), type: resource.type } };
}
