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

test("stack values beat the project's, and a scalar is text", async () => {
  const { config } = await load(
    "name: p\nconfig:\n  size: 1.50\n  zone: {default: a}\n  aws:region: {value: x}\n",
    "config:\n  p:config:zone: 007\n  list: [1, two]\n",
  );
  expect(config).toEqual({ "p:size": "1.5", "p:zone": "7", "aws:region": "x", "p:list": [1, "two"] });
});

test.each(
  [
    ["1234567890123456789", "1234567890123456789", 1234567890123456789n],
    ["18446744073709551615", "18446744073709551615", 18446744073709552000],
    ["1.10", "1.1", 1.1],
    ["010", "8", 8],
    ["08", "8", 8],
    ["1_000", "1000", 1000],
    ["-0x1F", "-31", -31],
    ["0b101", "5", 5],
    ["1e6", "1000000", 1e6],
    ["-0.0", "0", 0],
    ["True", "true", true],
    ["~", "", null],
    ['!!int "0x10"', "16", 16],
    ["!!float 5", "5", 5],
    ["2001-1-2", "2001-01-02 00:00:00 +0000 UTC"],
    ["2001-12-14t21:59:43.10-05:00", "2001-12-14 21:59:43.1 -0500 -0500"],
    ...["yes", "12:30", "2023-02-29", "1e999", ".inf", "1.2.3"].map((text) => [text, text]),
    ["'1.10'", "1.10"],
    ["!!str 007", "007"],
  ].map(([written, own, inside = own]) => ({ written, own, inside })),
)("$written is $own", async ({ written, own, inside }) => {
  const { config } = await load("name: p", `config:\n  own: ${written}\n  list: [${written}]\n`);
  expect(config).toEqual({ "p:own": own, "p:list": [inside] });
});

test("the keys of a map are read like values", async () => {
  const { config } = await load("name: p", "config: {m: {0644: a, 1.10: b, 1e-7: c, '010': d}}");
  expect(config["p:m"]).toEqual({ 420: "a", 1.1: "b", "1e-07": "c", "010": "d" });
});

test("a dotted key of the project is a path, which fills in what the stack leaves out", async () => {
  const declared = [
    "etcd.replicas: { default: 3 }",
    "etcd.version: { default: old }",
    "etcd.tls.secure: 'true'",
    "zones[1]: b",
    "zones[0]: a",
    `'["a.b"]': 2001-12-14`,
    "aws:tags.team: core",
    "huge: 18446744073709551615",
  ];
  const { config } = await load(`name: p\nconfig:\n  ${declared.join("\n  ")}`, "config: {etcd: {version: new}}");
  expect(config).toEqual({
    "p:etcd": { replicas: 3, version: "new", tls: { secure: true } },
    "p:zones": ["a", "b"],
    "p:a.b": "2001-12-14T00:00:00Z",
    "aws:tags": { team: "core" },
    "p:huge": "18446744073709552000",
  });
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
  ["name: p\nconfig:\n  db.port: {type: integer}\n", "config: {db: {port: high}}", "p:db.port has to be of the type"],
  ["name: p\nconfig:\n  db.port: {type: integer}\n", "config: {db.port: 1}", "p:db.port has no value"],
  ["name: p\nconfig:\n  db.a.b: 1\n", "config: {db: {a: 1}}", "p:db.a is not a map"],
  ["name: p\nconfig:\n  db.: 1\n", "", 'Pulumi.yaml:3: "db." is not a config key'],
  ["name: p\n", "config:\n  a: !!int high\n", "Pulumi.dev.yml:2: the value is not what its tag !!int says"],
  ["name: p\n", "config: &a {b: *a}", "contains itself"],
  ["name: p\n", Buffer.from("config: {a: é}", "latin1"), "Save it as UTF-8|not in UTF-8"],
])("%j with %j is refused", async (project, stack, message) => {
  await expect(load(project, stack)).rejects.toThrow(new RegExp(message));
});
