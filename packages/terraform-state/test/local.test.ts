import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { folderWith } from "../../http/test/support/network.js";
import { readBackendState, readStateFile } from "../src/index.js";
import { failureOf, SECRET, stateFrom } from "./support.js";

const read = (content: string | Buffer) => readStateFile(join(folderWith({ state: content }), "state"), "state");

const STATE = `{
  "version": 4,
  "outputs": {
    "big": { "value": [-12345678901234567890.5], "type": ["list", "number"] },
    "__proto__": { "value": "${SECRET}", "type": "string", "sensitive": true }
  },
  "resources": [{ "mode": "managed", "type": "a_b", "name": "c", "instances": [{ "attributes": {"n": 1e400} }] }]
}`;

test.each([
  ["UTF-8", STATE],
  ["a byte order mark and CRLF", `\uFEFF${STATE.replaceAll("\n", "\r\n")}`],
  ["UTF-16, as PowerShell redirects it", Buffer.from(`\uFEFF${STATE}`, "utf16le")],
])("outputs and attributes keep every digit: %s", async (_, content) => {
  const state = await read(content);
  expect([...state.outputs]).toEqual([
    ["big", { valueJson: "[-12345678901234567890.5]", type: ["list", "number"], isSensitive: false }],
    ["__proto__", { valueJson: `"${SECRET}"`, type: "string", isSensitive: true }],
  ]);
  expect(state.resources.map(({ name }) => name)).toEqual(["c"]);
  expect(state.jsonAt(["resources", 0, "instances", 0, "attributes"])).toBe('{"n": 1e400}');
  expect(state.jsonAt(["resources", 1])).toBeUndefined();
});

const withOutputs = (outputs: unknown) => JSON.stringify({ version: 4, resources: [], outputs });

test.each([
  ["is not valid JSON, at line 2", `{\n"password": "${SECRET}`],
  ["is not valid JSON, at line 1", "[".repeat(100_000)],
  ["is not valid UTF-8", Buffer.from([0x7b, 0xff])],
  ["is encrypted", '{"encrypted_data": "AAAA"}'],
  ["is not a Terraform state of version 4", '{"version": 3, "modules": []}'],
  ["has a damaged resource", `{"version": 4, "resources": ["${SECRET}"]}`],
  ["has a damaged output", withOutputs([SECRET])],
  ["has a damaged output", withOutputs({ a: { value: SECRET } })],
  ["has a damaged output", withOutputs({ a: { value: SECRET, type: "string", sensitive: "yes" } })],
])("a state that %s is refused", async (problem, content) => {
  expect(await failureOf(read(content))).toBe(`TERRAFORM_STATE_INVALID: state ${problem}`);
});

test("a file that is missing, empty, too large or a folder is refused", async () => {
  const folder = folderWith({ empty: "", large: "" });
  truncateSync(join(folder, "large"), 256 * 2 ** 20 + 1);
  const names = ["missing", "empty", "large", "."];
  expect(await Promise.all(names.map((name) => failureOf(readStateFile(join(folder, name), name))))).toEqual([
    "TERRAFORM_STATE_NOT_FOUND: missing does not exist",
    "TERRAFORM_STATE_NOT_FOUND: empty is empty",
    "TERRAFORM_STATE_INVALID: large is larger than 256 MB",
    "FILE_UNREADABLE: . cannot be read (EISDIR)",
  ]);
});

test.each([
  [{ path: null }, undefined, "terraform.tfstate"],
  [{ path: "a/b.json", workspace_dir: "all" }, "default", "a/b.json"],
  [{ path: "a/b.json" }, "prod", "terraform.tfstate.d/prod/terraform.tfstate"],
  [{ workspace_dir: "all" }, "prod", "all/prod/terraform.tfstate"],
])("the local backend with %j has the workspace %s in %s", async (settings, workspace, path) => {
  const directory = folderWith({});
  mkdirSync(dirname(join(directory, path)), { recursive: true });
  writeFileSync(join(directory, path), stateFrom(path));
  const { outputs } = await readBackendState({ type: "local", settings, workspace, directory, env: {} });
  expect(outputs.get("from")?.valueJson).toBe(`"${path}"`);
});

test.each([
  [{ type: "gcs" }, 'the backend "gcs" cannot be read, only "local" and "s3"'],
  [{ settings: { file: SECRET } }, 'the backend\'s setting "file" is not supported'],
  [{ settings: { path: [SECRET] } }, 'the backend\'s setting "path" has the wrong type'],
  [{ workspace: "../a" }, '"../a" is not a name for a workspace'],
  [{ workspace: ".." }, '".." is not a name for a workspace'],
  [{ workspace: "" }, '"" is not a name for a workspace'],
])("%j is refused", async (change, message) => {
  const backend = { type: "local", settings: {}, directory: folderWith({}), env: {}, ...change };
  expect(await failureOf(readBackendState(backend))).toBe(`TERRAFORM_BACKEND_INVALID: ${message}`);
});
