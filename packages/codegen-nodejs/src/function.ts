import { block, camel, isRequiredInput, Names, quote, title } from "@purlin/codegen-core";
import type { PackageFunction } from "@purlin/schema";
import { type Declaration, typeOnly } from "./declaration.js";
import { comment, key, type TypeScriptFile } from "./file.js";
import { KEYWORDS, layoutOf } from "./layout.js";
import { valueOf } from "./values.js";

type Form = "plain" | "args";

/** Returns the names of the functions and the interfaces that a function's file exports. */
export function exportsOf(called: PackageFunction): { values: string[]; types: string[] } {
  const name = layoutOf(called.package).nameOf(called);
  const hasResult = Boolean(called.outputs ?? called.returns);
  const args = called.inputs.length > 0 && !called.isPositional ? ["Args", ...(hasResult ? ["OutputArgs"] : [])] : [];
  return {
    values: [...(called.isOutputOnly ? [] : [name]), ...(hasResult ? [`${name}Output`] : [])],
    types: [...args, ...(called.outputs ? ["Result"] : [])].map((end) => title(name) + end),
  };
}

export function writeFunction(file: TypeScriptFile, called: PackageFunction): void {
  const { types } = exportsOf(called);
  const typeName = title(layoutOf(called.package).nameOf(called));
  const declare = (end: string, form: Form): Declaration | false =>
    types.includes(typeName + end) && typeOnly(file.declareInterface(typeName + end, called.inputs, form));
  file.declare(
    !called.isOutputOnly && writeForm(file, called, "plain"),
    declare("Args", "plain"),
    called.outputs && typeOnly(file.declareInterface(`${typeName}Result`, called.outputs, "output")),
    Boolean(called.outputs ?? called.returns) && writeForm(file, called, "args"),
    declare("OutputArgs", "args"),
  );
}

function argumentNames(file: TypeScriptFile, { inputs }: PackageFunction): string[] {
  const names = new Names([...KEYWORDS, "opts", "args", file.pulumi, file.utilities]);
  // A parameter must not shadow an import that the body needs for defaults.
  return inputs.map(({ name }) => names.claim(camel(name).replace(/(_inputs|^inputTypes)$/, "$&_")));
}

export function signatureOf(file: TypeScriptFile, called: PackageFunction, form: Form): string {
  const { inputs, outputs, returns } = called;
  const name = layoutOf(called.package).nameOf(called);
  const names = argumentNames(file, called);
  const parameters = called.isPositional
    ? inputs.map((input, index) => {
        const isLeftOut = !inputs.slice(index).some(isRequiredInput);
        return `${names[index]}${isLeftOut ? "?" : ""}: ${file.type(input.type, form)}${isLeftOut || isRequiredInput(input) ? "" : " | undefined"}`;
      })
    : inputs
        .slice(0, 1)
        .map(
          () => `args${inputs.some(isRequiredInput) ? "" : "?"}: ${title(name)}${form === "args" ? "Output" : ""}Args`,
        );
  const result = returns ? file.type(returns, "output") : outputs ? `${title(name)}Result` : "void";
  return form === "plain"
    ? `${name}(${[...parameters, `opts?: ${file.pulumi}.InvokeOptions`].join(", ")}): globalThis.Promise<${result}>`
    : `${name}Output(${[...parameters, `opts?: ${file.pulumi}.InvokeOutputOptions`].join(", ")}): ${file.pulumi}.Output<${result}>`;
}

function writeForm(file: TypeScriptFile, called: PackageFunction, form: Form): Declaration {
  const { pulumi, utilities } = file;
  const { inputs, returns, isPositional } = called;
  const names = argumentNames(file, called);
  const invoke = `invoke${returns && returns.kind !== "object" ? "Single" : ""}${form === "args" ? "Output" : ""}`;
  const body = [
    isPositional && `const args = { ${inputs.map(({ name }, index) => `${key(name)}: ${names[index]}`).join(", ")} };`,
    block(
      `return ${pulumi}.runtime.${invoke}(${quote(called.token)}, {`,
      inputs.map((input) => `${key(input.name)}: ${valueOf(file, "args", input, form, !isPositional)},`),
      `}, ${utilities}.invokeOptions(opts), ${utilities}.packageReference());`,
    ),
  ];
  const name = layoutOf(called.package).nameOf(called) + (form === "args" ? "Output" : "");
  const parameters = [...(isPositional ? names : inputs.length > 0 ? ["args"] : []), "opts"];
  const signature = signatureOf(file, called, form);
  const about = comment(called);
  return {
    source: [about, block(`export function ${signature} {`, body, "}")],
    script: [block(`function ${name}(${parameters.join(", ")}) {`, body, "}"), `exports.${name} = ${name};`],
    types: [about, `export declare function ${signature};`],
  };
}
