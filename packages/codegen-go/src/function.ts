import { camel, type Lines, Names, optionsOf, quote } from "@purlin/codegen-core";
import { getOwn } from "@purlin/model";
import type { PackageFunction } from "@purlin/schema";
import { untypedInputs } from "./arguments.js";
import { comment } from "./comments.js";
import { defaultsOf, type StructKind, needsDefaults } from "./defaults.js";
import { accessors, applyOutput, type Field, fieldsOf } from "./fields.js";
import { type GoFile, RESERVED } from "./file.js";
import { declareStruct } from "./objects.js";
import { elementType, outputType } from "./outputs.js";
import { resultOf, type FieldType } from "./type-mapping.js";
import { braces } from "./syntax.js";

/** Returns the parameter names of a function with positional inputs, and nothing for any other. */
export function parameterNames({ inputs, isPositional }: PackageFunction): string[] {
  const names = new Names(RESERVED);
  return isPositional ? inputs.map(({ name }) => names.claim(camel(name))) : [];
}

/**
 * A result that is not an object arrives as a map with one entry. Returns the output type to request, and code that
 * extracts the value from `source`.
 */
export function unwrapSingleResult(
  file: GoFile,
  fieldType: FieldType,
  source: string,
): { requested: string; made: string } {
  const element = file.element(fieldType);
  const requested = `${file.support("OutputOf")}[map[string]${element}]`;
  const callback = `${file.support("Only")}[${element}]`;
  return {
    requested,
    made: applyOutput(file, fieldType, `${source}.(${requested})`, `map[string]${element}`, callback),
  };
}

export class Call {
  readonly name: string;
  readonly inputs: readonly Field[];
  readonly outputs: readonly Field[] | undefined;
  readonly value: FieldType | undefined;
  /** Whether the schema has `inputs` for it, even with no properties in them. */
  readonly hasArguments: boolean;

  constructor(
    readonly file: GoFile,
    readonly called: PackageFunction,
  ) {
    const { properties, value } = resultOf(called, false);
    this.name = file.layout.nameOf(called);
    this.inputs = this.#fields(called.inputs, `${this.name}Args`);
    this.outputs = properties && this.#fields(properties, `${this.name}Result`);
    this.value = value && file.layout.adaptType(value, file.module);
    this.hasArguments = getOwn(called.package.spec.functions, called.token)?.inputs !== undefined;
  }

  #fields(properties: PackageFunction["inputs"], owner: string): Field[] {
    const fields = fieldsOf(this.file, properties, owner);
    return needsDefaults(this.file, fields) ? fieldsOf(this.file, properties, owner, ["Defaults"]) : fields;
  }

  get forms(): StructKind[] {
    if (!this.outputs && !this.value) return ["values"];
    if (this.called.isOutputOnly) return ["inputs"];
    return optionsOf(this.called.package, "go").flag("disableFunctionOutputVersions")
      ? ["values"]
      : ["values", "inputs"];
  }

  signature(structKind: StructKind): string {
    const { file, name, value, outputs } = this;
    const isPlain = structKind === "values";
    const listed = parameterNames(this.called).map((parameter, at) => {
      const field = this.inputs[at] as Field;
      return `${parameter} ${isPlain ? file.field(field) : file.input(field)}`;
    });
    if (this.hasArguments && !this.called.isPositional)
      listed.push(isPlain ? `args *${name}Args` : `args ${name}OutputArgs`);
    const parameters = [`ctx *${file.core("Context")}`, ...listed, `opts ...${file.core("InvokeOption")}`].join(", ");
    if (!isPlain) return `func ${name}Output(${parameters}) ${value ? file.output(value) : `${name}ResultOutput`}`;
    const result = value ? file.value(value) : outputs && `*${name}Result`;
    return `func ${name}(${parameters}) ${result ? `(result ${result}, err error)` : "error"}`;
  }

  /** Returns the statements that create `filled`, a copy of the arguments with their defaults. */
  fill(structKind: StructKind): Lines {
    const { file, name, inputs } = this;
    if (!this.hasArguments) return false;
    const entries = parameterNames(this.called).map((parameter, at) => `${inputs[at]?.name}: ${parameter}`);
    const struct = `${name}${structKind === "values" ? "" : "Output"}Args`;
    const given = structKind === "values" ? `${file.support("Copy")}(args)` : "&args";
    return [
      `filled := ${this.called.isPositional ? `&${struct}{${entries.join(", ")}}` : given}`,
      needsDefaults(file, inputs) && defaultsOf(file, inputs, structKind),
    ];
  }
}

export function functionSignature(file: GoFile, called: PackageFunction): string {
  const call = new Call(file, called);
  return call.signature(call.forms[0] ?? "values");
}

export function writeFunction(file: GoFile, called: PackageFunction): void {
  const call = new Call(file, called);
  const { name, inputs, outputs, hasArguments, forms } = call;
  const withDefaults = needsDefaults(file, inputs);
  if (forms.includes("values")) file.add([comment(called), plainForm(call)]);
  if (hasArguments) file.add(...declareStruct(file, `${name}Args`, inputs, "values", { withDefaults }));
  if (outputs)
    file.add(
      ...declareStruct(file, `${name}Result`, outputs, "values", { withDefaults: needsDefaults(file, outputs) }),
    );
  if (!forms.includes("inputs")) return;
  const about = {
    description: `${name}Output is like ${name}, but takes inputs and returns an output.`,
    deprecation: called.deprecation,
  };
  file.add([comment(forms.length > 1 ? about : called), outputForm(call)]);
  if (hasArguments)
    file.add(
      ...declareStruct(file, `${name}OutputArgs`, inputs, "inputs"),
      elementType(file, `${name}OutputArgs`, `${name}Args`),
    );
  if (outputs)
    file.add(...outputType(file, `${name}Result`, `${name}Result`), ...accessors(file, `${name}Result`, outputs, ""));
}

function plainForm(call: Call): Lines {
  const { file, name, outputs, value } = call;
  const fail = braces("if err != nil", value || outputs ? "return result, err" : "return err");
  const target = value ? `map[string]${file.value(value)}` : outputs ? `${name}Result` : "struct{}";
  const result = value
    ? `${file.support("Only")}(out), nil`
    : outputs && `${needsDefaults(file, outputs) ? "out.Defaults()" : "&out"}, nil`;
  const options = `${file.support("InvokeOptions")}(opts)...`;
  return braces(
    call.signature("values"),
    call.fill("values"),
    [`ref, err := ${file.support("PackageRef")}(ctx)`, fail, `var out ${target}`],
    `err = ctx.InvokePackage(${quote(call.called.token)}, ${call.hasArguments ? "filled" : "nil"}, &out, ref, ${options})`,
    result ? [fail, `return ${result}`] : "return err",
  );
}

function outputForm(call: Call): Lines {
  const { file, name, value } = call;
  const { requested, made } = value
    ? unwrapSingleResult(file, value, "out")
    : { requested: `${name}ResultOutput`, made: `out.(${name}ResultOutput)` };
  const sent = call.hasArguments ? (file.isGeneric ? untypedInputs(file) : "filled") : "nil";
  return braces(
    call.signature("inputs"),
    call.fill("inputs"),
    `out := ctx.InvokeOutput(${quote(call.called.token)}, ${sent}, ${requested}{}, ${file.support("InvokeOutputOptions")}(opts))`,
    `return ${made}`,
  );
}
