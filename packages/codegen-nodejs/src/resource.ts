import {
  block,
  camel,
  isStringProperty,
  type Lines,
  isRequiredInput,
  Names,
  optionsOf,
  quote,
  replaceOnChangesPaths,
  title,
} from "@purlin/codegen-core";
import type { PackageFunction, Property, Resource, Type } from "@purlin/schema";
import { access, comment, key, type TypeScriptFile } from "./file.js";
import { layoutOf } from "./layout.js";
import { valueOf } from "./values.js";

/**
 * The members that every resource inherits. An output with one of these names exists at run time but is not declared.
 */
const INHERITED = [
  "constructor",
  "urn",
  "getProvider",
  "getData",
  "initialize",
  "registerOutputs",
  "__proto__",
  "toString",
  "valueOf",
  "hasOwnProperty",
];

interface Method {
  readonly name: string;
  /** The prefix of its `Args` and `Result` interfaces, which are in the resource's namespace. */
  readonly typeName: string;
  readonly called: PackageFunction;
}

export function methodsOf({ methods, outputs }: Resource): Method[] {
  const members = new Names([...INHERITED, "id", ...outputs.map(({ name }) => name)]);
  const types = new Names();
  return methods.map(({ name, function: called }) => ({
    called,
    name: members.claim(camel(name)),
    typeName: types.claim(title(name)),
  }));
}

/** Returns the names of the interfaces in a resource's namespace. */
export function methodTypes(resource: Resource): string[] {
  return methodsOf(resource).flatMap(({ typeName, called }) => [
    ...(called.inputs.length > 0 ? [`${typeName}Args`] : []),
    ...(called.outputs ? [`${typeName}Result`] : []),
  ]);
}

export function constructorParameters(file: TypeScriptFile, resource: Resource): string {
  const options = {
    custom: "CustomResourceOptions",
    component: "ComponentResourceOptions",
    provider: "ResourceOptions",
  }[resource.kind];
  return `name: string, args${resource.inputs.some(isRequiredInput) ? "" : "?"}: ${layoutOf(resource.package).nameOf(resource)}Args, opts?: ${file.pulumi}.${options}`;
}

export function writeResource(file: TypeScriptFile, resource: Resource): void {
  const name = layoutOf(resource.package).nameOf(resource);
  const { pulumi } = file;
  const { kind, state, token } = resource;
  const base = { custom: "CustomResource", component: "ComponentResource", provider: "ProviderResource" }[kind];
  const methods = methodsOf(resource);
  const members: Lines[] = [
    [
      "/** @internal */",
      `public static readonly __pulumiType: string = ${quote(kind === "provider" ? resource.package.name : token)};`,
    ],
    [
      "/** Whether `value` is an instance of this class, even from another copy of this package. */",
      block(
        `public static isInstance(value: any): value is ${name} {`,
        `return value?.__pulumiType === ${quote(token)};`,
        "}",
      ),
    ],
    kind === "custom" && [
      "/** Reads an object that exists, without managing it. */",
      block(
        `public static get(name: string, id: ${pulumi}.Input<${pulumi}.ID>, ${state ? `state?: ${name}State, ` : ""}opts?: ${pulumi}.CustomResourceOptions): ${name} {`,
        `return new ${name}(name, ${state ? "state" : "undefined"} as any, { ...opts, id });`,
        "}",
      ),
    ],
    kind === "custom" && [
      "/** Whether the provider has an object with this ID. Nothing is recorded. */",
      block(
        `public static exists(id: ${pulumi}.Input<${pulumi}.ID>, ${state ? `args?: ${name}State, ` : ""}opts?: ${pulumi}.CustomResourceOptions): ${pulumi}.Output<boolean> {`,
        `return ${file.utilities}.exists(${quote(token)}, id, ${state ? lookupInputs(file, state) : "{}"}, opts);`,
        "}",
      ),
    ],
    resource.outputs.some(isDeclared) &&
      resource.outputs.filter(isDeclared).map((output) => declareOutput(file, resource, output)),
    [
      comment({ deprecation: resource.deprecation }),
      block(`constructor(${constructorParameters(file, resource)}) {`, constructorBody(file, resource), "}"),
    ],
    ...methods.map((method) => writeMethod(file, name, method)),
  ];
  const spaced = members.filter(Boolean).map((member, index) => [index > 0 && "", member]);
  const types = methods.flatMap(({ typeName, called: { inputs, outputs } }) => [
    inputs.length > 0 && file.declareInterface(`${typeName}Args`, inputs, "args"),
    outputs && file.declareInterface(`${typeName}Result`, outputs, "output"),
  ]);
  file.add(
    [comment(resource), block(`export class ${name} extends ${pulumi}.${base} {`, spaced, "}")],
    state && file.declareInterface(`${name}State`, state, "args"),
    file.declareInterface(`${name}Args`, resource.inputs, "args"),
    types.some(Boolean) && block(`export namespace ${name} {`, types, "}"),
  );
}

function isDeclared({ name }: Property): boolean {
  return !INHERITED.includes(name);
}

/** Whether `owner` is reachable from `start` through the outputs of resources. */
function leadsTo(start: Type, owner: Resource): boolean {
  const reached = new Set([start]);
  for (const type of reached) {
    if (type.kind === "resource" && type.definition === owner) return true;
    if (type.kind === "resource") for (const output of type.definition.outputs) reached.add(output.type);
    if (type.kind === "union") for (const member of type.members) reached.add(member);
  }
  return false;
}

function declareOutput(file: TypeScriptFile, owner: Resource, output: Property): Lines {
  const bound = owner.package;
  // `Output` lifts the properties of its value, and TypeScript cannot expand those for a class that contains itself.
  const wrapper = leadsTo(output.type, owner) ? "OutputInstance" : "Output";
  const isPresent = output.required || optionsOf(bound, "nodejs").text("compatibility") === "kubernetes20";
  const type = output.constant === undefined ? file.type(output.type, "output") : JSON.stringify(output.constant);
  return [
    comment(output),
    `declare public readonly ${key(output.name)}: ${file.pulumi}.${wrapper}<${type}${isPresent || type === "any" ? "" : " | undefined"}>;`,
  ];
}

function constructorBody(file: TypeScriptFile, resource: Resource): Lines {
  const { utilities } = file;
  const { kind, inputs, outputs, state, aliases, token } = resource;
  const sent = (property: Property): string => {
    let value = valueOf(file, "args", property, "args", true);
    // Providers receive their config as strings.
    if (kind === "provider" && !isStringProperty(property)) value = `${utilities}.toJson(${value})`;
    return `${key(property.name)}: ${property.secret ? `${utilities}.toSecret(${value})` : value},`;
  };
  const list = (items: readonly string[]): string => `[${items.map(quote).join(", ")}]`;
  const secrets = outputs.filter(({ secret }) => secret).map(({ name }) => name);
  const replacing = replaceOnChangesPaths(resource);
  const own = [
    aliases.length > 0 && `aliases: [${aliases.map((alias) => `{ type: ${quote(alias)} }`).join(", ")}]`,
    secrets.length > 0 && `additionalSecretOutputs: ${list(secrets)}`,
    replacing.length > 0 && `replaceOnChanges: ${list(replacing)}`,
  ].filter(Boolean);
  const required = inputs.filter(isRequiredInput).map(({ name }) => name);
  const isLookup = kind === "custom" ? "opts?.id !== undefined" : undefined;
  const given = block("{", inputs.map(sent), "}");
  const lookedUp = state ? lookupInputs(file, state) : "{}";
  return [
    required.length > 0 &&
      `if (!opts?.urn${isLookup ? " && opts?.id === undefined" : ""}) ${utilities}.requireAll(args, ${list(required)});`,
    given.map(
      (line, index) =>
        (index === 0 ? `const inputs: any = ${isLookup ? `${isLookup} ? ${lookedUp} : ` : ""}` : "") +
        line +
        (index === given.length - 1 ? ";" : ""),
    ),
    `super(${[
      quote(kind === "provider" ? resource.package.name : token),
      "name",
      `${utilities}.withOutputs(inputs, ${list(outputs.map(({ name }) => name))})`,
      `${utilities}.resourceOptions(opts${own.length > 0 ? `, { ${own.join(", ")} }` : ""})`,
      String(kind === "component"),
      `${utilities}.packageReference()`,
    ].join(", ")});`,
  ];
}

/** Prints the state that a lookup by ID sends, with its secret properties marked. */
function lookupInputs({ utilities }: TypeScriptFile, state: readonly Property[]): string {
  const picked = `${utilities}.pick(args, [${state.map(({ name }) => quote(name)).join(", ")}])`;
  const secrets = state
    .filter(({ secret }) => secret)
    // The constructor's `args` are typed as the inputs, which may lack a property of the state.
    .map(({ name }) => `${key(name)}: ${utilities}.toSecret(${access("(args as any)", name, true)})`);
  return secrets.length > 0 ? `{ ...${picked}, ${secrets.join(", ")} }` : picked;
}

function writeMethod(file: TypeScriptFile, owner: string, { name, typeName, called }: Method): Lines {
  const { pulumi, utilities } = file;
  const { inputs, outputs, returns, isPlain } = called;
  const lifted =
    optionsOf(called.package, "nodejs").flag("liftSingleValueMethodReturns") && outputs?.length === 1
      ? outputs[0]
      : undefined;
  const type = lifted
    ? file.type(lifted.type, "output") + (lifted.required ? "" : " | undefined")
    : returns
      ? file.type(returns, "output")
      : outputs && `${owner}.${typeName}Result`;
  const args = [
    `__self__: this`,
    ...inputs.map((input) => `${key(input.name)}: ${valueOf(file, "args", input, "args", true)}`),
  ].join(", ");
  let call = `${pulumi}.runtime.${returns && returns.kind !== "object" ? "callSingle" : "call"}<any>(${quote(called.token)}, { ${args} }, this, ${utilities}.packageReference())`;
  if (lifted) call += `.apply((value) => ${access("value", lifted.name)})`;
  const parameter = inputs.length > 0 ? `args${inputs.some(isRequiredInput) ? "" : "?"}: ${owner}.${typeName}Args` : "";
  const result = !type ? "void" : isPlain ? `globalThis.Promise<${type}>` : `${pulumi}.Output<${type}>`;
  return [
    comment(called),
    block(
      `${name}(${parameter}): ${result} {`,
      !type ? `${call};` : isPlain ? `return ${utilities}.awaited(${call});` : `return ${call} as any;`,
      "}",
    ),
  ];
}
