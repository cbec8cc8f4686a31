// The JSON file that `import --file` reads and `preview --import-file` writes.
import type { ImportSpec } from "@purlin/automation";
import {
  createUrn,
  getOwn,
  isDefaultProviderUrn,
  isJsonObject,
  isList,
  isProviderType,
  type Json,
  type JsonObject,
  parseUrn,
  present,
  PurlinError,
  STACK_TYPE,
  type StepState,
  tryParseProviderReference,
  type Urn,
} from "@purlin/model";

const TEXT_FIELDS = ["type", "name", "id", "parent", "provider", "version", "pluginDownloadUrl", "logicalName"];
const OTHER_FIELDS = ["properties", "component", "remote"];
const NO_ID = "<PLACEHOLDER>";

/** Returns an import file for these resources, with a placeholder for each ID. */
export function draftImportFile(created: readonly StepState[]): object {
  const names = new Map<string, string>();
  const taken = new Set<string>();
  const nameTable = new Map<string, string>();
  function nameOf(urn: string): string {
    let name = names.get(urn) ?? parseUrn(urn).name;
    for (let suffix = 2; !names.has(urn) && taken.has(name); suffix++) name = `${parseUrn(urn).name}${suffix}`;
    names.set(urn, name);
    taken.add(name);
    return name;
  }
  const importable = created.filter(({ type }) => type !== STACK_TYPE && !isProviderType(type));
  const listed = new Set<string>(importable.map(({ urn }) => urn));
  const refer = (urn: string): string => (listed.has(urn) || nameTable.set(nameOf(urn), urn), nameOf(urn));
  const resources = importable.map(({ urn, type, custom, parent, provider }) => {
    const name = nameOf(urn);
    const providerUrn = tryParseProviderReference(provider)?.urn;
    const [, version] = /::default_(\d+_\d+_\d+)$/.exec(providerUrn ?? "") ?? [];
    const details = {
      logicalName: name !== parseUrn(urn).name && parseUrn(urn).name,
      parent: parent && parseUrn(parent).type !== STACK_TYPE && refer(parent),
      provider: providerUrn && !isDefaultProviderUrn(providerUrn) && refer(providerUrn),
      version: version?.replaceAll("_", "."),
    };
    return { type, name, ...(custom ? { id: NO_ID } : { component: true }), ...present(details) };
  });
  return { ...present({ nameTable: Object.fromEntries(nameTable) }), resources };
}

/** Parses an import file. In the result, parents come before their children. */
export function parseImportFile(json: string, path: string, stack: { stack: string; project: string }): ImportSpec[] {
  const invalid = (problem: string): PurlinError =>
    new PurlinError("FILE_INVALID", `${path}: ${problem}`, {
      hint: 'It should look like {"resources": [{"type": "…", "name": "…", "id": "…"}]}.',
    });
  let file: Json;
  try {
    file = JSON.parse(json) as Json;
  } catch (error) {
    throw invalid(`it is not valid JSON: ${(error as Error).message}`);
  }
  if (!isJsonObject(file) || !isList(file.resources) || !file.resources.every(isJsonObject))
    throw invalid("it has no list of `resources`");
  const nameTable = isJsonObject(file.nameTable) ? file.nameTable : {};
  const byName = new Map(file.resources.map((entry) => [entry.name, entry]));
  const specs: ImportSpec[] = [];
  const urns = new Map<JsonObject, Urn | undefined>();

  function resolve(name: string | undefined, field: string): Urn | undefined {
    if (!name) return undefined;
    const known = getOwn(nameTable, name);
    const entry = field === "parent" ? byName.get(name) : undefined;
    if (typeof known === "string") return known as Urn;
    if (entry) return add(entry);
    throw invalid(`the ${field} "${name}" is not in \`nameTable\``);
  }

  function add(entry: JsonObject): Urn {
    const known = urns.get(entry);
    if (known) return known;
    const { type = "", name = "", logicalName, ...rest } = entry as Partial<ImportSpec & { logicalName: string }>;
    const unknown = Object.keys(entry).find((key) =>
      TEXT_FIELDS.includes(key) ? typeof entry[key] !== "string" : !OTHER_FIELDS.includes(key),
    );
    if (unknown) throw invalid(`the field "${unknown}" of "${name}" is unknown, or is not a string`);
    if (!type || !name || !(rest.id || rest.component) || rest.id === NO_ID)
      throw invalid(`"${name}" needs a type, a name and an ID`);
    if (urns.has(entry)) throw invalid(`"${name}" is its own ancestor`);
    urns.set(entry, undefined);
    const parent = resolve(rest.parent, "parent");
    const spec = { ...rest, type, name: logicalName || name, parent, provider: resolve(rest.provider, "provider") };
    const urn = createUrn({ ...stack, ...spec });
    urns.set(entry, urn);
    specs.push(spec);
    return urn;
  }
  for (const entry of file.resources) add(entry);
  return specs;
}
