// Functions and methods of packages.
import type { ExpressionOf } from "@purlin/pcl";
import { fieldsOf } from "../fields.js";
import { Call } from "../function.js";
import { methodNames } from "../resource.js";
import { resultOf } from "../shapes.js";
import { applier, atom, bound } from "./convert.js";
import type { Printer } from "./expressions.js";
import { homeOf } from "./file.js";
import { printOptions } from "./options.js";
import { quote } from "@purlin/codegen-core";
import { ANY, type GoType, mapOf, type Value } from "./types.js";

export function printInvoke(
  { function: called, args, options, range }: ExpressionOf<"invoke">,
  printer: Printer,
): Value {
  const { file, types, inputs } = printer;
  const call = new Call(homeOf(called), called);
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
  return atom(
    `${file.named(called, "Output")}(${["ctx", ...given, ...printOptions(options, printer)].join(", ")})`,
    type,
  );
}

export function printCall({ self, function: called, args, range }: ExpressionOf<"call">, printer: Printer): Value {
  const { file, types, inputs } = printer;
  const resource = self.type.kind === "resource" ? self.type.schema : undefined;
  const at = resource?.methods.findIndex((method) => method.function === called) ?? -1;
  const method = resource?.methods[at];
  const { properties, value } = resultOf(called, true);
  if (!resource || !method || (!properties && !value)) {
    file.shared.request.refuse(range, `${called.token} gives Go no value`);
    return atom("nil", ANY);
  }
  const home = homeOf(resource);
  const name = home.layout.nameOf(method);
  const fields = fieldsOf(home, called.inputs, name);
  const given = fields.length > 0 ? `, &${inputs.struct(file.beside(resource, `${name}Args`), fields, args)}` : "";
  const receiver = bound(printer.to(self, types.natural(self.type)));
  const code = `${file.helper("must")}(${receiver}.${methodNames(home, resource)[at]}(ctx${given}))`;
  const struct: GoType = {
    kind: "struct",
    name: file.beside(resource, `${name}Result`),
    fields: () => fieldsOf(home, properties ?? [], `${name}Result`),
  };
  const output = value
    ? types.output(home.layout.fit(value, home.module))
    : ({ kind: "output", name: `${struct.name}Output`, element: struct } as const);
  if (!value || !("name" in value)) return atom(code, called.isPlain ? output.element : output);
  // The SDK gives the only property, where PCL has the object around it.
  const object = mapOf(ANY);
  const wrapped = (inner: string): string => `map[string]any{${quote(String(value.name))}: ${inner}}`;
  if (called.isPlain) return atom(wrapped(code), object);
  const type = types.outputOf(object);
  return atom(`${code}.ApplyT(${applier("v", output.element, object.name, wrapped("v"))}).(${type.name})`, type);
}
