import { join } from "node:path";
import { Reporter } from "@purlin/terraform-config";
import { findBackend } from "../src/backend.js";
import { loadState } from "../src/state-source.js";
import { describeDiagnostic, type Files, folderWith, removeFolders } from "./support.js";

afterAll(removeFolders);

const block = (type: string, body = "") => `terraform {\n  backend "${type}" {\n${body}\n  }\n}\n`;
const saved = (type: string, config: object) => ({
  ".terraform/terraform.tfstate": JSON.stringify({ version: 3, backend: { type, config } }),
});

async function find(files: Files, overrides: string[] = []) {
  const directory = join(folderWith(files), "source");
  const reporter = new Reporter();
  const found = await findBackend({ directory, dataFolder: ".terraform", overrides, cwd: directory }, reporter);
  // A diagnostic with a range is printed with its line.
  expect(reporter.diagnostics.filter(({ range }) => range.file.name)).toEqual([]);
  return found ?? reporter.diagnostics.map(describeDiagnostic).join("\n");
}

test.each<[string, Files, string[], object]>([
  ["no block", { "main.tf": "" }, [], { type: "local", settings: {} }],
  [
    "JSON",
    { "main.tf.json": '{"terraform": {"backend": {"s3": {"endpoints": {"s3": "e"}}}}}' },
    [],
    { type: "s3", settings: { endpoints: { s3: "e" } } },
  ],
  [
    "an override file",
    { "main.tf": "terraform {\n cloud {}\n}", "a_override.tf": block("local", 'path = "a"') },
    [],
    { type: "local", settings: { path: "a" } },
  ],
  [
    "what init has saved",
    {
      "main.tf": block(
        "s3",
        'key = var.key\ninsecure = "true"\nendpoints = { s3 = "e" }\nallowed_account_ids = [2, 1]',
      ),
      ...saved("s3", {
        key: "k",
        bucket: "b",
        insecure: true,
        endpoints: { iam: null, s3: "e" },
        allowed_account_ids: ["1", "2"],
      }),
    },
    [],
    { type: "s3", settings: expect.objectContaining({ key: "k", bucket: "b" }) },
  ],
  [
    "--backend-config, which replaces what init has saved",
    {
      "main.tf": block("s3", 'key = var.key\nregion = "r"\nbucket = "block"'),
      "prod.hcl": '\uFEFF# prod\r\nbucket = "file"\r\nkey = "file"\r\n',
      ...saved("s3", { profile: "staging" }),
    },
    ["prod.hcl", "key=a=b", 'endpoints={s3="e"}'],
    { type: "s3", settings: { region: "r", bucket: "file", key: "a=b", endpoints: { s3: "e" } } },
  ],
])("the backend is found with %s", async (_, files, overrides, expected) => {
  expect(await find(files, overrides)).toEqual(expected);
});

test.each<[string, Files, string[]?]>([
  [
    'main.tf:3: the backend\'s setting "key" had another value at the last init',
    { "main.tf": block("s3", 'key = "hunter2"'), ...saved("s3", { key: "old" }) },
  ],
  ['the backend is "local", but was "s3" at the last init', { "main.tf": "", ...saved("s3", {}) }],
  ['main.tf:3: the backend\'s setting "key" is not a constant', { "main.tf": block("s3", "key = var.key") }],
  ['main.tf:3: "assume_role" has to be an attribute', { "main.tf": block("s3", "assume_role {}") }],
  ["b.tf:2: a root module can have only one backend", { "a.tf": block("s3"), "b.tf": block("local") }],
  [".terraform/terraform.tfstate is damaged", { "main.tf": "", ".terraform/terraform.tfstate": '{"hunter2' }],
  ["prod.hcl does not exist", { "main.tf": "" }, ["prod.hcl"]],
  ["prod.hcl:1: ", { "main.tf": "", "prod.hcl": 'secret_key = "a" hunter2' }, ["prod.hcl"]],
  ["--backend-config assume_role has to be a constant in HCL", { "main.tf": "" }, ["assume_role={hunter2"]],
])("%s", async (...[message, files, overrides]) => {
  const failure = await find(files, overrides);
  expect(failure).toContain(`error: ${message}`);
  expect(failure).not.toContain("hunter2");
});

const stateOf = (name: string) =>
  JSON.stringify({ version: 4, resources: [{ mode: "data", type: "a", name, instances: [] }] });

test.each<[string[], Record<string, string>, string]>([
  [[], {}, "selected"],
  [["."], { TF_WORKSPACE: "variable" }, "variable"],
  [["--workspace", "default"], { TF_WORKSPACE: "variable" }, "default"],
  [["-backend-config=path=other.json"], { TF_DATA_DIR: "elsewhere" }, "other"],
])("with the arguments %j and the variables %j the state is that of %s", async (args, env, name) => {
  const root = folderWith({
    "main.tf": block("local"),
    ".terraform/environment": "selected\n",
    "terraform.tfstate": stateOf("default"),
    "other.json": stateOf("other"),
    "terraform.tfstate.d/selected/terraform.tfstate": stateOf("selected"),
    "terraform.tfstate.d/variable/terraform.tfstate": stateOf("variable"),
  });
  const state = await loadState(args, { cwd: join(root, "source"), env }, new Reporter());
  expect(state?.resources[0]?.name).toBe(name);
});

test("a stale local file is not read in place of a backend that is not supported", async () => {
  const root = folderWith({ "main.tf": "terraform {\n cloud {}\n}", "terraform.tfstate": stateOf("stale") });
  const reporter = new Reporter();
  expect(await loadState(["source"], { cwd: root, env: {} }, reporter)).toBeUndefined();
  expect(reporter.diagnostics.map(describeDiagnostic)).toEqual([
    expect.stringMatching(/"cloud" cannot be read.*tofu state pull/),
  ]);
});
