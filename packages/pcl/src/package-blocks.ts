// Reads and prints the `package` block, which names the plugin that serves a package.
import { attributesOf, type Block, blocksOf, build, printBody } from "@purlin/hcl";
import { present } from "@purlin/model";
import type { Reporter } from "./bind/reporter.js";
import type { PackageDescriptor } from "./model/program.js";

const PLUGIN_FIELDS = ["baseProviderName", "baseProviderVersion", "baseProviderDownloadUrl"];

/** Returns the package name that tokens begin with, and the descriptor of its plugin. */
export function readPackageBlock(block: Block, reporter: Reporter): [string, PackageDescriptor] | undefined {
  function strings(from: Block, names: readonly string[], blocks: readonly string[]): (string | undefined)[] {
    reporter.checkItems(from, names, blocks);
    return names.map((name) => {
      const value = attributesOf(from.body).find((each) => each.name === name)?.value;
      if (value?.kind === "string") return value.value;
      if (value) reporter.error(value.range, `"${name}" has to be a string in quotes`);
      return undefined;
    });
  }
  const label = block.labels[0]?.value;
  const [name = label, version, downloadUrl] = strings(block, PLUGIN_FIELDS, ["parameterization"]);
  const [inner] = blocksOf(block.body, "parameterization");
  const [own, ownVersion = "", value = ""] = inner ? strings(inner, ["name", "version", "value"], []) : [];
  if (!name || (inner && !own)) {
    reporter.error(block.typeRange, "this package has no name", 'Write it like: package "aws" { … }');
    return undefined;
  }
  const parameterization = own ? { name: own, version: ownVersion, value } : undefined;
  return [own ?? label ?? name, { name, ...present({ version, downloadUrl, parameterization }) }];
}

export function printPackageBlock({ name, version, downloadUrl, parameterization }: PackageDescriptor): string {
  const attributes = (fields: Readonly<Record<string, string | undefined>>): ReturnType<typeof build.attribute>[] =>
    Object.entries(fields).flatMap(([key, value]) => (value ? [build.attribute(key, build.literal(value))] : []));
  const items = [
    ...attributes({ baseProviderName: name, baseProviderVersion: version, baseProviderDownloadUrl: downloadUrl }),
    ...(parameterization ? [build.block("parameterization", [], attributes(parameterization))] : []),
  ];
  return printBody({ items: [build.block("package", [parameterization?.name ?? name], items)] });
}
