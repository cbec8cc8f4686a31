// The escaping block `_`, for arguments whose names Terraform would otherwise take as its own, such as `count`.
import type { Block } from "@purlin/hcl";

/** Puts the items of a block's `_` in its place. The meta-arguments have to be read or removed before this. */
export function unescaped(block: Block): Block {
  const items = block.body.items.flatMap((item) =>
    item.kind === "block" && item.type === "_" ? item.body.items : item,
  );
  return { ...block, body: { ...block.body, items } };
}
