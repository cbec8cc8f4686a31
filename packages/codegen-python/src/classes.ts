// The classes that hold properties: inputs, their TypedDicts, outputs, and enums.
import { type Lines, mustBeGiven, quote } from "@purlin/codegen-core";
import type { Documented, EnumType, Property } from "@purlin/schema";
import { define, docstring, list, literal, type PythonFile, suite } from "./file.js";
import { enumMembers, type Shape } from "./layout.js";

/** The members of a class, and what each is called in it. */
export interface Holder extends Partial<Documented> {
  readonly name: string;
  readonly properties: readonly Property[];
  readonly attribute: (wireName: string) => string;
}

const DICT_METHODS = [
  "clear",
  "copy",
  "fromkeys",
  "get",
  "items",
  "keys",
  "pop",
  "popitem",
  "setdefault",
  "update",
  "values",
];

export function parameterOf(
  file: PythonFile,
  name: string,
  property: Property,
  shape: Shape,
  isOptional = !mustBeGiven(property),
): string {
  const type = file.type(property.type, shape, {
    isOptional,
    takesDicts: true,
    constant: shape === "output" ? undefined : property.constant,
  });
  return `${name}: ${type}${isOptional ? " = None" : ""}`;
}

/** Keyword parameters, those that have to be given first. */
export function keywordsOf(file: PythonFile, { properties, attribute }: Holder, shape: Shape): string[] {
  const isNeeded = shape === "output" ? ({ required }: Property): boolean => required : mustBeGiven;
  const ordered = [...properties.filter(isNeeded), ...properties.filter((each) => !isNeeded(each))];
  return ordered.length > 0
    ? ["*", ...ordered.map((each) => parameterOf(file, attribute(each.name), each, shape, !isNeeded(each)))]
    : [];
}

/** The arguments of the function that this is in, with their defaults and constants. */
export function givenValues(file: PythonFile, { properties, attribute }: Holder): string {
  const entries = (valueOf: (property: Property) => string | undefined): string =>
    properties
      .flatMap((each) => (valueOf(each) === undefined ? [] : `${quote(attribute(each.name))}: ${valueOf(each)}`))
      .join(", ");
  const defaults = entries((property) => defaultOf(file, property));
  const constants = entries(({ constant }) => (constant === undefined ? undefined : literal(constant)));
  const given = `${file.builtins}.locals()`;
  return defaults || constants ? `${file.utilities}.completed(${given}, {${defaults}}, {${constants}})` : given;
}

export function defaultOf(file: PythonFile, property: Property): string | undefined {
  if (!property.default) return undefined;
  const { value, environment } = property.default;
  const fallback = value === undefined ? "None" : literal(value);
  return environment.length > 0
    ? `${file.utilities}.from_environment(${quote(parsedAs(property))}, ${list(environment)}, ${fallback})`
    : fallback;
}

export function parsedAs({ type }: Property): string {
  const kind = type.kind === "enum" ? type.definition.primitive : type.kind;
  return ["integer", "number", "boolean"].includes(kind) ? kind : "string";
}

function attributes(file: PythonFile, { properties, attribute }: Holder, shape: Shape, isDict = false): Lines {
  return properties.map((property) => {
    const name = attribute(property.name);
    const type = file.type(property.type, shape, {
      isOptional: !property.required,
      constant: shape === "output" ? undefined : property.constant,
    });
    const note = isDict && DICT_METHODS.includes(name) ? "  # type: ignore" : "";
    return [`${name}: ${type} = ${file.pulumi}.property(${quote(property.name)})${note}`, docstring(property)];
  });
}

/** Without `shape` it only tells the core SDK the names and types, and has no constructor to speak of. */
export function inputClass(file: PythonFile, holder: Holder, shape?: "args" | "plain"): Lines {
  const isPrivate = !shape;
  const properties = isPrivate
    ? holder.properties.map((each) => ({ ...each, description: undefined, deprecation: undefined }))
    : holder.properties;
  const constructor =
    shape &&
    define(
      "__init__",
      ["__self__", ...keywordsOf(file, holder, shape)],
      "None",
      `${file.utilities}.assign(__self__, ${givenValues(file, holder)})`,
    );
  return [
    `@${file.pulumi}.input_type`,
    suite(
      `class ${holder.name}:`,
      docstring(holder),
      attributes(file, { ...holder, properties }, shape ?? "args"),
      constructor ?? "def __init__(__self__) -> None: ...",
    ),
  ];
}

export function typedDict(file: PythonFile, holder: Holder, shape: Shape): Lines {
  const { typing } = file;
  const keys = holder.properties.map((property) => {
    const isOptional = !mustBeGiven(property);
    const type = file.type(property.type, shape, { isOptional, takesDicts: true, constant: property.constant });
    return [
      `${holder.attribute(property.name)}: ${isOptional ? `${typing}.NotRequired[${type}]` : type}`,
      docstring(property),
    ];
  });
  return suite(`class ${holder.name}Dict(${typing}.TypedDict):`, docstring(holder), keys);
}

/** A type of the schema is a dict too. The result of a function or a method is not. */
export function outputClass(file: PythonFile, holder: Holder, isDict: boolean): Lines {
  const parameters = isDict
    ? keywordsOf(file, holder, "output")
    : holder.properties.map((each) => parameterOf(file, holder.attribute(each.name), each, "output", true));
  const constructor = define(
    "__init__",
    ["__self__", ...parameters],
    "None",
    `${file.utilities}.assign(__self__, ${file.builtins}.locals())`,
  );
  return [
    `@${file.pulumi}.output_type`,
    suite(
      `class ${holder.name}${isDict ? `(${file.utilities}.OutputDict)` : ""}:`,
      docstring(holder),
      attributes(file, holder, "output", isDict),
      constructor,
    ),
  ];
}

export function enumClass(file: PythonFile, name: string, type: EnumType): Lines {
  const nameOf = enumMembers(type);
  const members = type.values.map((value) => [`${nameOf(value)} = ${literal(value.value)}`, docstring(value)]);
  // Nothing can inherit from bool.
  if (type.primitive === "boolean") return suite(`class ${name}:`, docstring(type), members);
  const base = file.type({ kind: type.primitive, plain: true }, "plain");
  return [
    `@${file.pulumi}.type_token(${quote(type.token)})`,
    suite(`class ${name}(${base}, ${file.use("enum", "_enum")}.Enum):`, docstring(type), members),
  ];
}
