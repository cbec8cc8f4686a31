import { block, type GeneratedFile, optionsOf, pluginOf, cleanDescription, quote } from "@purlin/codegen-core";
import type { Package } from "@purlin/schema";
import { layoutOf } from "./layout.js";

const PHASES: Readonly<Record<string, string>> = { alpha: "a", a: "a", beta: "b", b: "b", rc: "rc" };

/** Converts a semantic version to PEP 440. The parts that have no equivalent go into the local version, after `+`. */
export function pypiVersion(version: string): string {
  const [, release = "0.0.0", before = "", build = ""] =
    /^(\d+\.\d+\.\d+)(?:-([^+]+))?(?:\+(.+))?$/.exec(version) ?? [];
  const [known = "", word = "", number = "0"] = /^(alpha|beta|rc|a|b|dev|post)\.?(\d+)?(?=\.|$)/.exec(before) ?? [];
  const local = `${before.slice(known.length)}.${build}`
    .split(/[^a-z\d]+/i)
    .filter(Boolean)
    .join(".");
  return release + (known && `${PHASES[word] ?? `.${word}`}${Number(number)}`) + (local && `+${local}`);
}

export function distributionName(bound: Package): string {
  return layoutOf(bound).packageName.replace(/^_+|_+$/g, "") || "package";
}

export function manifestFiles(bound: Package, externals: ReadonlySet<Package>): GeneratedFile[] {
  const options = optionsOf(bound, "python");
  const { packageName } = layoutOf(bound);
  const { description = bound.name, license, keywords = [], homepage, repository } = bound.spec;
  const { manifest, minSdkVersion } = pluginOf(bound);
  const ranges = new Map<string, string>();
  const need = (name: string, range: string): unknown => ranges.set(name.toLowerCase().replace(/[_.-]+/g, "-"), range);
  for (const other of externals)
    need(distributionName(other), other.version ? `>=${pypiVersion(other.version).replace(/\+.*/, "")}` : "");
  for (const [name, range] of Object.entries(options.map("requires"))) need(name, range);
  need("pulumi", `>=${minSdkVersion},<4`);
  need("typing-extensions", ">=4.11");
  const urls = [homepage && `Homepage = ${quote(homepage)}`, repository && `Repository = ${quote(repository)}`].filter(
    Boolean,
  );
  const project = [
    "[project]",
    `name = ${quote(distributionName(bound))}`,
    `version = ${quote(pypiVersion(bound.version ?? ""))}`,
    `description = ${quote(cleanDescription(description, "python").split("\n")[0] ?? "")}`,
    'readme = "README.md"',
    `requires-python = ${quote(options.text("pythonRequires") ?? ">=3.10")}`,
    ...(license ? [`license = { text = ${quote(license)} }`] : []),
    ...(keywords.length > 0 ? [`keywords = [${keywords.map(quote).join(", ")}]`] : []),
    ...block(
      "dependencies = [",
      [...ranges].map(([name, range]) => `${quote(name + range)},`),
      "]",
    ),
    ...(urls.length > 0 ? ["", "[project.urls]", ...urls] : []),
    ...["", "[build-system]", 'requires = ["flit_core>=3.9,<5"]', 'build-backend = "flit_core.buildapi"'],
    "",
    "[tool.flit.module]",
    `name = ${quote(packageName)}`,
  ];
  return [
    ["pyproject.toml", `${project.join("\n")}\n`],
    ["README.md", `${cleanDescription(options.text("readme") ?? description, "python")}\n`],
    [".gitignore", "__pycache__/\ndist/\n"],
    [`${packageName}/py.typed`, ""],
    [`${packageName}/pulumi-plugin.json`, `${JSON.stringify(manifest, null, 2)}\n`],
  ];
}
