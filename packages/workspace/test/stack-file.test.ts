import { readdirSync, readFileSync } from "node:fs";
import { ciphertextsIn, findProject, parseConfigKey, projectInMemory, StackFile } from "../src/index.js";
import { folderWith } from "./folder.js";

async function load(text: string) {
  const project = (await findProject(folderWith({ "Pulumi.yaml": "name: p", "Pulumi.dev.yml": text })))!;
  return { project, file: await StackFile.load(project, "dev") };
}

test.each([
  ["size", false, { key: "p:size", path: [] }],
  ["aws:config:region", false, { key: "aws:region", path: [] }],
  ["a.b[0]", false, { key: "p:a.b[0]", path: [] }],
  ["a.b[0]", true, { key: "p:a", path: ["b", 0] }],
  ["a.b:c", true, { key: "p:a", path: ["b:c"] }],
  ['aws:["a.b"].secure', true, { key: "aws:a.b", path: ["secure"] }],
])("the config key %s, as a path: %s", (text, isPath, expected) => {
  expect(parseConfigKey(text, "p", isPath)).toEqual(expected);
});

test.each(["a:b:c", "[0]"])("%s is no config key", (text) => {
  expect(() => parseConfigKey(text, "p", true)).toThrow("is not a config key");
});

test.each([
  ["config:\n  a: text\n", "a.b", 1234567890123456789n, "config:\n  a:\n    b: 1234567890123456789\n"],
  ["config: {a: {secure: x}}", "a.b", 1, 'config: {"a": {"b":1}}'],
  ["config: {}", "a[1]", "x", 'config: {"p:a": [null,"x"]}'],
  ["config:\n  a:\n    b: 1\n", "a.secure", "0X1F", 'config:\n  a:\n    b: 1\n    secure: "0X1F"\n'],
  ["config:\n  a: 1\n", "a", "x\u2028\x7f", 'config:\n  a: "x\\u2028\\u007f"\n'],
  ["config: {a: {secure: x}}", "a.secure", undefined, "config: {a: {secure: x}}"],
])("in %j, %s is set", async (before, path, value, after) => {
  const { file } = await load(before);
  file.set(parseConfigKey(path, "p", true), value);
  await file.save();
  expect(readFileSync(file.path, "utf8")).toBe(after);
});

test.each([
  ["config: {}", "a.secure", "x", "p:a would have only the key `secure`"],
  ["config: {a: {secure: x, b: 1}}", "a.b", undefined, "p:a would have only the key `secure`"],
  ["config: {a: {b: {secure: x}}}", "a.b.c", 1, "p:a.b is not a map"],
  ["config: {a: [1]}", "a[2]", 1, "p:a has only 1 items"],
  ["config: {}", "a[999999999999]", 1, "p:a has only 0 items"],
])("in %j, a change of %s is refused", async (before, path, value, message) => {
  const { file } = await load(before);
  expect(() => file.set(parseConfigKey(path, "p", true), value)).toThrow(message);
});

test("a new key replaces the old one and each ciphertext, shared or folded, and comments stay", async () => {
  const { file } = await load(
    'encryptionsalt: v1:salt\nconfig:\n  # why\n  a: &a {secure: "v1:A:A"}\n  b: *a\n  c:\n    - secure: "v1:B\\\n        :B"\n',
  );
  expect(file.secretsProvider).toEqual({ type: "passphrase", state: { salt: "v1:salt" } });
  const provider = { type: "cloud", state: { url: "awskms://k", encryptedkey: "a2V5" } };
  file.setSecretsProvider(provider);
  file.replaceCiphertexts(
    new Map([
      ["v1:A:A", "v1:C:C"],
      ["v1:B:B", "v1:D:D"],
    ]),
  );
  await file.save();
  expect([file.secretsProvider, ciphertextsIn(file.values().values())]).toEqual([
    provider,
    ["v1:C:C", "v1:C:C", "v1:D:D"],
  ]);
  expect(readFileSync(file.path, "utf8")).toMatch(/^config:\n {2}# why\n/);
});

test("a file is backed up under a free name, moved with its extension, and removed", async () => {
  const { project, file } = await load("config: {a: 1}");
  await file.backUp();
  await file.backUp();
  await file.moveTo(await StackFile.load(project, "prod"));
  const backups = ["Pulumi.dev.yml.bak", "Pulumi.dev.yml.bak.bak"];
  expect(readdirSync(project.directory).sort()).toEqual([...backups, "Pulumi.prod.yml", "Pulumi.yaml"]);
  await (await StackFile.load(project, "prod")).remove();
  expect(readdirSync(project.directory).sort()).toEqual([...backups, "Pulumi.yaml"]);
});

test("a project in memory keeps its stack files there", async () => {
  const project = await projectInMemory({ name: "p" }, folderWith());
  const file = await StackFile.load(project, "dev");
  file.set(parseConfigKey("a.b", "p", true), "x");
  await file.save();
  await (await StackFile.load(project, "dev")).moveTo(await StackFile.load(project, "prod"));
  expect((await StackFile.load(project, "dev")).exists).toBe(false);
  expect((await StackFile.load(project, "prod")).values().get("p:a")).toEqual({ b: "x" });
  expect(readdirSync(project.directory)).toEqual([]);
});

test("an empty environment counts as none", async () => {
  expect((await load("environment: []")).file.environment).toBeUndefined();
  expect((await load("environment: {imports: [a, {b: {merge: false}}]}")).file.imports()).toEqual(["a", "b"]);
});
