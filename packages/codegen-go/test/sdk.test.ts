import { openPackage } from "@purlin/schema";
import { startEmitter } from "../../codegen-core/test/support/emitter.js";
import { AWKWARD, SHOP } from "../../codegen-core/test/support/fixtures.js";
import { expectGolden } from "../../codegen-core/test/support/golden.js";
import { comment } from "../src/comments.js";
import { component } from "../src/component.js";
import { moduleVersion, pathsOf } from "../src/paths.js";

const emitter = await startEmitter(component);
const shopWith = (go: Record<string, string | boolean | Record<string, string>>) => ({ ...SHOP, language: { go } });

test("the generic form of a resource and its types", async () => {
  const { "shop/x/shelf.go": resource = "", "shop/x/types.go": types = "" } = await emitter.sdk(
    shopWith({ generics: "side-by-side" }),
  );
  expectGolden(import.meta.url, "sdk-shop-generic", { "shop/x/shelf.go": resource, "shop/x/types.go": types });
});

test.each([
  [{ generics: "only-generics" }, "shop/shelf.go", "pulumix.Input[string]"],
  [{ generateResourceContainerTypes: true }, "shop/shelf.go", "type ShelfArray []ShelfInput"],
  [{ internalModuleName: "utilities" }, "shop/utilities/support.go", "package utilities"],
  [{ moduleToPackage: { checkout: "front/desk" } }, "shop/front/desk/till.go", "package desk"],
  [
    { packageImportAliases: { "example.com/pulumi-shop/sdk/go/shop": "root" } },
    "shop/checkout/till.go",
    "root.ShelfInput",
  ],
  [{ liftSingleValueMethodReturns: true }, "shop/checkout/till.go", "(result pulumi.IntOutput, err error)"],
  [{ rootPackageName: "store" }, "shelf.go", "package store"],
])("the option %j changes %s", async (go, path, text) => {
  expect((await emitter.sdk(shopWith(go)))[path]).toContain(text);
  expect((await emitter.sdk(SHOP))[path] ?? "").not.toContain(text);
});

test.each([
  ["disableFunctionOutputVersions", "shop/getPrice.go", "GetPriceOutput"],
  ["disableInputTypeRegistrations", "shop/types.go", "RegisterInputType"],
  ["disableObjectDefaults", "shop/types.go", "Defaults()"],
])("%s takes something out of %s", async (option, path, text) => {
  expect((await emitter.sdk(SHOP))[path]).toContain(text);
  expect((await emitter.sdk(shopWith({ [option]: true })))[path]).not.toContain(text);
});

test.each([
  [{}, "example.com/pulumi-p/sdk/go/p", "example.com/pulumi-p/sdk"],
  [{ namespace: "acme", version: "3.0.0" }, "github.com/acme/pulumi-p/sdk/v3/go/p", "github.com/acme/pulumi-p/sdk/v3"],
  [
    { repository: "https://example.org/a/b", meta: { supportPack: true } },
    "example.org/a/b/sdk/go/p",
    "example.org/a/b/sdk/go",
  ],
  [{ language: { go: { importBasePath: "example.org/sdk/go/q" } } }, "example.org/sdk/go/q", "example.org/sdk"],
  [{ language: { go: { modulePath: "example.org/m" } } }, "example.org/m/p", "example.org/m"],
])("the paths of %j", (spec, importBase, publishedModule) => {
  expect(pathsOf(openPackage({ name: "p", ...spec }))).toMatchObject({ importBase, publishedModule });
});

test.each([
  ["a/v3", "3.1.0+build", "v3.1.0"],
  ["a/v3", "4.0.0", "v3.0.0"],
  ["a", "1.2.0", "v1.2.0"],
  ["a", "2.0.0", "v0.0.0"],
])("the module %s at %s is required as %s", (module, version, required) => {
  expect(moduleVersion(module, version)).toBe(required);
});

test("go.mod points at local SDKs, and the support code has the package's parameters", async () => {
  const files = await emitter.sdk(AWKWARD, { localDependencies: { shop: "../shop" } });
  expect(files["go.mod"]).toContain('replace example.com/pulumi-shop/sdk/go => "../shop"');
  expect(files["awkward/internal/support.go"]).toContain(
    'const baseName = "bridge"\nconst baseVersion = "0.5.0"\nconst parameter = "aGVsbG8="',
  );
});

test.each([
  ["an undefined type", { $ref: "#/types/p:index:Lost" }, "any"],
  ["a type that would make two packages import each other", { $ref: "#/types/p:m:B" }, "any"],
  ["a union with an enum", { oneOf: [{ type: "string" }, { $ref: "#/types/p:index:E" }] }, "*string"],
  [
    "a map of arrays of objects",
    { type: "object", additionalProperties: { type: "array", items: { $ref: "#/types/p:index:A" } } },
    "map[string][]A",
  ],
])("a field of %s", async (_, field, type) => {
  const types = {
    "p:index:A": { properties: { field } },
    "p:index:E": { type: "string", enum: [{ value: "e" }] },
    "p:m:B": { properties: { back: { $ref: "#/types/p:index:A" } } },
  };
  expect((await emitter.sdk({ name: "p", types }))["p/types.go"]).toContain(`\tField ${type} \`pulumi:"field"\``);
});

test.each([
  ["A.\n\nExample Usage\n\nB.", ["// A.", "//", "// Example Usage.", "//", "// B."]],
  ["## Title\n  - item", ["// # Title", "// - item"]],
  ["+build linux", ["// \\+build linux"]],
])("the description %j is written so that gofmt leaves it", (description, lines) => {
  expect(comment({ description })).toEqual(lines);
});

test("signatures for the reference", async () => {
  const { importStatement, signatures } = await emitter.describe(SHOP);
  expect([importStatement, signatures["shop:checkout:Till"]]).toEqual([
    'import "example.com/pulumi-shop/sdk/go/shop"',
    "// example.com/pulumi-shop/sdk/go/shop/checkout\nfunc NewTill(ctx *pulumi.Context, name string, args *TillArgs, opts ...pulumi.ResourceOption) (*Till, error)",
  ]);
});

test.each([
  [{}, "a = recover(secret(1), 2)", "Go's SDK cannot recover from an output that has failed"],
  [{ generics: "only-generics" }, 'resource "a" "shop:checkout:Till" {}', "the Go SDK of shop has only generic types"],
  [
    { disableFunctionOutputVersions: true },
    'a = invoke("shop:checkout:addTax", 1)',
    "no form of shop:checkout:addTax that takes outputs",
  ],
])("with the options %j, the program %s is refused", async (go, source, message) => {
  const { problems } = await (
    await startEmitter(component, [shopWith(go)])
  ).program({ sources: { "main.pp": source } });
  expect(problems).toEqual([expect.stringContaining(message)]);
});

test("a component's constructor does not take the name of another component", async () => {
  const main = 'component "a" "./net" {}\ncomponent "b" "./new-net" {}';
  const { files } = await emitter.program({ sources: { "main.pp": main, "net/main.pp": "", "new-net/main.pp": "" } });
  expect(
    Object.values(files)
      .join("")
      .match(/^(type|func) NewNet\b/gm),
  ).toEqual(["func NewNet"]);
});
