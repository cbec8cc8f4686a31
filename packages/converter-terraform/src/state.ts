// Converts a state file to a list of imports, under the names that a converted program gives its resources.
import { resolve } from "node:path";
import { evaluate, type Expression, NOWHERE, parseExpression, parseJson, type Range, SourceFile } from "@purlin/hcl";
import { asSecret, getOwn, isJsonObject, type Json, type JsonObject, present, type PropertyMap } from "@purlin/model";
import { toWireProperties } from "@purlin/protocol";
import type { ResourceImport } from "@purlin/protocol/pulumi/converter";
import {
  addressOf,
  BUILT_IN_SOURCE,
  type Mapper,
  type Mapping,
  namePartsOf,
  NO_PROVIDER_HINT,
  normalSource,
  readSource,
} from "@purlin/terraform-config";
import { DATA_TOKEN, TAINTED_KEY } from "@purlin/terraform-functions";
import { joined } from "./expressions/code.js";
import type { Reporter } from "./reporter.js";

const MAX_STATE_BYTES = 256 * 2 ** 20;
const PULL_HINT = "`tofu state pull > FILE` writes the state of any backend in the right form.";

interface Instance {
  readonly index_key?: string | number;
  readonly status?: string;
  readonly deposed?: string;
  readonly schema_version?: number;
  readonly attributes?: JsonObject;
  readonly sensitive_attributes?: readonly Json[];
  readonly private?: string;
  readonly identity?: JsonObject;
  readonly identity_schema_version?: number;
  readonly provider?: string;
}

interface StoredResource {
  readonly module?: string;
  readonly mode: string;
  readonly type: string;
  readonly name: string;
  readonly provider?: string;
  readonly instances: readonly Instance[];
}

/** Returns an import for each managed object. No message quotes the file, since state holds secrets. */
export async function convertState(
  args: readonly string[],
  directory: string,
  mapper: Mapper,
  reporter: Reporter,
): Promise<Partial<ResourceImport>[]> {
  const [name, extra] = args;
  if (name === undefined || extra !== undefined)
    return (
      reporter.error(
        NOWHERE,
        "one state file is needed",
        "Write it like: purlin import --from terraform terraform.tfstate",
      ) ?? []
    );
  const file = await readSource(resolve(directory, name), name, reporter, MAX_STATE_BYTES);
  if (!file && !reporter.hasErrors) reporter.error(NOWHERE, `${name} does not exist`, PULL_HINT);
  const { resources = [], tree } = (file && parseState(file, reporter)) ?? {};
  const mappings = new Map<string, Mapping | undefined>();
  const addresses = new Map<string, string>();
  const imports: Partial<ResourceImport>[] = [];
  for (const [at, resource] of resources.entries())
    for (const [place, instance] of resource.mode === "managed" ? resource.instances.entries() : []) {
      const { index_key: key, deposed } = instance;
      const address =
        [resource.module ?? [], resource.type, resource.name].flat().join(".") +
        (key === undefined ? "" : `[${JSON.stringify(key)}]`) +
        (deposed ? ` (deposed ${deposed})` : "");
      // A deposed object still exists. Under a name that the program does not declare, the stack can delete it later.
      const logicalName = nameOf(resource, key) + (deposed ? `-deposed-${deposed}` : "");
      const source = normalSource(
        /provider\["([^"]+)"\]|provider\.([\w-]+)/
          .exec(resource.provider ?? instance.provider ?? "")
          ?.slice(1)
          .find(Boolean) ?? "",
      );
      if (source !== BUILT_IN_SOURCE && !mappings.has(source)) mappings.set(source, await mapper(source));
      const textOf = (field: string): string => textAt(tree, ["resources", at, "instances", place, field]);
      const made =
        source === BUILT_IN_SOURCE
          ? terraformData(instance)
          : importOf(resource.type, instance, textOf, mappings.get(source));
      const conflicting = addresses.get(`${made?.type} ${logicalName}`);
      addresses.set(`${made?.type} ${logicalName}`, address);
      if (source !== BUILT_IN_SOURCE && !mappings.get(source))
        reporter.error(NOWHERE, `the provider ${source} cannot be loaded`, NO_PROVIDER_HINT);
      else if (!made) reporter.error(NOWHERE, `the provider ${source} has no resource "${resource.type}"`);
      else if (!instance.attributes)
        reporter.error(
          NOWHERE,
          `${address} is stored in the format of Terraform 0.11`,
          "Apply with a newer Terraform first.",
        );
      else if (conflicting)
        reporter.error(
          NOWHERE,
          `${conflicting} and ${address} would both be called ${logicalName}`,
          "Rename one of them with Terraform first.",
        );
      else imports.push({ ...made, name: address, logicalName, id: idOf(instance) ?? address });
    }
  return imports;
}

function parseState(
  file: SourceFile,
  reporter: Reporter,
): { resources: readonly StoredResource[]; tree: Expression } | undefined {
  const invalid = (problem: string): undefined => reporter.error(NOWHERE, `${file.name} ${problem}`, PULL_HINT);
  const { expression: tree, diagnostics } = parseJson(file);
  const lineOf = ({ start }: Range): number => file.position(start).line;
  if (diagnostics[0]) return invalid(`is not valid JSON, at line ${lineOf(diagnostics[0].range)}`);
  const state: unknown = JSON.parse(file.text);
  if (isJsonObject(state) && state.encrypted_data !== undefined) return invalid("is encrypted");
  if (!isJsonObject(state) || state.version !== 4 || !Array.isArray(state.resources))
    return invalid("is not a Terraform state of version 4");
  const isWellFormed = (resource: unknown): boolean =>
    isJsonObject(resource) &&
    [resource.mode, resource.type, resource.name].every((field) => typeof field === "string") &&
    Array.isArray(resource.instances) &&
    resource.instances.every(isJsonObject);
  return state.resources.every(isWellFormed)
    ? { resources: state.resources as StoredResource[], tree }
    : invalid("has a damaged resource");
}

/** Returns the JSON at a path as its source text, so that no number is rounded. */
function textAt(tree: Expression | undefined, path: readonly (string | number)[]): string {
  const found = path.reduce((node, step) => {
    if (node?.kind === "tuple") return node.items[Number(step)]?.value;
    return node?.kind === "object"
      ? node.items.findLast(({ key }) => key.kind === "string" && key.value === step)?.value
      : undefined;
  }, tree);
  return found?.range.file.text.slice(found.range.start, found.range.end) ?? "{}";
}

function nameOf({ module, name }: StoredResource, key: string | number | undefined): string {
  const calls = module ? addressOf(parseExpression(new SourceFile("", module)).expression)?.modules : undefined;
  const prefix = calls ? [evaluate(joined(namePartsOf(calls), "-")) as string] : [];
  return [...prefix, name, key ?? []].flat().join("-");
}

function isSensitive({ sensitive_attributes: paths = [] }: Instance, name: string): boolean {
  return paths.some((path) => Array.isArray(path) && isJsonObject(path[0]) && path[0].value === name);
}

/** Returns the instance's ID unless it is sensitive, since IDs are displayed. */
function idOf(instance: Instance): string | undefined {
  const id = instance.attributes?.id;
  return typeof id === "string" && id !== "" && !isSensitive(instance, "id") ? id : undefined;
}

/**
 * Builds the import of a provider's object. provider-terraform takes the stored instance, upgrades it and refreshes it.
 */
function importOf(
  type: string,
  instance: Instance,
  textOf: (field: string) => string,
  mapping: Mapping | undefined,
): Partial<ResourceImport> | undefined {
  const member = getOwn(mapping?.resources, type);
  if (!mapping || !member) return undefined;
  const { version, baseProvider, parameter } = mapping.package;
  const state: PropertyMap = {
    version: 1,
    schemaVersion: instance.schema_version ?? 0,
    attributes: asSecret(textOf("attributes")),
    ...(instance.identity && {
      identity: asSecret(textOf("identity")),
      identitySchemaVersion: instance.identity_schema_version ?? 0,
    }),
    ...present({
      private: instance.private && asSecret(instance.private),
      sensitiveAttributes: instance.sensitive_attributes,
      tainted: instance.status === "tainted",
    }),
  };
  return {
    type: member.tok,
    version,
    parameterization: {
      pluginName: baseProvider.name,
      pluginVersion: baseProvider.version,
      value: Buffer.from(parameter, "base64"),
    },
    inputs: toWireProperties({ __terraform: state }),
  };
}

/** Builds the import of a `terraform_data`. It has no remote object, so its stored values are recorded as they are. */
function terraformData(instance: Instance): Partial<ResourceImport> {
  function valueOf(name: string, spelled = name): PropertyMap {
    const stored = instance.attributes?.[name];
    const value = isJsonObject(stored) ? (stored.value ?? null) : null;
    return value === null
      ? {}
      : { [spelled]: isSensitive(instance, name === "output" ? "input" : name) ? asSecret(value) : value };
  }
  const inputs = { ...valueOf("input"), ...valueOf("triggers_replace", "triggersReplace") };
  return {
    type: DATA_TOKEN,
    inputs: toWireProperties(inputs),
    outputs: toWireProperties({
      ...inputs,
      ...valueOf("output"),
      ...present({ [TAINTED_KEY]: instance.status === "tainted" }),
    }),
  };
}
