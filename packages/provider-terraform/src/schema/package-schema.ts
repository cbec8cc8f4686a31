// The schema from which SDKs are generated.
import { present } from "@purlin/model";
import { OUR_TERRAFORM_PLUGIN } from "@purlin/plugin-host";
import type { PackageSpec } from "@purlin/schema";
import { singleItemOf } from "@purlin/terraform-config/nested-blocks";
import type { PackageIdentity } from "../parameters.js";
import { argumentsOf, type Catalog, type Member, resultOf, tokenOf } from "./catalog.js";
import { Names, pascalCase } from "./names.js";
import { type Field, isSettable, type ObjectType, type Type } from "./types.js";

type ResourceSpec = NonNullable<PackageSpec["provider"]>;
type ObjectSpec = NonNullable<ResourceSpec["stateInputs"]>;
type PropertySpec = NonNullable<ObjectSpec["properties"]>[string];
type TypeSpec = NonNullable<PropertySpec["items"]>;

const DEPRECATED = "The Terraform provider has deprecated it.";
const ANY: TypeSpec = { $ref: "pulumi.json#/Any" };
/** A longer type name is shortened in the middle, since it becomes part of other names and of file names. */
const MAX_TITLE_LENGTH = 100;

export function packageSchema(catalog: Catalog, identity: PackageIdentity): PackageSpec {
  const { resources, dataSources, functions, config } = catalog;
  const members = [...resources.values(), ...dataSources.values(), ...functions.values()];
  const titles = members.flatMap(({ title }) => [title, `${title}Args`, `${title}State`, `${title}Result`]);
  const table: TypeTable = { packageName: identity.name, names: new Names(["Provider", ...titles]), types: {} };

  const variables = new MemberTypes(table, "Provider").properties(config.fields.filter(isSettable));
  const resourceSpecs = [...resources.values()].map((member) => [member.token, resourceSpec(table, member)] as const);
  const dataSpecs = [...dataSources.values()].map((member) => {
    const types = new MemberTypes(table, member.title);
    const spec = { ...described(member), inputs: types.inputs(member.type), outputs: types.outputs(member.type) };
    return [member.token, spec] as const;
  });
  const functionSpecs = [...functions.values()].map((member) => {
    const types = new MemberTypes(table, member.title);
    const signature = { inputs: types.inputs(argumentsOf(member)), outputs: types.outputs(resultOf(member)) };
    return [member.token, { ...described(member), ...signature }] as const;
  });
  return {
    name: identity.name,
    version: identity.version,
    description: `The Terraform provider ${identity.parameters[0]}.`,
    meta: { moduleFormat: "(.*)(?:/[^/]*)" },
    parameterization: { baseProvider: OUR_TERRAFORM_PLUGIN, parameter: identity.parameter },
    // The core SDKs of these languages take an output that is null for unknown in a preview.
    language: { python: { nullOutputsAreKnown: true }, go: { nullOutputsAreKnown: true } },
    // No setting is required, because a provider may mark one as required only while its environment variable is unset.
    config: { variables },
    provider: { inputProperties: variables, properties: variables },
    resources: Object.fromEntries(resourceSpecs),
    functions: Object.fromEntries([...dataSpecs, ...functionSpecs]),
    types: table.types,
  };
}

function resourceSpec(table: TypeTable, member: Member): ResourceSpec {
  const types = new MemberTypes(table, member.title);
  const type = { ...member.type, fields: member.type.fields.filter(({ property }) => property !== "id") };
  const inputs = types.inputs(type);
  return {
    ...described(member),
    ...types.outputs(type),
    inputProperties: inputs.properties,
    requiredInputs: inputs.required,
    stateInputs: { type: "object", properties: {} },
  };
}

function described({ description, deprecated }: Pick<Field, "description" | "deprecated">): PropertySpec {
  return present({ description, deprecationMessage: deprecated ? DEPRECATED : "" });
}

function isSecret({ sensitive, writeOnly }: Field): boolean {
  return sensitive === true || writeOnly === true;
}

function propertySpec(field: Field, type: TypeSpec): PropertySpec {
  return { ...type, ...described(field), ...(isSecret(field) && { secret: true }) };
}

function keyOf({ $ref, type = "", items, additionalProperties }: TypeSpec): string {
  const inner = items ?? additionalProperties;
  return $ref ?? (inner ? `${type}<${keyOf(inner)}>` : type);
}

interface TypeTable {
  readonly packageName: string;
  readonly names: Names;
  readonly types: Record<string, ObjectSpec>;
}

/** Collects the types of one member, and merges equal ones. A recursive block arrives as a copy for each level. */
class MemberTypes {
  readonly #table: TypeTable;
  readonly #title: string;
  readonly #tokens = new Map<string, string>();
  readonly #specs = new Map<Field, PropertySpec>();

  constructor(table: TypeTable, title: string) {
    this.#table = table;
    this.#title = pascalCase(title);
  }

  inputs({ fields }: ObjectType): ObjectSpec {
    const required = fields.filter((field) => field.required).map(({ property }) => property);
    return { type: "object", properties: this.properties(fields.filter(isSettable)), required };
  }

  outputs({ fields }: ObjectType): ObjectSpec {
    const kept = fields.filter(({ writeOnly }) => !writeOnly);
    const required = kept.filter((field) => field.required || field.computed).map(({ property }) => property);
    return { type: "object", properties: this.properties(kept), required };
  }

  properties(fields: readonly Field[]): Record<string, PropertySpec> {
    return Object.fromEntries(fields.map((field) => [field.property, this.#property(field)]));
  }

  #property(field: Field): PropertySpec {
    const spec = this.#specs.get(field) ?? propertySpec(field, this.#typeOf(field, this.#title, false));
    this.#specs.set(field, spec);
    return spec;
  }

  #typeOf(field: Field, title: string, isOutput: boolean): TypeSpec {
    return this.#type(
      singleItemOf(field) ?? field.type,
      title + pascalCase(field.name),
      isOutput || !isSettable(field),
    );
  }

  #type(type: Type, title: string, isOutput: boolean): TypeSpec {
    switch (type.kind) {
      case "string":
      case "number":
        return { type: type.kind };
      case "bool":
        return { type: "boolean" };
      case "dynamic":
        return ANY;
      case "tuple":
        return { type: "array", items: ANY };
      case "list":
      case "set":
        return { type: "array", items: this.#type(type.element, title, isOutput) };
      case "map":
        return { type: "object", additionalProperties: this.#type(type.element, title, isOutput) };
      case "object":
        return { $ref: `#/types/${this.#object(type, title, isOutput)}` };
    }
  }

  #object({ fields, hasSchema }: ObjectType, title: string, isOutput: boolean): string {
    const isAlwaysThere = (field: Field): boolean =>
      isOutput ? !hasSchema || field.computed === true : field.required === true && !field.writeOnly;
    const typed = fields.map((field) => [field, this.#typeOf(field, title, isOutput)] as const);
    // Most objects are copies, so the spec is built only for a new one. The key has all that goes into it.
    let key = "";
    for (const [field, type] of typed) {
      const { property, description = "", deprecated } = field;
      const flags = Number(deprecated === true) + 2 * Number(isSecret(field)) + 4 * Number(isAlwaysThere(field));
      key += `${property} ${keyOf(type)} ${flags} ${description.length} ${description}`;
    }
    const known = this.#tokens.get(key);
    if (known) return known;
    const half = MAX_TITLE_LENGTH / 2;
    const short = title.length > MAX_TITLE_LENGTH ? title.slice(0, half) + title.slice(-half) : title;
    const token = tokenOf(this.#table.packageName, this.#table.names.claim(short, `${short}Block`));
    this.#tokens.set(key, token);
    this.#table.types[token] = {
      type: "object",
      properties: Object.fromEntries(typed.map(([field, type]) => [field.property, propertySpec(field, type)])),
      required: fields.filter(isAlwaysThere).map(({ property }) => property),
    };
    return token;
  }
}
