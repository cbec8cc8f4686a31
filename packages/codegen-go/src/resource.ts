import {
  type Lines,
  isRequiredInput,
  Names,
  optionsOf,
  quote,
  replaceOnChangesPaths,
  title,
} from "@purlin/codegen-core";
import type { Property, Resource } from "@purlin/schema";
import { declareArguments, prepareInputs } from "./arguments.js";
import { comment } from "./comments.js";
import { constantsOf, defaultsOf } from "./defaults.js";
import { accessorNames, declareFields, type Field, fieldsOf, RESERVED_METHODS } from "./fields.js";
import type { GoFile } from "./file.js";
import { writeMethod } from "./method.js";
import { containers, inputInterface, inputMethods, outputType } from "./outputs.js";
import { stateOf } from "./type-mapping.js";
import { braces, lambda, struct } from "./syntax.js";

const BASES = { custom: "CustomResourceState", component: "ResourceState", provider: "ProviderResourceState" } as const;
const INHERITED = ["URN", "ID", ...Object.values(BASES)];

export function constructorSignature(file: GoFile, resource: Resource): string {
  const name = file.layout.nameOf(resource);
  return signature(file, `New${name}`, `args *${name}Args`, name);
}

function signature(file: GoFile, called: string, parameters: string, name: string): string {
  return `func ${called}(ctx *${file.core("Context")}, name string, ${parameters}, opts ...${file.core("ResourceOption")}) (*${name}, error)`;
}

export function outputFields(file: GoFile, resource: Resource): Field[] {
  return fieldsOf(file, resource.outputs, file.layout.nameOf(resource), INHERITED);
}

export function methodNames(file: GoFile, resource: Resource): string[] {
  const name = file.layout.nameOf(resource);
  const converters = [`To${name}Output`, `To${name}OutputWithContext`];
  const fields = outputFields(file, resource).map((field) => field.name);
  const scope = new Names([...INHERITED, ...RESERVED_METHODS, "ElementType", ...converters, ...fields]);
  return resource.methods.map((method) => scope.claim([title(method.name), `${title(method.name)}Method`]));
}

export function writeResource(file: GoFile, resource: Resource): void {
  const name = file.layout.nameOf(resource);
  const outputs = outputFields(file, resource);
  const inputs = fieldsOf(file, resource.inputs, name);
  const declared = declareFields(outputs, (field) => file.output(field));
  file.add(
    [comment(resource), struct(name, file.core(BASES[resource.kind]), declared.length > 0 && "", declared)],
    constructor(file, resource, inputs),
  );
  if (resource.kind === "custom") file.add(...lookup(file, resource));
  file.add(...declareArguments(file, `${name}Args`, inputs));

  const methods = methodNames(file, resource);
  for (const [at, method] of resource.methods.entries()) writeMethod(file, `func (r *${name}) ${methods[at]}`, method);

  if (file.isGeneric) file.add(...outputType(file, name, `*${name}`));
  else
    file.add(
      inputInterface(file, name, `&${name}{}`),
      ...inputMethods(file, `*${name}`, name, `*${name}`),
      ...outputType(file, name, `*${name}`),
      ...containers(file, resource, `*${name}`),
    );
  file.add(...outputAccessors(file, name, outputs));
  const create = lambda("", file.core("Resource"), `&${name}{}`);
  file.register(`${file.support("Register")}(${quote(resource.token)}, ${create})`);
}

function registration(file: GoFile, resource: Resource, method: string, given: string, own: readonly string[]): Lines {
  const fail = braces("if err != nil", "return nil, err");
  return [
    `ref, err := ${file.support("PackageRef")}(ctx)`,
    fail,
    `opts = ${file.support("ResourceOptions")}(${["opts", ...own].join(", ")})`,
    `var resource ${file.layout.nameOf(resource)}`,
    `err = ctx.${method}(${quote(resource.token)}, name, ${given}, &resource, ref, opts...)`,
    fail,
    optionsOf(resource.package, "go").flag("nullOutputsAreKnown") &&
      `${file.support("KnowNullOutputs")}(ctx, &resource.ResourceState, &resource)`,
    "return &resource, nil",
  ];
}

function listOption(file: GoFile, option: string, items: readonly string[]): string[] {
  return items.length > 0 ? [`${file.core(option)}([]string{${items.map(quote).join(", ")}})`] : [];
}

function secretOutputs(file: GoFile, outputs: readonly Property[]): string[] {
  const names = outputs.filter(({ secret }) => secret).map(({ name }) => name);
  return listOption(file, "AdditionalSecretOutputs", names);
}

function constructor(file: GoFile, resource: Resource, inputs: readonly Field[]): Lines {
  const aliases = resource.aliases.map((token) => `{Type: ${file.core("String")}(${quote(token)})}`);
  const own = [
    ...(aliases.length > 0 ? [`${file.core("Aliases")}([]${file.core("Alias")}{${aliases.join(", ")}})`] : []),
    ...secretOutputs(file, resource.outputs),
    ...listOption(file, "ReplaceOnChanges", replaceOnChangesPaths(resource)),
  ];
  const required = inputs.filter(({ property, type }) => isRequiredInput(property) && !type.plain);
  const [marking, sent] = prepareInputs(file, inputs);
  const method = resource.kind === "component" ? "RegisterPackageRemoteComponentResource" : "RegisterPackageResource";
  return [
    comment({
      description: `New${file.layout.nameOf(resource)} registers a new resource.`,
      deprecation: resource.deprecation,
    }),
    braces(
      constructorSignature(file, resource),
      `filled := ${file.support("Copy")}(args)`,
      required.map(({ name }) =>
        braces(`if filled.${name} == nil`, `return nil, ${file.support("Missing")}("${name}")`),
      ),
      [defaultsOf(file, inputs, "inputs"), constantsOf(file, inputs), marking],
      registration(file, resource, method, sent, own),
    ),
  ];
}

function lookup(file: GoFile, resource: Resource): Lines[] {
  const name = file.layout.nameOf(resource);
  const fields = fieldsOf(file, stateOf(resource), name);
  const [marking, sent] = prepareInputs(file, fields);
  const exists = file.layout.existsNameOf(resource);
  return [
    [
      `// Get${name} reads an existing resource by its ID, without managing it. The state may be nil.`,
      braces(
        signature(file, `Get${name}`, `id ${file.core("IDInput")}, state *${name}State`, name),
        [`filled := ${file.support("Copy")}(state)`, marking],
        registration(file, resource, "ReadPackageResource", `id, ${sent}`, secretOutputs(file, resource.outputs)),
      ),
    ],
    [
      `// ${exists} tells whether the provider has an object with this ID. Nothing is recorded. The state may be nil.`,
      braces(
        `func ${exists}(ctx *${file.core("Context")}, id ${file.core("StringInput")}, state *${name}State, opts ...${file.core("ResourceOption")}) ${file.core("BoolOutput")}`,
        [`filled := ${file.support("Copy")}(state)`, marking],
        `return ${file.support("Exists")}(ctx, ${quote(resource.token)}, id, ${sent}, opts)`,
      ),
    ],
    ...declareArguments(file, `${name}State`, fields),
  ];
}

function outputAccessors(file: GoFile, owner: string, outputs: readonly Field[]): Lines[] {
  const names = accessorNames(
    outputs.map(({ name }) => name),
    owner,
    false,
  );
  return outputs.map((field, at) => {
    const output = file.output(field);
    const read = lambda(`v *${owner}`, output, `v.${field.name}`);
    const made = file.isGeneric
      ? `${output}{OutputState: ${file.generic("Flatten")}[${file.element(field)}](${file.generic("Apply")}(o, ${read})).OutputState}`
      : `o.ApplyT(${read}).(${output})`;
    return [comment(field.property), braces(`func (o ${owner}Output) ${names[at]}() ${output}`, `return ${made}`)];
  });
}
