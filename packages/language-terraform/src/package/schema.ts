// The schema from which a module's SDKs are generated.
import type { Block } from "@purlin/hcl";
import { present } from "@purlin/model";
import { TERRAFORM_MODULE_PLUGIN } from "@purlin/plugin-host";
import type { PackageSpec } from "@purlin/schema";
import { type ModuleMapping, NULL_IF_ABSENT, PROVIDER_ALIASES, textOf } from "@purlin/terraform-config";
import type { Configuration } from "../config/load.js";
import type { Field, FieldType } from "../providers/types.js";
import { capitalized, inputFields, outputFields } from "./interface.js";
import { argumentsOf, encodeParameter, type ModuleRequest } from "./parameters.js";

type ObjectSpec = NonNullable<NonNullable<PackageSpec["provider"]>["stateInputs"]>;
type PropertySpec = NonNullable<ObjectSpec["properties"]>[string];
type TypeSpec = NonNullable<PropertySpec["items"]>;

const ANY: TypeSpec = { $ref: "pulumi.json#/Any" };
const COMMON_INPUTS: Readonly<Record<string, PropertySpec>> = {
  [PROVIDER_ALIASES]: {
    type: "object",
    additionalProperties: ANY,
    description: 'Providers by their names in the module, such as "aws.west".',
  },
  [NULL_IF_ABSENT]: {
    type: "array",
    items: { type: "string" },
    description: "The inputs that are null, and not their default, if they have no value.",
  },
};

export function componentToken(name: string): string {
  return `${name}:index:Module`;
}

export function packageSchema(request: ModuleRequest, version: string, configuration: Configuration): PackageSpec {
  const { definition } = configuration.root;
  const types: Record<string, ObjectSpec> = {};
  const titles = new Set(["module", "moduleargs", "provider", "providerargs"]);

  function specOf(type: FieldType, title: string): TypeSpec {
    if ("element" in type)
      return type.kind === "map"
        ? { type: "object", additionalProperties: specOf(type.element, title) }
        : { type: "array", items: specOf(type.element, title) };
    if (type.kind === "dynamic" || type.kind === "tuple") return ANY;
    if (type.kind !== "object") return { type: type.kind === "bool" ? "boolean" : type.kind };
    let free = title;
    for (let number = 2; titles.has(free.toLowerCase()); number++) free = `${title}${number}`;
    titles.add(free.toLowerCase());
    const token = `${request.name}:index:${free}`;
    const properties = type.fields.map(
      ({ property, type: part }) => [property, specOf(part, free + capitalized(property))] as const,
    );
    types[token] = { type: "object", properties: Object.fromEntries(properties), required: requiredOf(type.fields) };
    return { $ref: `#/types/${token}` };
  }

  const fields = inputFields(definition);
  const inputs = fields.map(({ name, property, type }): [string, PropertySpec] => {
    const { block, isSecret } = definition.inputs.get(name) ?? {};
    return [property, { ...specOf(type, `Module${capitalized(property)}`), ...described(block, isSecret) }];
  });
  const outputs = outputFields(configuration).map(({ name, property, type }): [string, PropertySpec] => {
    const { block, isSensitive } = definition.outputs.get(name) ?? {};
    return [property, { ...specOf(type, ""), ...described(block, isSensitive) }];
  });
  const component = {
    isComponent: true,
    description: `The Terraform module ${request.source}.`,
    inputProperties: { ...Object.fromEntries(inputs), ...COMMON_INPUTS },
    requiredInputs: requiredOf(fields),
    properties: Object.fromEntries(outputs),
    required: outputs.map(([property]) => property),
  };
  return {
    name: request.name,
    version,
    description: component.description,
    parameterization: { baseProvider: TERRAFORM_MODULE_PLUGIN, parameter: encodeParameter(request) },
    // The core SDKs of these languages take an output that is null for unknown in a preview.
    language: { python: { nullOutputsAreKnown: true }, go: { nullOutputsAreKnown: true } },
    resources: { [componentToken(request.name)]: component },
    types,
  };
}

export function moduleMapping(request: ModuleRequest, version: string, configuration: Configuration): ModuleMapping {
  const { name } = request;
  return {
    package: {
      name,
      version,
      baseProvider: TERRAFORM_MODULE_PLUGIN,
      parameter: encodeParameter(request),
      parameters: argumentsOf(request),
    },
    token: componentToken(name),
    inputs: inputFields(configuration.root.definition),
    outputs: outputFields(configuration),
  };
}

function requiredOf(fields: readonly Field[]): string[] {
  return fields.flatMap(({ required, property }) => (required ? property : []));
}

function described(block: Block | undefined, secret: boolean | undefined): PropertySpec {
  return present({
    description: textOf(block, "description"),
    deprecationMessage: textOf(block, "deprecated"),
    secret,
  });
}
