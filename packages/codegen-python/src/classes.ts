// Generates the classes that have properties (inputs, their TypedDicts, and outputs), and enums.
import { type Lines, isRequiredInput, quote } from "@purlin/codegen-core";
import type { Documented, EnumType, Property } from "@purlin/schema";
import { defineFunction, docstring, list, literal, type PythonFile, suite } from "./file.js";
import { enumMembers, type Shape } from "./layout.js";

/** A class to generate. `attribute` maps a property's wire name to its Python name. */
export interface ClassSpec extends Partial<Documented> {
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
  isOptional = !isRequiredInput(property),
): string {
  const type = file.type(property.type, shape, {
    isOptional,
    takesDicts: true,
    constant: shape === "output" ? undefined : property.constant,
  });
  return `${name}: ${type}${isOptional ? " = None" : ""}`;
}

/** Prints the properties as keyword-only parameters, with the required ones first. */
export function keywordParameters(file: PythonFile, { properties, attribute }: ClassSpec, shape: Shape): string[] {
  const isNeeded = shape === "output" ? ({ required }: Property): boolean => required : isRequiredInput;
  const ordered = [...properties.filter(isNeeded), ...properties.filter((each) => !isNeeded(each))];
  return ordered.length > 0
    ? ["*", ...ordered.map((each) => parameterOf(file, attribute(each.name), each, shape, !isNeeded(each)))]
    : [];
}

/** Prints an expression for the enclosing function's arguments, with their defaults and constants applied. */
export function givenValues(file: PythonFile, { properties, attribute }: ClassSpec): string {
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

function attributes(file: PythonFile, { properties, attribute }: ClassSpec, shape: Shape, isDict = false): Lines {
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

/** Generates an input class. Without `shape` it is private, and only tells the core SDK the names and types. */
export function inputClass(file: PythonFile, classSpec: ClassSpec, shape?: "args" | "plain"): Lines {
  const isPrivate = !shape;
  const properties = isPrivate
    ? classSpec.properties.map((each) => ({ ...each, description: undefined, deprecation: undefined }))
    : classSpec.properties;
  const constructor =
    shape &&
    defineFunction(
      "__init__",
      ["__self__", ...keywordParameters(file, classSpec, shape)],
      "None",
      `${file.utilities}.assign(__self__, ${givenValues(file, classSpec)})`,
    );
  return [
    `@${file.pulumi}.input_type`,
    suite(
      `class ${classSpec.name}:`,
      docstring(classSpec),
      attributes(file, { ...classSpec, properties }, shape ?? "args"),
      constructor ?? "def __init__(__self__) -> None: ...",
    ),
  ];
}

export function typedDict(file: PythonFile, classSpec: ClassSpec, shape: Shape): Lines {
  const { typing } = file;
  const keys = classSpec.properties.map((property) => {
    const isOptional = !isRequiredInput(property);
    const type = file.type(property.type, shape, { isOptional, takesDicts: true, constant: property.constant });
    return [
      `${classSpec.attribute(property.name)}: ${isOptional ? `${typing}.NotRequired[${type}]` : type}`,
      docstring(property),
    ];
  });
  return suite(`class ${classSpec.name}Dict(${typing}.TypedDict):`, docstring(classSpec), keys);
}

/** Generates an output class. A schema's types are also dicts, and the results of functions and methods are not. */
export function outputClass(file: PythonFile, classSpec: ClassSpec, isDict: boolean): Lines {
  const parameters = isDict
    ? keywordParameters(file, classSpec, "output")
    : classSpec.properties.map((each) => parameterOf(file, classSpec.attribute(each.name), each, "output", true));
  const constructor = defineFunction(
    "__init__",
    ["__self__", ...parameters],
    "None",
    `${file.utilities}.assign(__self__, ${file.builtins}.locals())`,
  );
  return [
    `@${file.pulumi}.output_type`,
    suite(
      `class ${classSpec.name}${isDict ? `(${file.utilities}.OutputDict)` : ""}:`,
      docstring(classSpec),
      attributes(file, classSpec, "output", isDict),
      constructor,
    ),
  ];
}

export function enumClass(file: PythonFile, name: string, type: EnumType): Lines {
  const nameOf = enumMembers(type);
  const members = type.values.map((value) => [`${nameOf(value)} = ${literal(value.value)}`, docstring(value)]);
  // Python does not allow subclasses of bool.
  if (type.primitive === "boolean") return suite(`class ${name}:`, docstring(type), members);
  const base = file.type({ kind: type.primitive, plain: true }, "plain");
  return [
    `@${file.pulumi}.type_token(${quote(type.token)})`,
    suite(`class ${name}(${base}, ${file.use("enum", "_enum")}.Enum):`, docstring(type), members),
  ];
}
