// Finds the packages that a program refers to, from its syntax alone.
import type { Expression as Syntax, Range } from "@purlin/hcl";
import { present } from "@purlin/model";
import { readPackageBlock } from "../package-blocks.js";
import { attributeOf, attributesIn, optionsBlockOf, visit } from "./declarations.js";
import type { Folder } from "./folders.js";
import { packageNameOf, type PackageReference } from "./packages.js";
import type { Reporter } from "./reporter.js";

/**
 * Returns the packages by name. A `package` block decides the version. Without one, a version is pinned only if every
 * use of the package names it, and otherwise the newest is used.
 */
export function referencedPackages(folders: readonly Folder[], reporter: Reporter): Map<string, PackageReference> {
  const declared = new Map<string, PackageReference>();
  const used = new Map<string, PackageReference>();
  function use(token: string, range: Range, written?: Syntax): void {
    const name = packageNameOf(token);
    const earlier = used.get(name);
    const own = written?.kind === "string" ? written.value : undefined;
    const version = !earlier || earlier.descriptor.version === own ? own : undefined;
    if (name !== "pulumi")
      used.set(name, { descriptor: { name, ...present({ version }) }, range: earlier?.range ?? range });
  }
  for (const { item, range } of folders.flatMap(({ declarations }) => declarations)) {
    if (item.kind === "block" && item.type === "package") {
      const [name, descriptor] = readPackageBlock(item, reporter) ?? [];
      if (name && descriptor) declared.set(name, { descriptor, range });
    } else if (item.kind === "block" && (item.type === "resource" || item.type === "read") && item.labels[1])
      use(item.labels[1].value, item.labels[1].range, attributeOf(optionsBlockOf(item), "version")?.value);
    for (const { attribute } of attributesIn(item))
      visit(attribute.value, (node) => {
        const token =
          node.kind === "call" && ["invoke", "resourceExists"].includes(node.name) ? node.args[0] : undefined;
        if (token?.kind === "string") use(token.value, token.range);
      });
  }
  return new Map([...used, ...declared]);
}
