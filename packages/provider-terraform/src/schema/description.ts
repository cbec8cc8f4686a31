// The exact types of the members that one configuration uses, for language-terraform. Starting a large provider takes
// seconds, so each answer is cached until the executable changes.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import { writeAtomically } from "@purlin/workspace";
import { type FoundProvider, identityOf } from "../parameters.js";
import { argumentsOf, type Catalog, resultOf } from "./catalog.js";

/** The mapping's key is this, followed by names such as `resource.aws_vpc,data.aws_region,function.arn_parse`. */
export const DESCRIPTION_KEY = "terraform-types-1:";

export async function describeMembers(
  found: FoundProvider,
  key: string,
  cache: string,
  openCatalog: () => Promise<Catalog>,
): Promise<string> {
  // A provider that is named by its path has no checksum, and a development build runs in place of the release.
  const checksum = found.isDevelopmentBuild ? undefined : found.checksums[THIS_PLATFORM];
  const file = checksum && join(cache, ".types", createHash("sha256").update(`${checksum} ${key}`).digest("hex"));
  const cached = file && (await readFile(file, "utf8").then(parseCached, () => undefined));
  const members = cached || membersOf(await openCatalog(), new Set(key.slice(DESCRIPTION_KEY.length).split(",")));
  const encode = (value: object): string =>
    JSON.stringify(value, (name, part: unknown) => (name === "description" || part === false ? undefined : part));
  if (file && !cached) await writeAtomically(file, encode(members)).catch(() => undefined);
  return encode({ ...members, package: identityOf(found) });
}

function parseCached(text: string): object | undefined {
  try {
    return JSON.parse(text) as object;
  } catch {
    return undefined;
  }
}

function membersOf({ config, resources, dataSources, functions }: Catalog, wanted: ReadonlySet<string>): object {
  const all = [
    ...[...resources.values()].map((member) => [`resource.${member.name}`, member] as const),
    ...[...dataSources.values()].map((member) => [`data.${member.name}`, member] as const),
  ];
  const calls = [...functions.values()].filter(({ name }) => wanted.has(`function.${name}`));
  const members = all.filter(([key]) => wanted.has(key)).map(([key, { token, type }]) => ({ key, token, type }));
  return {
    config,
    members,
    functions: calls.map((each) => ({
      name: each.name,
      token: each.token,
      parameters: argumentsOf(each),
      isVariadic: each.variadic !== undefined,
      result: resultOf(each),
    })),
    // For the hint of an error.
    otherKeys: members.length + calls.length < wanted.size ? all.map(([key]) => key) : [],
  };
}
