import type { ImportSpec } from "@purlin/automation";
import {
  createUrn,
  getOwn,
  isJsonObject,
  isList,
  type Json,
  type JsonObject,
  PurlinError,
  type Urn,
} from "@purlin/model";
import { command, list, text, toggle } from "../command.js";
import { readUserFile } from "../files.js";
import { usageError } from "../values.js";
import { CHANGING, deploy, RUNNING } from "./deploying.js";
import { stackOf } from "./flags.js";

const TEXT_FIELDS = ["type", "name", "id", "parent", "provider", "version", "pluginDownloadUrl", "logicalName"];
const OTHER_FIELDS = ["properties", "component", "remote"];

export const importCommand = command({
  usage: "import [type] [name] [id]",
  summary: "Adopt objects that exist already",
  flags: {
    ...{ ...RUNNING, ...CHANGING, "skip-preview": toggle("Do not preview first") },
    file: text("A JSON file that lists the objects", "f"),
    parent: text("The URN of the parent"),
    provider: text("The URN of the provider"),
    properties: list("An input to keep. Without this, all are kept"),
    protect: { ...toggle("Protect what is imported"), default: true },
  },
  examples: ["import machine:index:File hosts /etc/hosts", "import --file resources.json"],
  async run(session, flags, [type, name, id]) {
    const { file, parent, provider, properties, protect } = flags;
    if (file === undefined ? !id : (type ?? parent ?? provider ?? properties))
      throw usageError("give either a type, a name and an ID, or --file alone");
    const stack = await stackOf(session, flags);
    const specs =
      file === undefined
        ? [
            {
              type: type ?? "",
              name: name ?? "",
              id,
              parent: withoutName(parent),
              provider: withoutName(provider),
              properties: properties?.flatMap((names) => names.split(",")),
            },
          ]
        : parseImportFile(await readUserFile(session, file), file, stack.name);
    const imports = specs.map((spec) => ({ ...spec, protect }));
    await deploy(session, flags, {
      words: ["import", "Importing into"],
      stack,
      operate: (options) => session.automation.importResources(stack, imports, options),
    });
    if (!flags.json && !flags["preview-only"])
      session.terminal.print(
        "Now declare these in the program, or the next `up` will want to delete them. `purlin state get NAME` shows their inputs.",
      );
  },
});

/** Pulumi takes `name=urn`, where the name is for the code that it prints. */
function withoutName(reference: string | undefined): string | undefined {
  return reference?.replace(/^[^=:]*=(?=urn:)/, "");
}

/** Parents come before their children in the result. */
function parseImportFile(json: string, path: string, stack: { stack: string; project: string }): ImportSpec[] {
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
    const stray = Object.keys(entry).find((key) =>
      TEXT_FIELDS.includes(key) ? typeof entry[key] !== "string" : !OTHER_FIELDS.includes(key),
    );
    if (stray) throw invalid(`the field "${stray}" of "${name}" is unknown, or is not a string`);
    if (!type || !name || !(rest.id || rest.component)) throw invalid(`"${name}" needs a type, a name and an ID`);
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
