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
import { type Declaration, method, together, type Typed, typeOnly } from "./declaration.js";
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
  const options = `opts?: ${pulumi}.CustomResourceOptions`;
  const id = `id: ${pulumi}.Input<${pulumi}.ID>`;
  const ownType = quote(kind === "provider" ? resource.package.name : token);
  const members: (Declaration | false)[] = [
    { source: ["/** @internal */", `public static readonly __pulumiType: string = ${ownType};`] },
    method(
      {
        comment: "/** Whether `value` is an instance of this class, even from another copy of this package. */",
        signature: `static isInstance(value: any): value is ${name}`,
        head: "static isInstance(value)",
        body: () => `return value?.__pulumiType === ${quote(token)};`,
      },
      "public ",
    ),
    kind === "custom" &&
      method(
        {
          comment: "/** Reads an object that exists, without managing it. */",
          signature: `static get(name: string, ${id}, ${state ? `state?: ${name}State, ` : ""}${options}): ${name}`,
          head: `static get(name, id, ${state ? "state, " : ""}opts)`,
          body: (typed) =>
            `return new ${name}(name, ${state ? "state" : "undefined"}${typed(" as any")}, { ...opts, id });`,
        },
        "public ",
      ),
    kind === "custom" &&
      method(
        {
          comment: "/** Whether the provider has an object with this ID. Nothing is recorded. */",
          signature: `static exists(${id}, ${state ? `args?: ${name}State, ` : ""}${options}): ${pulumi}.Output<boolean>`,
          head: `static exists(id, ${state ? "args, " : ""}opts)`,
          body: (typed) =>
            `return ${file.utilities}.exists(${quote(token)}, id, ${state ? lookupInputs(file, state, typed) : "{}"}, opts);`,
        },
        "public ",
      ),
    resource.outputs.some(isDeclared) &&
      together(resource.outputs.filter(isDeclared).map((output) => declareOutput(file, resource, output))),
    method({
      comment: comment({ deprecation: resource.deprecation }),
      signature: `constructor(${constructorParameters(file, resource)})`,
      head: "constructor(name, args, opts)",
      body: (typed) => constructorBody(file, resource, typed),
    }),
    ...methods.map((each) => writeMethod(file, name, each)),
  ];
  const body = together(members.flatMap((member, index) => (member ? [{ source: index > 0 && "" }, member] : [])));
  const types = methods.flatMap(({ typeName, called: { inputs, outputs } }) => [
    inputs.length > 0 && file.declareInterface(`${typeName}Args`, inputs, "args"),
    outputs && file.declareInterface(`${typeName}Result`, outputs, "output"),
  ]);
  const head = `class ${name} extends ${pulumi}.${base} {`;
  const about = comment(resource);
  file.declare(
    {
      source: [about, block(`export ${head}`, body.source, "}")],
      script: [block(head, body.script, "}"), `exports.${name} = ${name};`, `${name}.__pulumiType = ${ownType};`],
      types: [about, block(`export declare ${head}`, body.types, "}")],
    },
    state && typeOnly(file.declareInterface(`${name}State`, state, "args")),
    typeOnly(file.declareInterface(`${name}Args`, resource.inputs, "args")),
    types.some(Boolean) && {
      source: block(`export namespace ${name} {`, types, "}"),
      types: block(`export declare namespace ${name} {`, types, "}"),
    },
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

function declareOutput(file: TypeScriptFile, owner: Resource, output: Property): Declaration {
  const bound = owner.package;
  // `Output` lifts the properties of its value, and TypeScript cannot expand those for a class that contains itself.
  const wrapper = leadsTo(output.type, owner) ? "OutputInstance" : "Output";
  const isPresent = output.required || optionsOf(bound, "nodejs").text("compatibility") === "kubernetes20";
  const type = output.constant === undefined ? file.type(output.type, "output") : JSON.stringify(output.constant);
  const field = `readonly ${key(output.name)}: ${file.pulumi}.${wrapper}<${type}${isPresent || type === "any" ? "" : " | undefined"}>;`;
  const about = comment(output);
  return { source: [about, `declare public ${field}`], types: [about, field] };
}

function constructorBody(file: TypeScriptFile, resource: Resource, typed: Typed): Lines {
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
  const lookedUp = state ? lookupInputs(file, state, typed) : "{}";
  return [
    required.length > 0 &&
      `if (!opts?.urn${isLookup ? " && opts?.id === undefined" : ""}) ${utilities}.requireAll(args, ${list(required)});`,
    given.map(
      (line, index) =>
        (index === 0 ? `const inputs${typed(": any")} = ${isLookup ? `${isLookup} ? ${lookedUp} : ` : ""}` : "") +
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
function lookupInputs({ utilities }: TypeScriptFile, state: readonly Property[], typed: Typed): string {
  const picked = `${utilities}.pick(args, [${state.map(({ name }) => quote(name)).join(", ")}])`;
  const secrets = state
    .filter(({ secret }) => secret)
    // The constructor's `args` are typed as the inputs, which may lack a property of the state.
    .map(({ name }) => `${key(name)}: ${utilities}.toSecret(${access(typed("(args as any)") || "args", name, true)})`);
  return secrets.length > 0 ? `{ ...${picked}, ${secrets.join(", ")} }` : picked;
}

function writeMethod(file: TypeScriptFile, owner: string, { name, typeName, called }: Method): Declaration {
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
  const call = (typed: Typed): string =>
    `${pulumi}.runtime.${returns && returns.kind !== "object" ? "callSingle" : "call"}${typed("<any>")}(${quote(called.token)}, { ${args} }, this, ${utilities}.packageReference())` +
    (lifted ? `.apply((value) => ${access("value", lifted.name)})` : "");
  const parameter = inputs.length > 0 ? `args${inputs.some(isRequiredInput) ? "" : "?"}: ${owner}.${typeName}Args` : "";
  const result = !type ? "void" : isPlain ? `globalThis.Promise<${type}>` : `${pulumi}.Output<${type}>`;
  return method({
    comment: comment(called),
    signature: `${name}(${parameter}): ${result}`,
    head: `${name}(${parameter && "args"})`,
    body(typed) {
      if (!type) return `${call(typed)};`;
      return isPlain ? `return ${utilities}.awaited(${call(typed)});` : `return ${call(typed)}${typed(" as any")};`;
    },
  });
}
