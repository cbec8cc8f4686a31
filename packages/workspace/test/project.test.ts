import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProject, resolveConfig, StackFile } from "../src/index.js";

const root = mkdtempSync(join(tmpdir(), "purlin-project-"));
afterAll(() => rmSync(root, { recursive: true }));

async function load(projectText: string | Buffer, stackText: string | Buffer = "") {
  const folder = mkdtempSync(join(root, "p"));
  writeFileSync(join(folder, "Pulumi.yaml"), projectText);
  writeFileSync(join(folder, "Pulumi.dev.yml"), stackText);
  const project = (await findProject(join(folder, "below")))!;
  const stack = await StackFile.load(project, "dev");
  return {
    stack,
    config: Object.fromEntries(resolveConfig(project, stack, true)),
  };
}

test("stack values beat the project's, and scalars stay as typed", async () => {
  const { config } = await load(
    "name: p\nconfig:\n  size: 1.50\n  zone: {default: a}\n  aws:region: {value: x}\n",
    "config:\n  p:config:zone: 007\n  list: [1, two]\n",
  );
  expect(config).toEqual({ "p:size": "1.50", "p:zone": "007", "aws:region": "x", "p:list": [1, "two"] });
});

test("UTF-16 is read, and written back as it was", async () => {
  const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");
  const { stack } = await load(utf16("name: p\r\n"), utf16("config:\r\n  p:a: é\r\n"));
  stack.set({ key: "p:b", path: [] }, "x");
  await stack.save();
  expect(readFileSync(stack.path).equals(utf16("config:\r\n  p:a: é\r\n  p:b: x\r\n"))).toBe(true);
});

test.each([
  ["runtime: nodejs\n", "", "Pulumi.yaml:1: the project needs a `name`"],
  ["name: p\nruntime:\n\tname: nodejs\n", "", "Pulumi.yaml:3: Tabs"],
  ["name: p\nruntime:\u00a0go\nmain: x\n", "", "Pulumi.yaml:2: the colon is followed by a no-break space"],
  ["name: p\nrequiredPulumiVersion: '>=4'\n", "", "Pulumi.yaml:2: this requires Pulumi >=4"],
  ["name: p\nconfig:\n  port: {type: integer}\n", "", "Pulumi.yaml:3: the config key p:port has no value"],
  ["name: p\nconfig:\n  port: {type: integer}\n", "config: {port: high}", 'of the type "integer"'],
  ["name: p\nconfig:\n  key: {secret: true}\n", "config: {key: plain}", "has to be a secret"],
  ["name: p\n", "config:\n  a: 1\n  p:a: 2\n", "Pulumi.dev.yml:3: p:a is set twice"],
  ["name: p\n", "config: &a {b: *a}", "contains itself"],
  ["name: p\n", Buffer.from("config: {a: é}", "latin1"), "Save it as UTF-8|not in UTF-8"],
])("%j with %j is refused", async (project, stack, message) => {
  await expect(load(project, stack)).rejects.toThrow(new RegExp(message));
});
