// The JSON Schema of a package schema. Rules that involve several parts, such as references, are checked by the binder.

const text = { type: "string" };
const flag = { type: "boolean" };
const scalar = { type: ["string", "number", "boolean"] };
const options = { type: "object" };
const packageName = { type: "string", pattern: "^[a-zA-Z][-a-zA-Z0-9_]*$" };
const version = { type: "string", pattern: "^v?\\d+\\.\\d+\\.\\d+(-[0-9A-Za-z.-]+)?(\\+[0-9A-Za-z.-]+)?$" };
const ref = (name: string): object => ({ $ref: `#/definitions/${name}` });
const listOf = (items: object): object => ({ type: "array", items });
const mapOf = (additionalProperties: object): object => ({ type: "object", additionalProperties });
const object = (properties: object, ...required: string[]): object => ({ type: "object", properties, required });

const described = { description: text, deprecationMessage: text, language: options, isOverlay: flag };
const type = {
  type: text,
  $ref: text,
  plain: flag,
  items: ref("type"),
  additionalProperties: ref("type"),
  oneOf: listOf(ref("type")),
  discriminator: object({ propertyName: text, mapping: mapOf(text) }, "propertyName"),
};
const withProperties = { ...described, type: text, properties: mapOf(ref("property")), required: listOf(text) };
const parameterization = object(
  { baseProvider: object({ name: packageName, version }, "name", "version"), parameter: text },
  "baseProvider",
);
const result = object({ ...type, ...withProperties });

export const SHAPE: object = {
  ...object(
    {
      name: packageName,
      version,
      namespace: { type: "string", pattern: "^[a-z][a-z0-9]*(-[a-z0-9]+)*$" },
      displayName: text,
      description: text,
      homepage: text,
      license: text,
      repository: text,
      pluginDownloadURL: text,
      keywords: listOf(text),
      allowedPackageNames: listOf(text),
      language: mapOf(options),
      meta: object({ moduleFormat: text, supportPack: flag }),
      parameterization,
      extensionParameterization: parameterization,
      config: object({ variables: mapOf(ref("property")), defaults: listOf(text) }),
      provider: ref("resource"),
      resources: mapOf(ref("resource")),
      types: mapOf(
        object({ ...withProperties, enum: listOf(object({ ...described, name: text, value: scalar }, "value")) }),
      ),
      functions: mapOf(
        object({
          ...described,
          inputs: object(withProperties),
          multiArgumentInputs: listOf(text),
          plain: flag,
          outputs: result,
          returnType: result,
        }),
      ),
    },
    "name",
  ),
  definitions: {
    type: object(type),
    property: object({
      ...type,
      ...described,
      const: scalar,
      default: scalar,
      defaultInfo: object({ environment: listOf(text) }),
      secret: flag,
      replaceOnChanges: flag,
      willReplaceOnChanges: flag,
    }),
    resource: object({
      ...withProperties,
      inputProperties: mapOf(ref("property")),
      requiredInputs: listOf(text),
      stateInputs: object(withProperties),
      aliases: listOf({ type: ["string", "object"], properties: { type: text } }),
      isComponent: flag,
      methods: mapOf(text),
    }),
  },
};
