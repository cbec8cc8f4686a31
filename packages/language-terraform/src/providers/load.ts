// Finds the version of each provider that a configuration uses, and the types of the members that it uses.
import type { Client } from "@purlin/protocol";
import type { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import {
  blocksIn,
  labelOf,
  type Module,
  normalSource,
  providerNamesOf,
  type Reporter,
  sourceOf,
  typeOfSource,
  type UsedProvider,
  usedProviders,
} from "@purlin/terraform-config";
import { parseConstraint } from "@purlin/terraform-registry";
import { type LockedPlugin, TERRAFORM_LOCK_KIND } from "@purlin/workspace";
import type { Description } from "./types.js";

const DESCRIPTION_KEY = "terraform-types-1:";
const NO_PROVIDER_HINT =
  "Check its source and version. A machine with no internet needs a mirror in PURLIN_TERRAFORM_MIRROR.";

export interface ProviderSearch {
  /** The folder of `.terraform.lock.hcl`. */
  readonly directory: string;
  readonly mapper: Client<typeof MapperDefinition>;
  /** The entries of Purlin's lock file. */
  readonly locked: readonly LockedPlugin[];
  readonly signal?: AbortSignal | undefined;
}

/** Returns each provider's description, by source. A package of that name in the project decides the version. */
export async function loadProviders(
  modules: readonly Module[],
  search: ProviderSearch,
  reporter: Reporter,
): Promise<Map<string, Description>> {
  const used = await usedProviders(search.directory, modules, reporter);
  const found = await Promise.all(used.map((provider) => describe(provider, modules, search)));
  const descriptions = new Map<string, Description>();
  for (const [at, { source, range, constraint }] of used.entries()) {
    const description = found[at];
    const { name = "", version = "", parameters: [actual = ""] = [] } = description?.package ?? {};
    const sameName = [...descriptions].find(([, other]) => other.package.name === name)?.[0];
    if (!description) reporter.error(range, `the provider ${source} cannot be loaded`, NO_PROVIDER_HINT);
    else if (sameName) reporter.error(range, `${source} and ${sameName} would both be the package "${name}"`);
    else if (!/^[./]/.test(actual) && normalSource(actual) !== source)
      reporter.error(range, `this needs the provider ${source}, and the project's package "${name}" is ${actual}`);
    else if (constraint && !parseConstraint(constraint).allows(version))
      reporter.error(
        range,
        `this needs ${source} ${constraint}, and the project has ${version}`,
        "Change the version in .terraform.lock.hcl, or in the project's `packages`.",
      );
    else descriptions.set(source, description);
  }
  return descriptions;
}

async function describe(
  { source, locked, constraint }: UsedProvider,
  modules: readonly Module[],
  search: ProviderSearch,
): Promise<Description | undefined> {
  const pinned = search.locked.findLast(
    ({ kind, name, version }) =>
      kind === TERRAFORM_LOCK_KIND && normalSource(name) === source && parseConstraint(constraint).allows(version),
  );
  const provider = typeOfSource(source);
  const value = Buffer.from(JSON.stringify({ source, version: locked ?? pinned?.version ?? constraint }));
  const request = {
    provider,
    ecosystem: DESCRIPTION_KEY + [...new Set(modules.flatMap((module) => membersUsed(source, module)))].sort().join(),
    pulumiProvider: "terraform-provider",
    parameterizationHint: { name: provider, version: "", value },
  };
  const { data } = await search.mapper.getMapping(request, { signal: search.signal });
  return data.length > 0 ? (JSON.parse(Buffer.from(data).toString()) as Description) : undefined;
}

function membersUsed(source: string, module: Module): string[] {
  const blocks = [module, ...blocksIn(module, "check").map(({ body }) => body)].flatMap((owner) =>
    "files" in owner ? ["resource", "data"].flatMap((type) => blocksIn(owner, type)) : owner.items,
  );
  const members = blocks.flatMap((block) =>
    block.kind === "block" && block.labels.length === 2 && sourceOf(module, providerNamesOf(block)[0] ?? "") === source
      ? `${block.type}.${labelOf(block, 0)}`
      : [],
  );
  const calls = module.files.flatMap(({ source: file }) => [...file.text.matchAll(/\bprovider::([\w-]+)::(\w+)/g)]);
  return [
    ...members,
    ...calls.flatMap(([, local = "", name]) => (sourceOf(module, local) === source ? `function.${name}` : [])),
  ];
}
