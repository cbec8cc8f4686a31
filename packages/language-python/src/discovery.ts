import { pluginFrom, readJsonFile } from "@purlin/language-kit";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";
import type { Distribution } from "./environment.js";

const NOT_PROVIDERS = ["pulumi-policy", "pulumi-esc-sdk"];
const PEP_440 = /^(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:(a|b|rc)(\d+))?(?:\.(post\d+))?(?:\.(dev\d+))?$/;
const PHASES: Readonly<Record<string, string>> = { a: "alpha", b: "beta", rc: "rc" };

/** Older SDKs of providers have no file that names their plugin, and go by their own name and version. */
export async function findPackages(distributions: readonly Distribution[]): Promise<Partial<PackageDependency>[]> {
  const found = distributions.map(async ({ name, version, pluginFile }) => {
    const implied = { name: name.replace(/^pulumi-/, ""), version: toSemver(version) ?? "" };
    if (pluginFile) return pluginFrom((await readJsonFile(pluginFile)) ?? {}, implied, pluginFile);
    const isProvider = name.startsWith("pulumi-") && !NOT_PROVIDERS.includes(name) && implied.version !== "";
    return pluginFrom({ resource: isProvider }, implied, name);
  });
  return (await Promise.all(found)).flat();
}

export function toSemver(version: string): string | undefined {
  const [, major, minor = "0", patch = "0", phase, number, post = "", dev = ""] = PEP_440.exec(version) ?? [];
  if (major === undefined) return undefined;
  return `${major}.${minor}.${patch}${phase ? `-${PHASES[phase]}.${number}` : ""}${post || dev ? `+${post}${dev}` : ""}`;
}

/** Guesses the direct dependencies: the SDK, and the distributions that no other one requires. */
export function directDependencies(distributions: readonly Distribution[]): Distribution[] {
  const needed = new Set(distributions.flatMap(({ requires }) => requires));
  return distributions.filter(({ name }) => name === "pulumi" || !needed.has(name));
}
