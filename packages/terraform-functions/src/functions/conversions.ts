import type { Value } from "@purlin/hcl";
import { fail } from "../values.js";
import { define, type Definition } from "./define.js";

const TARGETS = {
  tostring: "string",
  tonumber: "number",
  tolist: "list(any)",
  toset: "set(any)",
  tomap: "map(any)",
  // Values carry no marks here, so these return their argument. The caller tracks secrets.
  sensitive: "any",
  nonsensitive: "any",
  ephemeralasnull: "any",
};

export const CONVERSIONS: readonly Definition[] = [
  ...Object.entries(TARGETS).map(([name, type]) =>
    define(`${name}(value: ${type}?): ${type}`, (value: Value) => value),
  ),
  define("tobool(value: any?): bool", (value: Value) => {
    if (value === null || typeof value === "boolean") return value;
    if (value === "true" || value === "1") return true;
    return value === "false" || value === "0" ? false : fail("true or false is needed");
  }),
];
