import { quote } from "@purlin/codegen-core";
import type { Property, Resource } from "@purlin/schema";
import { declareArguments, prepareInputs } from "./arguments.js";
import { comment } from "./comments.js";
import { constantsOf, defaultsOf } from "./defaults.js";
import { accessorNames, accessors, fieldsOf } from "./fields.js";
import type { GoFile } from "./file.js";
import { unwrapSingleResult } from "./function.js";
import { declareStruct } from "./objects.js";
import { outputType } from "./outputs.js";
import { resultOf } from "./type-mapping.js";
import { braces } from "./syntax.js";

/** The output type to request from a method call, and the code that turns the response `out` into the result. */
interface MethodResult {
  readonly requested: string;
  readonly output: string;
  readonly made: string;
  readonly value: string;
}

/** Writes a method of a resource. `opening` is its declaration up to the parameter list. */
export function writeMethod(file: GoFile, opening: string, method: Resource["methods"][number]): void {
  const called = method.function;
  const name = file.layout.nameOf(method);
  const inputs = fieldsOf(file, called.inputs, name);
  const hasArguments = inputs.length > 0;
  const reply = declareResult(file, method);
  const returned = reply && (called.isPlain ? reply.value : reply.output);
  const fail = braces("if err != nil", reply ? "return result, err" : "return err");
  const [marking, sent] = hasArguments ? prepareInputs(file, inputs) : [[], "nil"];
  const options = `${file.support("InvokeOptions")}(nil)...`;
  const call = `ctx.CallPackage(${quote(called.token)}, ${sent}, ${reply?.requested ?? file.core("AnyOutput")}{}, r, ref, ${options})`;
  const parameters = `ctx *${file.core("Context")}${hasArguments ? `, args *${name}Args` : ""}`;
  file.add([
    comment(called),
    braces(
      `${opening}(${parameters}) ${reply ? `(result ${returned}, err error)` : "error"}`,
      hasArguments && `filled := ${file.support("Copy")}(args)`,
      [defaultsOf(file, inputs, "inputs"), constantsOf(file, inputs), marking],
      [`ref, err := ${file.support("PackageRef")}(ctx)`, fail],
      reply
        ? [
            [`out, err := ${call}`, fail],
            `return ${called.isPlain ? `${file.support("Await")}[${reply.value}](ctx, ${reply.made})` : `${reply.made}, nil`}`,
          ]
        : [`_, err = ${call}`, "return err"],
    ),
  ]);
  if (hasArguments) file.add(...declareArguments(file, `${name}Args`, inputs));
}

function declareResult(file: GoFile, method: Resource["methods"][number]): MethodResult | undefined {
  const { properties, value } = resultOf(method.function, true);
  const fieldType = value && file.layout.adaptType(value, file.module);
  const isLifted = value !== undefined && "name" in value;
  if (fieldType && !isLifted)
    return {
      ...unwrapSingleResult(file, fieldType, "out"),
      output: file.output(fieldType),
      value: file.element(fieldType),
    };
  if (!properties && !isLifted) return undefined;
  const name = `${file.layout.nameOf(method)}Result`;
  const fields = fieldsOf(file, properties ?? [value as Property], name);
  file.add(...declareStruct(file, name, fields, "values"), ...outputType(file, name, name));
  file.add(...accessors(file, name, fields, ""));
  const requested = `${name}Output`;
  if (!fieldType) return { requested, output: requested, made: `out.(${requested})`, value: name };
  const [accessor] = accessorNames([fields[0]?.name ?? ""], name, false);
  return {
    requested,
    output: file.output(fieldType),
    made: `out.(${requested}).${accessor}()`,
    value: file.element(fieldType),
  };
}
