import {
  block,
  inputsOf,
  type Lines,
  mustBeGiven,
  Names,
  optionsOf,
  quote,
  replacingPaths,
  title,
} from "@purlin/codegen-core";
import type { PackageFunction, Property, Resource } from "@purlin/schema";
import { givenValues, type Holder, inputClass, keywordsOf, outputClass, parameterOf } from "./classes.js";
import { define, docstring, list, type PythonFile, suite } from "./file.js";
import { argumentsOf, deprecationWarning, resultOf } from "./function.js";
import { attributeNames, layoutOf } from "./layout.js";

/** What the base classes have. The core SDK makes an attribute of each input too. */
const INHERITED =
  `get get_provider package pulumi_resource_name pulumi_resource_type register_outputs translate_input_property
translate_output_property _aliases _childResources _name _protect _provider _providers _transformations _type _version`.split(
    /\s+/,
  );
const BASES = { custom: "CustomResource", component: "ComponentResource", provider: "ProviderResource" };

/** Methods are among them, with `()` after their names. */
export function membersOf(resource: Resource): (name: string) => string {
  const reserved = INHERITED.filter((name) => name !== "package" || resource.kind === "provider");
  // First, so that `ID` does not hide the attribute of the base class.
  const identity = (resource.kind === "component" ? ["urn"] : ["urn", "id"]).map((name) => ({ name }));
  const attribute = attributeNames([...identity, ...resource.outputs, ...inputsOf(resource)], reserved);
  const taken = [...resource.outputs, ...inputsOf(resource)].map(({ name }) => attribute(name));
  const method = attributeNames(resource.methods, [...reserved, ...taken, "id", "urn"]);
  return (name) => (name.endsWith("()") ? method(name.slice(0, -2)) : attribute(name));
}

/** A property's keyword is its attribute, unless the function has a parameter of that name already. */
export function keywordsFor(
  properties: readonly Property[],
  attribute: Holder["attribute"],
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
  const keywords = keywordsFor(resource.inputs, membersOf(resource), ["resource_name", "opts"]);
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
  const attribute = membersOf(resource);
  const resultNames = new Names();
  const methods = resource.methods.map((method, index) => ({
    called: method.function,
    name: attribute(`${method.name}()`),
    result: resultNames.claim(`${title(method.name)}Result`),
    holder: argumentsOf(method.function, `_Arguments${index + 1}`),
  }));
  const byClass = inputs.some(mustBeGiven) ? `args: ${args}` : `args: ${typing}.Optional[${args}] = None`;
  const overload = (parameters: readonly string[]): Lines => [
    `@${typing}.overload`,
    define("__init__", ["__self__", ...parameters], "None", "..."),
  ];
  const getter = (output: Property): Lines => [
    `@${builtins}.property`,
    `@${pulumi}.getter(name=${quote(output.name)})`,
    define(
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
    ...methods.map(({ holder }) => inputClass(file, holder)),
    [
      `@${pulumi}.type_token(${quote(token)})`,
      suite(
        `class ${name}(${pulumi}.${BASES[kind]}):`,
        docstring(resource),
        overload(constructorParameters(file, resource)),
        overload([`resource_name: ${builtins}.str`, byClass, optionsParameter(file)]),
        define(
          "__init__",
          ["__self__", `resource_name: ${builtins}.str`, `*args: ${typing}.Any`, `**kwargs: ${typing}.Any`],
          "None",
          constructorBody(file, resource, attribute),
        ),
        kind === "custom" && lookup(file, resource, attribute),
        ...outputs.map(getter),
        ...methods.flatMap((method) => writeMethod(file, name, method)),
      ),
    ],
  );
}

function constructorBody(file: PythonFile, resource: Resource, attribute: Holder["attribute"]): Lines {
  const { pulumi, utilities } = file;
  const { kind, inputs, outputs, aliases, token, package: bound } = resource;
  const layout = layoutOf(bound);
  const keywords = keywordsFor(inputs, attribute, ["resource_name", "opts"]);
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
    named("required", attributes(inputs.filter(mustBeGiven))),
    named("outputs", attributes(outputs)),
    // Providers take their config as text.
    named("as_json", attributes(inputs.filter((input) => kind === "provider" && !isText(input)))),
    named("secrets", attributes(inputs.filter(({ secret }) => secret))),
  ];
  const own = [
    aliases.length > 0 && `aliases=[${aliases.map((alias) => `${pulumi}.Alias(type_=${quote(alias)})`).join(", ")}],`,
    named(
      "additional_secret_outputs",
      outputs.filter(({ secret }) => secret).map(({ name }) => name),
    ),
    named("replace_on_changes", replacingPaths(resource)),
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
  ];
}

function isText({ type }: Property): boolean {
  const members = type.kind === "union" ? type.members : [type];
  return members.every(
    (member) => member.kind === "string" || (member.kind === "enum" && member.definition.primitive === "string"),
  );
}

function lookup(file: PythonFile, resource: Resource, attribute: Holder["attribute"]): Lines {
  const { pulumi, builtins, utilities } = file;
  const { state = [] } = resource;
  const name = layoutOf(resource.package).nameOf(resource);
  const keywords = keywordsFor(state, attribute, ["resource_name", "id", "opts"]);
  const parameters = state.map((input) => parameterOf(file, keywords.get(input.name) ?? "", input, "args", true));
  return [
    `@${builtins}.staticmethod`,
    define(
      "get",
      [`resource_name: ${builtins}.str`, `id: ${pulumi}.Input[${builtins}.str]`, optionsParameter(file), ...parameters],
      name,
      '"""Reads an object that exists, without managing it."""',
      block(
        `return ${utilities}.look_up(${name}, resource_name, id, opts, _${name}State, {`,
        state.map((input) => `${quote(attribute(input.name))}: ${keywords.get(input.name)},`),
        "})",
      ),
    ),
  ];
}

interface Method {
  readonly called: PackageFunction;
  readonly name: string;
  readonly result: string;
  readonly holder: Holder;
}

function writeMethod(file: PythonFile, owner: string, { called, name, result, holder }: Method): Lines[] {
  const { pulumi, utilities } = file;
  const { outputs, returns, isPlain, token } = called;
  const own = resultOf(called, result);
  const lifted =
    optionsOf(called.package, "python").flag("liftSingleValueMethodReturns") && outputs?.length === 1
      ? outputs[0]
      : undefined;
  const received = returns ? file.type(returns, "output") : outputs && `${owner}.${result}`;
  const type = lifted ? file.type(lifted.type, "output", { isOptional: !lifted.required }) : received;
  let call = `${utilities}.call(${quote(token)}, ${holder.name}, ${givenValues(file, holder)}, __self__, ${received ?? "None"}, ${returns && returns.kind !== "object" ? "True" : "False"})`;
  if (lifted) call += `.apply(lambda result: result.${own.attribute(lifted.name)})`;
  const body = !type ? call : isPlain ? `return ${utilities}.wait_for(${call})` : `return ${call}`;
  return [
    outputs && outputClass(file, own, false),
    define(
      name,
      ["__self__", ...keywordsOf(file, holder, "args")],
      !type ? "None" : isPlain ? type : `${pulumi}.Output[${type}]`,
      docstring(called),
      body,
    ),
  ];
}
