// `moved` blocks.
import type { Block, Range } from "@purlin/hcl";
import { type Address, addressOf } from "./addresses.js";
import { attributeOf } from "./files.js";
import type { Reporter } from "./reporter.js";

/** Both addresses are relative to the module that has the block. */
export interface Move<Where = Address> {
  readonly from: Where;
  readonly to: Where;
  readonly range: Range;
}

/** Reads a `moved` block. Returns undefined, and reports why, if it is not valid. */
export function moveOf(block: Block, reporter?: Reporter): Move | undefined {
  const [from, to] = ["from", "to"].map((name) => {
    const written = attributeOf(block, name)?.value;
    const address = written && addressOf(written);
    if (!address)
      reporter?.error(written?.range ?? block.typeRange, `"${name}" has to be the address of a resource or a module`);
    return address;
  });
  if (!from || !to) return undefined;
  if (!from.resource === !to.resource) return { from, to, range: block.typeRange };
  reporter?.error(block.typeRange, '"from" and "to" have to be both resources or both modules');
  return undefined;
}
