// Converts a state to a list of imports, under the names that a converted program gives its resources.
import { evaluate, NOWHERE, parseExpression, SourceFile } from "@purlin/hcl";
import { asSecret, getOwn, isJsonObject, present, type PropertyMap } from "@purlin/model";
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
} from "@purlin/terraform-config";
import { DATA_TOKEN, TAINTED_KEY } from "@purlin/terraform-functions";
import type { StoredInstance, StoredResource } from "@purlin/terraform-state";
import { joined } from "./expressions/code.js";
import type { Reporter } from "./reporter.js";
import { loadState, type Surroundings } from "./state-source.js";

/** Returns an import for each managed object. No message quotes the state, since it holds secrets. */
export async function convertState(
  args: readonly string[],
  surroundings: Surroundings,
  mapper: Mapper,
  reporter: Reporter,
): Promise<Partial<ResourceImport>[]> {
  const state = await loadState(args, surroundings, reporter);
  if (!state) return [];
  const mappings = new Map<string, Mapping | undefined>();
  const addresses = new Map<string, string>();
  const imports: Partial<ResourceImport>[] = [];
  for (const [at, resource] of state.resources.entries())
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
      const textOf = (field: string): string => state.jsonAt(["resources", at, "instances", place, field]) ?? "{}";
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

function nameOf({ module, name }: StoredResource, key: string | number | undefined): string {
  const calls = module ? addressOf(parseExpression(new SourceFile("", module)).expression)?.modules : undefined;
  const prefix = calls ? [evaluate(joined(namePartsOf(calls), "-")) as string] : [];
  return [...prefix, name, key ?? []].flat().join("-");
}

function isSensitive({ sensitive_attributes: paths = [] }: StoredInstance, name: string): boolean {
  return paths.some((path) => Array.isArray(path) && isJsonObject(path[0]) && path[0].value === name);
}

/** Returns the instance's ID unless it is sensitive, since IDs are displayed. */
function idOf(instance: StoredInstance): string | undefined {
  const id = instance.attributes?.id;
  return typeof id === "string" && id !== "" && !isSensitive(instance, "id") ? id : undefined;
}

/**
 * Builds the import of a provider's object. provider-terraform takes the stored instance, upgrades it and refreshes it.
 */
function importOf(
  type: string,
  instance: StoredInstance,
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
function terraformData(instance: StoredInstance): Partial<ResourceImport> {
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
