import { createRequire } from "node:module";
import { DATA_TOKEN, EVALUATE_TOKEN, FUNCTIONS, PACKAGE, tokenOf, type Type } from "@purlin/terraform-functions";

const manifest = createRequire(import.meta.url)("../package.json") as Record<
  "version" | "description" | "license",
  string
>;
export const VERSION: string = manifest.version;

const ANY = { $ref: "pulumi.json#/Any" };
const TEXT = { type: "string" };

function typeSchema(type: Type): object {
  if (type.kind === "string" || type.kind === "number") return { type: type.kind };
  if (type.kind === "bool") return { type: "boolean" };
  const isTexts = (type.kind === "list" || type.kind === "set") && type.element.kind === "string";
  return isTexts ? { type: "array", items: TEXT } : ANY;
}

function functionSchema(
  description: string,
  inputs: Record<string, object>,
  required: string[],
  result: object,
): object {
  const names = Object.keys(inputs);
  const taken = names.length > 0 && { inputs: { properties: inputs, required }, multiArgumentInputs: names };
  return { description, ...taken, outputs: result };
}

/** Returns the package's schema, in Pulumi's format. */
export function packageSchema(): object {
  const functions = [...FUNCTIONS.values()].map(({ name, parameters, result }): [string, object] => {
    // Terraform converts every argument, so each takes any value.
    const inputs = Object.fromEntries(parameters.map((parameter) => [parameter.name, ANY]));
    const rest = parameters.find(({ isRest }) => isRest);
    const description = `Terraform's \`${name}\`.${rest ? ` \`${rest.name}\` is a list of arguments.` : ""}`;
    return [tokenOf(name), functionSchema(description, inputs, [], typeSchema(result))];
  });
  const evaluate = functionSchema(
    "Gives the value of an expression of Terraform, as JSON. `variables` is a JSON object, and `layout` says which of its parts are lists, sets and maps.",
    { expression: TEXT, variables: TEXT, layout: TEXT },
    ["expression"],
    TEXT,
  );
  const data = {
    description: "Terraform's `terraform_data`: it keeps a value, and is replaced when `triggersReplace` changes.",
    inputProperties: { input: ANY, triggersReplace: ANY },
    properties: { input: ANY, triggersReplace: ANY, output: ANY },
  };
  return {
    name: PACKAGE,
    version: VERSION,
    description: manifest.description,
    license: manifest.license,
    resources: { [DATA_TOKEN]: data },
    functions: { ...Object.fromEntries(functions), [EVALUATE_TOKEN]: evaluate },
  };
}
