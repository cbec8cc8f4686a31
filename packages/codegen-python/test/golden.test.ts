// `_utilities.py` is left out of the golden files: it is `runtime/utilities.py` with a few constants filled in.
import { checkSuite } from "../../codegen-core/test/support/check-suite.js";
import { startEmitter, without } from "../../codegen-core/test/support/emitter.js";
import { emitterSuite, programEmitterSuite } from "../../codegen-core/test/support/emitter-suite.js";
import { AWKWARD, PROGRAMS, SHOP } from "../../codegen-core/test/support/fixtures.js";
import { expectGolden } from "../../codegen-core/test/support/golden.js";
import { component } from "../src/component.js";

const emitter = await startEmitter(component);

emitterSuite(component);
programEmitterSuite(component);
checkSuite(component, "__main__.py", { "handler.py": "print 'not a part of the program'" });

test("the SDK of an ordinary package", async () => {
  expectGolden(import.meta.url, "sdk-shop", without(await emitter.sdk(SHOP), /_utilities\.py/));
});

test("the SDK of a package with awkward names and text", async () => {
  expectGolden(import.meta.url, "sdk-awkward", without(await emitter.sdk(AWKWARD), /_utilities\.py|provider\.py/));
});

test.each(PROGRAMS)("the program %s", async (name) => {
  expectGolden(import.meta.url, `program-${name}`, await emitter.project(name));
});

test.each([
  [10, 'box={"p0": "a"}'],
  [7000, 'box=typing.cast(typing.Any, {"p0": "a"})'],
])("a literal for an SDK whose types have %d properties is written as %s", async (count, code) => {
  const properties = Object.fromEntries(Array.from({ length: count }, (_, at) => [`p${at}`, { type: "string" }]));
  const schema = {
    name: "big",
    types: { "big:index:Box": { type: "object", properties } },
    resources: { "big:index:Crate": { inputProperties: { box: { $ref: "#/types/big:index:Box" } } } },
  };
  const sources = { "main.pp": 'resource "it" "big:index:Crate" {\n  box = { p0 = "a" }\n}\n' };
  expect((await (await startEmitter(component, [schema])).program({ sources })).files["__main__.py"]).toContain(code);
});
