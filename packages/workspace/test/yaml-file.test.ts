import { YamlFile } from "../src/yaml-file.js";

test.each(["", "%YAML 1.1\n---\n"])("a tagged value is text, a list or a map, after %j", (start) => {
  const lines = [
    "bytes: !!binary aGk=",
    "day: !!timestamp 2001-12-14",
    "bare: 2001-12-14",
    "set: !!set {a, b}",
    "pairs: !!omap [a: 1]",
  ];
  const file = new YamlFile("Pulumi.dev.yaml", start + lines.join("\n"));
  expect(file.value).toEqual({
    bytes: "hi",
    day: "2001-12-14",
    bare: "2001-12-14",
    set: { a: null, b: null },
    pairs: [{ a: 1 }],
  });
  expect(file.sourceAt(["bytes"])).toBe("hi");
});
