import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { filesUnder, FIXTURES, Sandbox } from "../support/sandbox.js";

const GARDEN = join(FIXTURES, "codegen/garden");
const SCHEMA = readFileSync(join(GARDEN, "schema.json"), "utf8");

function contentsOf(box: Sandbox, folder: string): Record<string, string> {
  const root = join(box.project, folder);
  return Object.fromEntries(filesUnder(root).map((path) => [relative(root, path), readFileSync(path, "utf8")]));
}

test("a reference to an undefined type fails the check, and is opaque in an SDK", async () => {
  const box = new Sandbox();
  box.write("schema.json", SCHEMA.replaceAll("#/types/garden:index:Layer", "#/types/garden:index:Lost"));
  expect(await box.fails("schema check schema.json")).toContain("garden has no type garden:index:Lost");
  await box.ok("schema check schema.json --allow-dangling-references");
  expect((await box.ok("package gen-sdk schema.json --language go")).stderr).toMatch(/warning: .*garden:index:Lost/);
  expect(box.read("sdk/go/garden/types.go")).toMatch(/Top +any /);
});

test("emitters in their own processes write the same SDKs", async () => {
  const box = new Sandbox();
  await box.ok(["package", "gen-sdk", GARDEN, "--out", "first"]);
  await box.ok(["package", "gen-sdk", GARDEN, "--out", "second"], { env: { PURLIN_ISOLATE: "1" } });
  expect(readdirSync(join(box.project, "first"))).toEqual(["go", "nodejs", "python"]);
  expect(contentsOf(box, "second")).toEqual(contentsOf(box, "first"));
});

test("a local SDK's overlays are compiled too", async () => {
  const box = new Sandbox();
  box.write("overlays/nodejs/index.ts", "export const own: number = 1;");
  await box.ok(["package", "gen-sdk", GARDEN, "--language", "nodejs", "--local", "--overlays", "overlays"]);
  expect(box.read("sdk/nodejs/bin/index.js")).toContain("exports.own = 1;");
});

test("get-schema and info read a plugin", async () => {
  const box = new Sandbox();
  expect(JSON.parse((await box.ok(["package", "get-schema", GARDEN])).stdout)).toEqual(JSON.parse(SCHEMA));
  expect((await box.ok("package info machine --resource File")).stdout).toMatch(/content[^]*sha256/);
  expect((await box.ok(["package", "info", GARDEN, "--module", "tools"])).stdout).toMatch(/addUp[^]*shout/);
  expect(await box.fails("package info machine --resource Nothing")).toContain("Nothing");
});

test("a Go SDK has a module of its own unless it is inside the one that publishes it", async () => {
  const box = new Sandbox();
  await box.ok(["package", "gen-sdk", GARDEN, "--language", "go"]);
  expect(box.read("sdk/go/go.mod")).toMatch(/^module example\.com\/pulumi-garden\/sdk\/go\n/);
  await box.ok("package pack-sdk go sdk/go");
  expect(contentsOf(box, "example.com_pulumi-garden_sdk_go")).toEqual(contentsOf(box, "sdk/go"));

  box.write("sdk/go.mod", "module example.com/pulumi-garden/sdk\n");
  await box.ok(["package", "gen-sdk", GARDEN, "--language", "go"]);
  expect(existsSync(join(box.project, "sdk/go/go.mod"))).toBe(false);
});
