// What an unquoted scalar means to Pulumi. Its YAML library reads the numbers and timestamps of YAML 1.1, and the
// booleans of YAML 1.2.
import { exactNumber } from "@purlin/model";
import { parseTimestamp, type Timestamp } from "./timestamp.js";

export type Resolved =
  | { readonly tag: "null"; readonly value: null }
  | { readonly tag: "bool"; readonly value: boolean }
  | { readonly tag: "int" | "float"; readonly value: number | bigint }
  | { readonly tag: "timestamp"; readonly value: Timestamp }
  | { readonly tag: "str"; readonly value: string };

const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
/** After a leading point, an underscore counts only between digits. */
const FRACTION = /^\.\d(_?\d)*(e[-+]?\d(_?\d)*)?$/i;

/** `.inf` and `.nan` stay text: JSON has no form for them, and Pulumi refuses config that has one. */
export function resolveScalar(text: string): Resolved {
  if (/^(~|null|Null|NULL|)$/.test(text)) return { tag: "null", value: null };
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(text)) return { tag: "bool", value: /^t/i.test(text) };
  if (!/^[-+\d]/.test(text) && !FRACTION.test(text)) return { tag: "str", value: text };
  const timestamp = parseTimestamp(text);
  if (timestamp) return { tag: "timestamp", value: timestamp };
  const digits = text.replaceAll("_", "");
  const integer = parseInteger(digits);
  if (integer !== undefined) return { tag: "int", value: exactNumber(integer) };
  const isFloat = FLOAT.test(digits) && Number.isFinite(Number(digits));
  return isFloat ? { tag: "float", value: exactNumber(Number(digits)) } : { tag: "str", value: text };
}

/** Reads a scalar that has a tag such as `!!int`. Returns undefined if it is not of that type. */
export function resolveTagged(text: string, tag: string): Resolved | undefined {
  if (tag === "binary") return { tag: "str", value: Buffer.from(text, "base64").toString() };
  if (!["null", "bool", "int", "float", "timestamp"].includes(tag)) return { tag: "str", value: text };
  const resolved = resolveScalar(text);
  if (tag === "float" && resolved.tag === "int") return { tag, value: exactNumber(Number(resolved.value)) };
  return resolved.tag === tag ? resolved : undefined;
}

/** Whether an integer is one of Go's. Only one that is written without a sign may use all 64 bits. */
export function fitsIn64Bits(value: bigint, isSigned: boolean): boolean {
  return value === (isSigned ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value));
}

function parseInteger(text: string): bigint | undefined {
  // The sign of a binary or an octal number may also follow its prefix.
  const [, sign, digits] = INTEGER.exec(text.replace(/^(0[bo])([-+])/, "$2$1")) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  const value = sign === "-" ? -size : size;
  return fitsIn64Bits(value, sign !== "") ? value : undefined;
}
