import type { Value } from "@purlin/hcl";
import { commonType, convert } from "../convert.js";
import { ANY, type Type } from "../types.js";
import { elementTypeOf, fail, fingerprint, listOf, setOf, typeOf } from "../values.js";
import { define, type Definition } from "./define.js";

const MAX_PRODUCT_SIZE = 1_000_000;

/**
 * Makes a set operation. The sets are converted to one type, and `keeps` decides on an element by which sets have it.
 */
function combined(keeps: (has: readonly boolean[]) => boolean): (...sets: Value[][]) => Value {
  return (...given) => {
    const element = commonType(given.flat());
    const sets = given.map((set) => set.map((item) => convert(item, element)));
    const fingerprints = sets.map((set) => new Set(set.map(fingerprint)));
    return setOf(
      sets.flat().filter((item) => keeps(fingerprints.map((set) => set.has(fingerprint(item))))),
      element,
    );
  };
}

function product(...given: Value[]): Value {
  if (given.length < 2) fail("two sets or lists are needed");
  const lists = given.map((value) => convert(value, { kind: "list", element: ANY }) as Value[]);
  if (lists.reduce((size, list) => size * list.length, 1) > MAX_PRODUCT_SIZE)
    fail(`a product has at most ${MAX_PRODUCT_SIZE} elements`);
  const rows = lists.reduce<Value[][]>((heads, list) => heads.flatMap((head) => list.map((it) => [...head, it])), [[]]);
  const element: Type = { kind: "tuple", items: lists.map((list) => elementTypeOf(list) ?? ANY) };
  return (given.some((value) => typeOf(value).kind === "set") ? setOf : listOf)(rows, element);
}

export const SETS: readonly Definition[] = [
  define(
    "setintersection(first: set(any), ...others: set(any)): set(any)",
    combined((has) => has.every(Boolean)),
  ),
  define("setproduct(...sets: any): any", product),
  define(
    "setsubtract(first: set(any), second: set(any)): set(any)",
    combined(([, isInSecond]) => !isInSecond),
  ),
  define(
    "setunion(first: set(any), ...others: set(any)): set(any)",
    combined(() => true),
  ),
];
