import { checkSuite } from "../../codegen-core/test/support/check-suite.js";
import { startEmitter, without } from "../../codegen-core/test/support/emitter.js";
import { emitterSuite, programEmitterSuite } from "../../codegen-core/test/support/emitter-suite.js";
import { AWKWARD, PROGRAMS, SHOP } from "../../codegen-core/test/support/fixtures.js";
import { expectGolden } from "../../codegen-core/test/support/golden.js";
import { component } from "../src/component.js";

const emitter = await startEmitter(component);

emitterSuite(component);
programEmitterSuite(component);
checkSuite(component, "index.ts");

test("the SDK of an ordinary package", async () => {
  expectGolden(import.meta.url, "sdk-shop", await emitter.sdk(SHOP));
});

test("the SDK of a package with awkward names and text", async () => {
  expectGolden(
    import.meta.url,
    "sdk-awkward",
    without(await emitter.sdk(AWKWARD), /utilities\.ts|tsconfig|provider\.ts/),
  );
});

test.each(PROGRAMS)("the program %s", async (name) => {
  expectGolden(import.meta.url, `program-${name}`, await emitter.project(name));
});
