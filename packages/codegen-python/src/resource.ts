import {
  block,
  inputsOf,
  isStringProperty,
  type Lines,
  isRequiredInput,
  Names,
  optionsOf,
  quote,
  replaceOnChangesPaths,
  title,
} from "@purlin/codegen-core";
import type { PackageFunction, Property, Resource } from "@purlin/schema";
import { givenValues, type ClassSpec, inputClass, keywordParameters, outputClass, parameterOf } from "./classes.js";
import { defineFunction, docstring, list, type PythonFile, suite } from "./file.js";
import { argumentsOf, deprecationWarning, resultOf } from "./function.js";
import { attributeNames, layoutOf } from "./layout.js";

/**
 * The attributes that every resource inherits. Inputs must avoid them too, as the core SDK sets an attribute for each.
 */
const INHERITED =
  `get get_provider package pulumi_resource_name pulumi_resource_type register_outputs translate_input_property
translate_output_property _aliases _childResources _name _protect _provider _providers _transformations _type _version`.split(
    /\s+/,
  );
const BASES = { custom: "CustomResource", component: "ComponentResource", provider: "ProviderResource" };

/** Maps the wire names of a resource's properties and methods to attributes. Ask for a method as `name()`. */
export function memberNames(resource: Resource): (name: string) => string {
  const reserved = INHERITED.filter((name) => name !== "package" || resource.kind === "provider");
  // These are named first, so that a property such as `ID` does not shadow the base class's `id`.
  const identity = (resource.kind === "component" ? ["urn"] : ["urn", "id"]).map((name) => ({ name }));
  const attribute = attributeNames([...identity, ...resource.outputs, ...inputsOf(resource)], reserved);
  const taken = [...resource.outputs, ...inputsOf(resource)].map(({ name }) => attribute(name));
  const method = attributeNames(resource.methods, [...reserved, ...taken, "id", "urn"]);
  return (name) => (name.endsWith("()") ? method(name.slice(0, -2)) : attribute(name));
}

/**
 * Maps each property to its keyword argument. That is its attribute, unless one of the parameters in `own` has the
 * name.
 */
export function keywordNames(
  properties: readonly Property[],
  attribute: ClassSpec["attribute"],
  own: readonly string[],
): Map<string, string> {
  const scope = new Names([...own, ...properties.map(({ name }) => attribute(name))]);
  return new Map(
    properties.map(({ name }) => [
      name,
      own.includes(attribute(name)) ? scope.claim(attribute(name)) : attribute(name),
    ]),
  );
}

export function constructorParameters(file: PythonFile, resource: Resource): string[] {
  const keywords = keywordNames(resource.inputs, memberNames(resource), ["resource_name", "opts"]);
  return [
    `resource_name: ${file.builtins}.str`,
    optionsParameter(file),
    ...resource.inputs.map((input) => parameterOf(file, keywords.get(input.name) ?? "", input, "args", true)),
  ];
}

function optionsParameter(file: PythonFile): string {
  return `opts: ${file.typing}.Optional[${file.pulumi}.ResourceOptions] = None`;
}

export function writeResource(file: PythonFile, resource: Resource): void {
  const { pulumi, typing, builtins } = file;
  const { kind, inputs, outputs, state = [], token } = resource;
  const layout = layoutOf(resource.package);
  const name = layout.nameOf(resource);
  const args = layout.argsName(resource);
  const attribute = memberNames(resource);
  const resultNames = new Names();
  const methods = resource.methods.map((method, index) => ({
    called: method.function,
    name: attribute(`${method.name}()`),
    result: resultNames.claim(`${title(method.name)}Result`),
    classSpec: argumentsOf(method.function, `_Arguments${index + 1}`),
  }));
  const byClass = inputs.some(isRequiredInput) ? `args: ${args}` : `args: ${typing}.Optional[${args}] = None`;
  const overload = (parameters: readonly string[]): Lines => [
    `@${typing}.overload`,
    defineFunction("__init__", ["__self__", ...parameters], "None", "..."),
  ];
  const getter = (output: Property): Lines => [
    `@${builtins}.property`,
    `@${pulumi}.getter(name=${quote(output.name)})`,
    defineFunction(
      attribute(output.name),
      ["self"],
      `${pulumi}.Output[${file.type(output.type, "output", { isOptional: !output.required })}]`,
      docstring(output),
      `return ${pulumi}.get(self, ${quote(attribute(output.name))})`,
    ),
  ];
  file.exported.push(args, name);
  file.add(
    inputClass(file, { name: args, properties: inputs, attribute }, "args"),
    kind === "custom" && inputClass(file, { name: `_${name}State`, properties: state, attribute }),
    ...methods.map(({ classSpec }) => inputClass(file, classSpec)),
    [
      `@${pulumi}.type_token(${quote(token)})`,
      suite(
        `class ${name}(${pulumi}.${BASES[kind]}):`,
        docstring(resource),
        overload(constructorParameters(file, resource)),
        overload([`resource_name: ${builtins}.str`, byClass, optionsParameter(file)]),
        defineFunction(
          "__init__",
          ["__self__", `resource_name: ${builtins}.str`, `*args: ${typing}.Any`, `**kwargs: ${typing}.Any`],
          "None",
          constructorBody(file, resource, attribute),
        ),
        ...(kind === "custom" ? lookups(file, resource, attribute) : []),
        ...outputs.map(getter),
        ...methods.flatMap((method) => writeMethod(file, name, method)),
      ),
    ],
  );
}

function constructorBody(file: PythonFile, resource: Resource, attribute: ClassSpec["attribute"]): Lines {
  const { pulumi, utilities } = file;
  const { kind, inputs, outputs, aliases, token, package: bound } = resource;
  const layout = layoutOf(bound);
  const keywords = keywordNames(inputs, attribute, ["resource_name", "opts"]);
  const named = (parameter: string, names: readonly string[]): Lines =>
    names.length > 0 && `${parameter}=${list(names)},`;
  const attributes = (properties: readonly Property[]): string[] => properties.map(({ name }) => attribute(name));
  const settings = [
    `${layout.argsName(resource)},`,
    "args,",
    "kwargs,",
    block(
      "parameters={",
      inputs.map(({ name }) => `${quote(keywords.get(name) ?? "")}: ${quote(attribute(name))},`),
      "},",
    ),
    named("required", attributes(inputs.filter(isRequiredInput))),
    named("outputs", attributes(outputs)),
    // Providers receive their config as strings.
    named("as_json", attributes(inputs.filter((input) => kind === "provider" && !isStringProperty(input)))),
    named("secrets", attributes(inputs.filter(({ secret }) => secret))),
  ];
  const own = [
    aliases.length > 0 && `aliases=[${aliases.map((alias) => `${pulumi}.Alias(type_=${quote(alias)})`).join(", ")}],`,
    named(
      "additional_secret_outputs",
      outputs.filter(({ secret }) => secret).map(({ name }) => name),
    ),
    named("replace_on_changes", replaceOnChangesPaths(resource)),
  ];
  const last = [...(kind === "component" ? ["remote=True"] : []), `package_ref=${utilities}.package_reference()`];
  return [
    deprecationWarning(file, layout.nameOf(resource), resource.deprecation),
    block(
      `props, opts = ${utilities}.prepare(`,
      [settings, own.some(Boolean) && block(`own=${pulumi}.ResourceOptions(`, own, "),")],
      ")",
    ),
    `super().__init__(${[quote(kind === "provider" ? bound.name : token), "resource_name", "props", "opts", ...last].join(", ")})`,
    kind !== "provider" &&
      optionsOf(bound, "python").flag("nullOutputsAreKnown") &&
      `${utilities}.know_null_outputs(__self__, props, opts, ${list(attributes(outputs.filter(({ required }) => !required)))})`,
  ];
}

/** A property or a method of that name keeps it. */
export function hasExists(resource: Resource): boolean {
  const attribute = memberNames(resource);
  const members = [...resource.outputs.map(({ name }) => name), ...resource.methods.map(({ name }) => `${name}()`)];
  return !members.some((name) => attribute(name) === "exists");
}

/** Prints `get` and `exists`. */
function lookups(file: PythonFile, resource: Resource, attribute: ClassSpec["attribute"]): Lines[] {
  const { pulumi, builtins, utilities } = file;
  const { state = [], token } = resource;
  const name = layoutOf(resource.package).nameOf(resource);
  const keywords = keywordNames(state, attribute, ["resource_name", "id", "opts"]);
  const parameters = [
    `id: ${pulumi}.Input[${builtins}.str]`,
    optionsParameter(file),
    ...state.map((input) => parameterOf(file, keywords.get(input.name) ?? "", input, "args", true)),
  ];
  const values = state.map(({ name, secret }) => {
    const value = keywords.get(name);
    return `${quote(attribute(name))}: ${secret ? `${utilities}.to_secret(${value})` : value},`;
  });
  const call = (start: string): Lines =>
    block(`return ${utilities}.${start}, id, opts, _${name}State, {`, values, "})");
  return [
    [
      `@${builtins}.staticmethod`,
      defineFunction(
        "get",
        [`resource_name: ${builtins}.str`, ...parameters],
        name,
        '"""Reads an object that exists, without managing it."""',
        call(`look_up(${name}, resource_name`),
      ),
    ],
    hasExists(resource) && [
      `@${builtins}.staticmethod`,
      defineFunction(
        "exists",
        parameters,
        `${pulumi}.Output[${builtins}.bool]`,
        '"""Whether the provider has an object with this ID. Nothing is recorded."""',
        call(`exists(${quote(token)}`),
      ),
    ],
  ];
}

interface Method {
  readonly called: PackageFunction;
  readonly name: string;
  readonly result: string;
  readonly classSpec: ClassSpec;
}

function writeMethod(file: PythonFile, owner: string, { called, name, result, classSpec }: Method): Lines[] {
  const { pulumi, utilities } = file;
  const { outputs, returns, isPlain, token } = called;
  const own = resultOf(called, result);
  const lifted =
    optionsOf(called.package, "python").flag("liftSingleValueMethodReturns") && outputs?.length === 1
      ? outputs[0]
      : undefined;
  const received = returns ? file.type(returns, "output") : outputs && `${owner}.${result}`;
  const type = lifted ? file.type(lifted.type, "output", { isOptional: !lifted.required }) : received;
  let call = `${utilities}.call(${quote(token)}, ${classSpec.name}, ${givenValues(file, classSpec)}, __self__, ${received ?? "None"}, ${returns && returns.kind !== "object" ? "True" : "False"})`;
  if (lifted) call += `.apply(lambda result: result.${own.attribute(lifted.name)})`;
  const body = !type ? call : isPlain ? `return ${utilities}.wait_for(${call})` : `return ${call}`;
  return [
    outputs && outputClass(file, own, false),
    defineFunction(
      name,
      ["__self__", ...keywordParameters(file, classSpec, "args")],
      !type ? "None" : isPlain ? type : `${pulumi}.Output[${type}]`,
      docstring(called),
      body,
    ),
  ];
}
