import { join } from "node:path";
import { Secret } from "@purlin/model";
import { fromWireProperties } from "@purlin/protocol";
import { mapperOf } from "@purlin/terraform-config";
import { expectGolden } from "../../codegen-core/test/support/golden.js";
import { Reporter } from "../src/reporter.js";
import { convertState } from "../src/state.js";
import { CLOUD, mapper } from "./cloud.js";
import { describeDiagnostic, folderWith, readFixture, removeFolders } from "./support.js";

afterAll(removeFolders);

async function importsOf(text: string, args = ["old.tfstate"]) {
  const reporter = new Reporter();
  const cwd = join(folderWith({ "old.tfstate": text }), "source");
  const imports = await convertState(args, { cwd, env: {} }, mapper, reporter);
  return { imports, messages: reporter.diagnostics.map(describeDiagnostic) };
}

/** Shows which values are secret, and what they hold. */
function describeProperties(wire: Parameters<typeof fromWireProperties>[0]) {
  return JSON.stringify(fromWireProperties(wire), function (key, value) {
    return this[key] instanceof Secret ? { secret: this[key].value } : value;
  });
}

test("each managed object becomes an import", async () => {
  const { imports, messages } = await importsOf(readFixture("state")["old.tfstate"]);
  const entries = imports.map(({ name, type, logicalName, id, inputs, outputs }) => [
    name,
    `${type} ${logicalName}, ID ${id}\ninputs ${describeProperties(inputs)}\noutputs ${describeProperties(outputs)}\n`,
  ]);
  expectGolden(import.meta.url, "state", Object.fromEntries(entries));
  expect(messages).toEqual([]);
  expect(imports[0]).toMatchObject({
    version: "1.2.3",
    parameterization: { pluginName: "terraform-provider", pluginVersion: "1.0.0-purlin", value: Buffer.from("cloud") },
  });
});

const SERVER = {
  mode: "managed",
  type: "cloud_server",
  name: "a-b",
  provider: 'provider["registry.terraform.io/hashicorp/cloud"]',
  instances: [{ attributes: { password: "hunter2" } }],
};
const stateOf = (...changes: object[]) =>
  JSON.stringify({ version: 4, resources: changes.map((change) => ({ ...SERVER, ...change })) });

test.each([
  ["old.tfstate is not valid JSON, at line 2", '{\n"password": "hunter2'],
  ["old.tfstate is encrypted", '{"encrypted_data": "AAAA"}'],
  ["old.tfstate is not a Terraform state of version 4", '{"version": 3, "modules": []}'],
  ["old.tfstate has a damaged resource", '{"version": 4, "resources": ["hunter2"]}'],
  ["the provider hashicorp/other cannot be loaded", stateOf({ provider: "provider.other" })],
  ['the provider hashicorp/cloud has no resource "cloud_disk"', stateOf({ type: "cloud_disk" })],
  ["cloud_server.a-b is stored in the format of Terraform 0.11", stateOf({ instances: [{ attributes_flat: {} }] })],
  [
    "cloud_server.a-b and module.a.cloud_server.b would both be called a-b",
    stateOf({}, { module: "module.a", name: "b" }),
  ],
])("%s", async (message, text) => {
  const { messages } = await importsOf(text);
  expect(messages).toEqual([expect.stringContaining(`error: ${message}`)]);
  expect(messages[0]).not.toContain("hunter2");
});

test.each([
  [[], "a state file or a root module's folder is needed"],
  [["."], "there are no .tf files in ."],
  [["a", "b"], "only one state file or folder can be given"],
  [["--lock"], "Unknown option '--lock'"],
  [["old.tfstate", "--workspace", "a"], "--workspace and --backend-config are for a folder"],
  [["new.tfstate"], "new.tfstate does not exist"],
])("the arguments %j are refused", async (args, message) => {
  expect((await importsOf("", args)).messages).toEqual([expect.stringContaining(`error: ${message}`)]);
});

test.each([
  ["ours", JSON.stringify(CLOUD), true],
  ["a bridged provider's", JSON.stringify({ ...CLOUD, package: undefined }), false],
  ["none", "", false],
])("only a mapping that can adopt state is used: %s", async (_, text, isUsed) => {
  const client = { getMapping: async () => ({ data: Buffer.from(text) }) };
  expect(await mapperOf(client as never)("hashicorp/cloud")).toEqual(isUsed ? CLOUD : undefined);
});
