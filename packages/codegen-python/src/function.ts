import { type Lines, quote } from "@purlin/codegen-core";
import type { PackageFunction } from "@purlin/schema";
import { givenValues, type ClassSpec, inputClass, outputClass, parameterOf } from "./classes.js";
import { defineFunction, docstring, type PythonFile, suite } from "./file.js";
import { attributeNames, layoutOf } from "./layout.js";

export function argumentsOf({ inputs }: PackageFunction, name: string): ClassSpec {
  return { name, properties: inputs, attribute: attributeNames(inputs, ["opts"]) };
}

export function resultOf({ outputs = [] }: PackageFunction, name: string): ClassSpec {
  return { name, properties: outputs, attribute: attributeNames(outputs) };
}

/** Prints a function's parameters. All default to None, so that they can keep the schema's order. */
export function parametersOf(file: PythonFile, called: PackageFunction, shape: "args" | "plain"): string[] {
  const { pulumi, typing } = file;
  const { attribute } = argumentsOf(called, "");
  const options =
    shape === "plain"
      ? `${pulumi}.InvokeOptions`
      : `${typing}.Union[${pulumi}.InvokeOptions, ${pulumi}.InvokeOutputOptions]`;
  return [
    ...called.inputs.map((input) => parameterOf(file, attribute(input.name), input, shape, true)),
    `opts: ${typing}.Optional[${options}] = None`,
  ];
}

export function writeFunction(file: PythonFile, called: PackageFunction): void {
  const { pulumi, utilities } = file;
  const { outputs, returns, token } = called;
  const layout = layoutOf(called.package);
  const name = layout.nameOf(called);
  const own = layout.resultName(called);
  const classSpec = argumentsOf(called, "_Arguments");
  const result = returns ? file.type(returns, "output") : outputs && own;
  const call = (helper: string): string =>
    `${utilities}.${helper}(${quote(token)}, _Arguments, ${givenValues(file, classSpec)}, opts, ${result ?? "None"}, ${returns && returns.kind !== "object" ? "True" : "False"})`;

  file.add(inputClass(file, classSpec));
  if (outputs) {
    const { typing } = file;
    const awaiting = defineFunction(
      "__await__",
      ["self"],
      `${typing}.Generator[None, None, ${own}]`,
      "yield from ()",
      "return self",
    );
    file.add(outputClass(file, resultOf(called, own), false), suite(`class Awaitable${own}(${own}):`, awaiting));
    file.exported.push(own, `Awaitable${own}`);
  }
  const write = (named: string, shape: "args" | "plain", type: string, body: Lines): void => {
    file.add(
      defineFunction(
        named,
        parametersOf(file, called, shape),
        type,
        docstring(called),
        deprecationWarning(file, named, called.deprecation),
        body,
      ),
    );
    file.exported.push(named);
  };
  if (!called.isOutputOnly)
    write(
      name,
      "plain",
      outputs ? `Awaitable${own}` : (result ?? "None"),
      outputs
        ? `return ${utilities}.recast(${call("invoke")}, Awaitable${own})`
        : `${result ? "return " : ""}${call("invoke")}`,
    );
  if (result) write(`${name}_output`, "args", `${pulumi}.Output[${result}]`, `return ${call("invoke_output")}`);
}

export function deprecationWarning(file: PythonFile, name: string, deprecation: string | undefined): Lines {
  return deprecation !== undefined && `${file.pulumi}.log.warn(${quote(`${name} is deprecated: ${deprecation}`)})`;
}
