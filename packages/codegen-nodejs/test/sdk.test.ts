import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { startEmitter } from "../../codegen-core/test/support/emitter.js";
import { AWKWARD, SHOP } from "../../codegen-core/test/support/fixtures.js";
import { component } from "../src/component.js";
import { differencesFromCompiler } from "./compiled.js";

const emitter = await startEmitter(component);

test.each([
  [{ packageName: "@acme/store" }, "package.json", '"name": "@acme/store"'],
  [{ packageDescription: "Ours." }, "package.json", '"description": "Ours."'],
  [{ dependencies: { a: "^1" } }, "package.json", '"a": "^1"'],
  [{ peerDependencies: { a: "^1" } }, "package.json", '"peerDependencies"'],
  [{ readme: "Read me." }, "README.md", "Read me."],
  [{ moduleToPackage: { checkout: "front/desk" } }, "front/desk/till.ts", "export class Till "],
  [{ compatibility: "tfbridge20" }, "types/input/index.ts", "export interface Size {"],
  [{ compatibility: "kubernetes20" }, "shelf.ts", "lockCode: pulumi.Output<string>;"],
  [{ liftSingleValueMethodReturns: true }, "checkout/till.ts", "total(args?: Till.TotalArgs): pulumi.Output<number>"],
])("the option %j changes %s", async (nodejs, path, text) => {
  expect((await emitter.sdk({ ...SHOP, language: { nodejs } }))[path]).toContain(text);
  expect((await emitter.sdk(SHOP))[path] ?? "").not.toContain(text);
});

test("a local SDK points at its compiled code, and at other local SDKs", async () => {
  const files = await emitter.sdk(AWKWARD, { local: true, localDependencies: { shop: "../shop" } });
  const manifest = JSON.parse(files["package.json"]!);
  expect(manifest).toMatchObject({ main: "bin/index.js", dependencies: { "@pulumi/shop": "file:../shop" } });
  expect(manifest).not.toHaveProperty("scripts");
});

test.each([SHOP, AWKWARD])(
  "the local SDK of $name has the code and the declarations that TypeScript would write",
  async (schema) => {
    expect(differencesFromCompiler(await emitter.sdk(schema, { local: true }))).toEqual([]);
  },
);

test("a parameterized package registers itself with its base plugin", async () => {
  expect((await emitter.sdk(AWKWARD))["utilities.ts"]).toMatch(
    /registerPackage\(\{\s+baseProviderName: "bridge",[^]*base64Parameter: "aGVsbG8="/,
  );
});

test("signatures for the reference", async () => {
  expect(await emitter.describe(SHOP)).toMatchObject({
    importStatement: 'import * as shop from "@pulumi/shop";',
    signatures: {
      "shop:checkout:Till":
        "new shop.checkout.Till(name: string, args?: TillArgs, opts?: pulumi.ComponentResourceOptions)",
      "shop:index:getPrice": "shop.getPrice(args: GetPriceArgs, opts?: pulumi.InvokeOptions): Promise<GetPriceResult>",
    },
  });
});

test("compiling gives code and declarations for each source, and skips what is built or installed", async () => {
  const folder = mkdtempSync(join(tmpdir(), "purlin-sdk-"));
  try {
    for (const path of ["a/b.ts", "a/c.d.ts", "bin/d.ts", "node_modules/e.ts"]) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), "export const b: number = 1;");
    }
    expect(await emitter.compile(folder)).toEqual({
      "a/b.js": expect.stringContaining("exports.b = 1;"),
      "a/b.d.ts": "export declare const b: number;\n",
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
});

describe("a plain method", () => {
  const source = 'resource "till" "shop:checkout:Till" {}\noutput "serial" { value = call(till, "serial") }';

  test("makes the root program asynchronous", async () => {
    const { files } = await emitter.program({ sources: { "main.pp": source } });
    expect(files["index.ts"]).toMatch(/export = async \(\) => \{[^]*serial: await till\.serial\(\)/);
  });

  test("is refused in a component", async () => {
    const { problems } = await emitter.program({
      sources: { "main.pp": 'component "a" "./a" {}', "a/main.pp": source },
    });
    expect(problems).toEqual(["a/main.pp:2: TypeScript can call a plain method only at the top of the root program"]);
  });
});
