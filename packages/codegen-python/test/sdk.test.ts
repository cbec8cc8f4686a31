import { startEmitter } from "../../codegen-core/test/support/emitter.js";
import { AWKWARD, SHOP } from "../../codegen-core/test/support/fixtures.js";
import { component } from "../src/component.js";
import { pypiVersion } from "../src/manifest.js";

const emitter = await startEmitter(component);

test.each([
  [{ packageName: "store" }, "store/shelf.py", "import store._utilities as _utilities"],
  [{ pythonRequires: ">=3.12" }, "pyproject.toml", 'requires-python = ">=3.12"'],
  [{ requires: { Py_Yaml: ">=6" } }, "pyproject.toml", '"py-yaml>=6",'],
  [{ readme: "Read me." }, "README.md", "Read me."],
  [{ moduleNameOverrides: { checkout: "front/desk" } }, "pulumi_shop/front/desk/till.py", "class Till("],
  [{ inputTypes: "classes" }, "pulumi_shop/__init__.py", '"_inputs": ["SizeArgs"]'],
  [{ nullOutputsAreKnown: true }, "pulumi_shop/shelf.py", "_utilities.know_null_outputs(__self__, props, opts, ["],
  [{ liftSingleValueMethodReturns: true }, "pulumi_shop/checkout/till.py", ".apply(lambda result: result.cents)"],
])("the option %j changes %s", async (python, path, text) => {
  expect((await emitter.sdk({ ...SHOP, language: { python } }))[path]).toContain(text);
  expect((await emitter.sdk(SHOP))[path] ?? "").not.toContain(text);
});

test.each([
  ["1.2.3", "1.2.3"],
  ["1.2.3-alpha.4", "1.2.3a4"],
  ["1.2.3-rc1", "1.2.3rc1"],
  ["1.2.3-dev.0+abc-def", "1.2.3.dev0+abc.def"],
  ["1.2.3-nightly", "1.2.3+nightly"],
  ["", "0.0.0"],
])("the version %j is %s on PyPI", (version, converted) => {
  expect(pypiVersion(version)).toBe(converted);
});

test("the support code gets the package's name, version and parameters", async () => {
  expect((await emitter.sdk(AWKWARD))["pulumi_awkward/_utilities.py"]).toContain(`
NAME: str = "awkward"
VERSION: str = "2.0.0-beta.1"
SERVER: str = "https://plugins.example.com"
REGISTRATION: dict[str, Any] = {"base_provider_name": "bridge", "base_provider_version": "0.5.0", `);
});

test("signatures for the reference", async () => {
  const { importStatement, signatures } = await emitter.describe(SHOP);
  expect([importStatement, signatures["shop:index:getPrice"]]).toEqual([
    "import pulumi_shop as shop",
    "shop.get_price(\n    item: Optional[str] = None,\n    opts: Optional[pulumi.InvokeOptions] = None,\n)",
  ]);
});

const shelf = (body: string) => `resource "a" "shop:index:Shelf" {\n${body}\n}`;

test.each([
  [
    "uses classes where the SDK has no TypedDicts",
    shelf('label = "a"\nsize = { widthCm = 1 }'),
    "size=shop.SizeArgs(width_cm=1)",
  ],
  [
    "exports an SDK's object by its wire names",
    `${shelf('label = "a"')}\noutput "b" { value = a.size }`,
    "a.size.apply(by_wire_names)",
  ],
  [
    "captures a loop's variable in a lambda",
    "a = secret(1)\nb = [for x in [1, 2] : a + x]",
    "a.apply(lambda a_value, x=x: a_value + x)",
  ],
])("a program %s", async (_, source, code) => {
  const withClasses = await startEmitter(component, [{ ...SHOP, language: { python: { inputTypes: "classes" } } }]);
  expect((await withClasses.program({ sources: { "main.pp": source } })).files["__main__.py"]).toContain(code);
});
