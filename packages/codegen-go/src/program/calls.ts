// Prints calls of a package's functions and methods.
import { quote } from "@purlin/codegen-core";
import type { ExpressionOf } from "@purlin/pcl";
import { fieldsOf } from "../fields.js";
import { Call } from "../function.js";
import { layoutOf } from "../layout.js";
import { methodNames } from "../resource.js";
import { resultOf, stateOf } from "../type-mapping.js";
import { funcLiteral, atom, parenthesized } from "./convert.js";
import type { Printer } from "./printer.js";
import { declaringFile } from "./file.js";
import { printOptions } from "./options.js";
import { callOf } from "./syntax.js";
import { ANY, BOOL, type GoType, mapOf, STRING, type Value } from "./types.js";

export function printInvoke(
  { function: called, args, options, range }: ExpressionOf<"invoke">,
  printer: Printer,
): Value {
  const { file, types, inputs } = printer;
  const call = new Call(declaringFile(called), called);
  if (!call.forms.includes("inputs"))
    file.shared.request.refuse(range, `Go's SDK has no form of ${called.token} that takes outputs`);
  const given = called.isPositional
    ? call.inputs.map((field) => {
        const argument = args.find(({ name }) => name === field.property.name);
        return argument ? inputs.of(argument.value, field) : "nil";
      })
    : call.hasArguments
      ? [inputs.struct(file.named(called, "OutputArgs"), call.inputs, args)]
      : [];
  const type: GoType = call.value
    ? types.output(call.value)
    : { kind: "output", name: file.named(called, "ResultOutput"), element: types.struct(called) };
  return atom(callOf(file.named(called, "Output"), ["ctx", ...given, ...printOptions(options, printer)]), type);
}

export function printExists({ resource, id, args, options }: ExpressionOf<"exists">, printer: Printer): Value {
  const { file, types, inputs } = printer;
  const layout = layoutOf(resource.package);
  const fields = fieldsOf(declaringFile(resource), stateOf(resource), layout.nameOf(resource));
  const given = [
    id.type.kind === "output"
      ? printer.to(id, types.outputOf(STRING)).code
      : `${file.core("String")}(${printer.to(id, STRING).code})`,
    args.length > 0 ? `&${inputs.struct(file.named(resource, "State"), fields, args)}` : "nil",
    ...printOptions(options, printer),
  ];
  return atom(
    `${file.qualify(resource, layout.existsNameOf(resource))}(ctx, ${given.join(", ")})`,
    types.outputOf(BOOL),
  );
}

export function printCall({ self, function: called, args, range }: ExpressionOf<"call">, printer: Printer): Value {
  const { file, types, inputs } = printer;
  const resource = self.type.kind === "resource" ? self.type.schema : undefined;
  const at = resource?.methods.findIndex((method) => method.function === called) ?? -1;
  const method = resource?.methods[at];
  const { properties, value } = resultOf(called, true);
  if (!resource || !method || (!properties && !value)) {
    file.shared.request.refuse(range, `${called.token} returns no value in Go`);
    return atom("nil", ANY);
  }
  const declaredIn = declaringFile(resource);
  const name = declaredIn.layout.nameOf(method);
  const fields = fieldsOf(declaredIn, called.inputs, name);
  const given = fields.length > 0 ? `, &${inputs.struct(file.qualify(resource, `${name}Args`), fields, args)}` : "";
  const receiver = parenthesized(printer.to(self, types.defaultType(self.type)));
  const code = `${file.helper("must")}(${receiver}.${methodNames(declaredIn, resource)[at]}(ctx${given}))`;
  const struct: GoType = {
    kind: "struct",
    name: file.qualify(resource, `${name}Result`),
    fields: () => fieldsOf(declaredIn, properties ?? [], `${name}Result`),
  };
  const output = value
    ? types.output(declaredIn.layout.adaptType(value, declaredIn.module))
    : ({ kind: "output", name: `${struct.name}Output`, element: struct } as const);
  if (!value || !("name" in value)) return atom(code, called.isPlain ? output.element : output);
  // The SDK returns the single property itself, while PCL expects the object that contains it.
  const object = mapOf(ANY);
  const wrapped = (inner: string): string => `map[string]any{${quote(String(value.name))}: ${inner}}`;
  if (called.isPlain) return atom(wrapped(code), object);
  const type = types.outputOf(object);
  return atom(`${code}.ApplyT(${funcLiteral("v", output.element, object.name, wrapped("v"))}).(${type.name})`, type);
}
