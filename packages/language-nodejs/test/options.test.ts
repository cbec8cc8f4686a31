import { readOptions } from "../src/options.js";

test("nodeargs are split as a shell would, and nothing in them is expanded", () => {
  expect(readOptions({ nodeargs: ` --a="b \\"c\\""  '$HOME x' d\\ e` }).nodeArgs).toEqual([
    '--a=b "c"',
    "$HOME x",
    "d e",
  ]);
});

test.each([{ nodeargs: '"open' }, { typescript: "no" }, { tsconfg: "x" }])("%j is refused", (options) => {
  expect(() => readOptions(options)).toThrow(`the runtime option "${Object.keys(options)[0]}"`);
});
