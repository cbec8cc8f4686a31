import { IS_LONG } from "../support/sample.js";
import { removeSandboxes } from "../support/sandbox.js";
import { conversionSandbox, convertTo, stackOutputs, tofu } from "./conversion.js";

afterAll(removeSandboxes);

/** Each variable's declaration, its value in terraform.tfvars, and its value in prod.tfvars. */
const VARIABLES: Record<string, [string, string | undefined, string | undefined]> = {
  shared: ["type = string", '"all"', undefined],
  text: ['default = "small"', undefined, '"007"'],
  on: ["type = bool", "true", "false"],
  tags: ["type = map(string)", '{ team = "ops" }', '{ no = "1e3", "a: b" = "x\\ny", "<<" = "2001-01-01" }'],
  sizes: ["type = list(number)", "[1]", "[0.5, 8]"],
  null_over_default: ['default = "kept"', undefined, "null"],
  null_over_value: ["type = string", '"kept"', "null"],
  value_over_null: ["default = 1", "null", "2"],
  never_null: ['nullable = false\ndefault = "default"', '"all"', "null"],
};

const assignments = (at: 1 | 2) =>
  Object.entries(VARIABLES)
    .flatMap(([name, row]) => (row[at] ? `${name} = ${row[at]}\n` : []))
    .join("");

test.each(IS_LONG ? ["pcl", "typescript", "python", "go"] : ["pcl"])(
  "in %s one stack has OpenTofu's values with --var-file, and another has those without it",
  async (language) => {
    const blocks = Object.entries(VARIABLES).map(([name, [body]]) => `variable "${name}" {\n${body}\n}\n`);
    const all = Object.keys(VARIABLES).map((name) => `var.${name}`);
    const box = conversionSandbox({
      "main.tf": `${blocks.join("")}output "all" { value = [${all.join()}] }`,
      "terraform.tfvars": assignments(1),
      "prod.tfvars": assignments(2),
    });
    await convertTo(box, language, "--name", "renamed", "--", "--var-file", "prod.tfvars");
    for (const args of [[], ["-var-file=prod.tfvars"]]) {
      if (args.length > 0) await box.ok("stack init prod");
      await Promise.all([box.ok("up --yes --skip-preview"), tofu(box, "apply", "-auto-approve", ...args)]);
      expect((await stackOutputs(box)).values.all).toEqual(JSON.parse(await tofu(box, "output", "-json", "all")));
    }
  },
  600_000,
);
