import { convert, removeFolders } from "./support.js";

afterAll(removeFolders);

const FILES = {
  "main.tf": 'variable "size" {}\nvariable "tags" {}\nvariable "token" { sensitive = true }',
  "terraform.tfvars": "size = 1",
  "common.tfvars": 'size = 2\ntags = { no = "007" }\ntoken = "hunter2"',
  "envs/prod.tfvars.json": '{ "size": 3 }',
};
const ARGS = ["--var-file", "common.tfvars", "-var-file=envs/prod.tfvars.json"];

test.each([
  [[], "prod"],
  [["--stack", "live"], "live"],
])("with %j the values of --var-file go to the stack %s, and not to the project", async (args, stack) => {
  const { files, messages } = await convert(FILES, [...ARGS, ...args]);
  expect(JSON.parse(files["Pulumi.yaml"]!).config).toEqual({ size: { value: 1 } });
  expect(files[`Pulumi.${stack}.yaml`]).toBe('config:\n  size: 3\n  tags:\n    "no": "007"\n');
  expect(messages).toEqual([
    expect.stringContaining(`purlin stack init ${stack}`),
    expect.stringContaining("--secret token"),
  ]);
  expect(JSON.stringify([files, messages])).not.toContain("hunter2");
});
