import type { Project } from "@purlin/pcl";
import type { Package } from "@purlin/schema";
import { pluginOf } from "../plugin.js";
import { leavesOf } from "../usage.js";

/** The packages whose types the project's resources have, because those resources belong to extensions of them. */
export function borrowedBases({ root, components }: Project): Package[] {
  const bases = [...components, root]
    .flatMap(({ nodes }) => nodes)
    .flatMap((node) => {
      if (node.kind !== "resource") return [];
      const { inputs, outputs, package: own } = node.schema;
      return [...inputs, ...outputs]
        .flatMap(({ type }) => leavesOf(type))
        .flatMap((leaf) => ("definition" in leaf ? leaf.definition.package : []))
        .filter((other) => other !== own && other.name === pluginOf(own).base?.name);
    });
  return [...new Set(bases)];
}
