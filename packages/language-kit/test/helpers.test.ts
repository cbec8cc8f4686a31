import {
  allowsSpeedPatches,
  assertSdkVersion,
  findUpwards,
  optionReader,
  pluginFrom,
  readJsonFile,
  requireExecutable,
} from "../src/index.js";
import { Folder, Project } from "./harness.js";

test("runtime options are read by their type", () => {
  const read = optionReader({ text: "a", flag: false, empty: "", none: null }, ["text", "flag", "empty", "none"]);
  expect([read.text("text"), read.flag("flag"), read.choice("text", ["a"])]).toEqual(["a", false, "a"]);
  expect([read.text("empty"), read.flag("none"), read.choice("none", ["a"])]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(() => read.text("flag")).toThrow('"flag" has to be a string');
  expect(() => read.flag("text")).toThrow("has to be true or false");
  expect(() => read.choice("text", ["b", "c"])).toThrow("has to be one of b, c");
  expect(() => optionReader({ txet: "a" }, ["text"])).toThrow('"txet" is not one of text');
});

test("an SDK that is too old is refused, and one without a real version is not", () => {
  expect(() => assertSdkVersion("sdk", "v3.124.9", "")).toThrow("has sdk 3.124.9, and needs 3.125.0 or later");
  for (const version of ["3.125.0", "3.0.0", "", "${VERSION}"])
    expect(() => assertSdkVersion("sdk", version, "")).not.toThrow();
});

test.each([
  ["3.125.0", true],
  ["3.200.0", true],
  ["3.200.1", false],
  ["3.150.0-alpha.1", false],
  ["3.0.0", false],
  ["", false],
])("with tests up to 3.200.0, the SDK %j is patched for speed: %s", (version, expected) => {
  expect(allowsSpeedPatches({ env: {} }, version, "3.200.0")).toBe(expected);
  expect(allowsSpeedPatches({ env: { PURLIN_DISABLE_SDK_SPEEDUPS: "true" } }, version, "3.200.0")).toBe(false);
});

test("a plugin file overrides what its package implies", () => {
  const implied = { name: "aws", version: "1.0.0" };
  const parameterization = { name: "cloud", version: "2.0.0", value: "aGk=" };
  expect(pluginFrom({ resource: false }, implied, "")).toEqual([]);
  expect(pluginFrom({ resource: true }, implied, "")).toMatchObject([{ kind: "resource", ...implied }]);
  expect(pluginFrom({ resource: true, name: "bridge", parameterization }, implied, "")).toMatchObject([
    { name: "bridge", version: "1.0.0", parameterization: { name: "cloud", value: Buffer.from("hi") } },
  ]);
  expect(() => pluginFrom({ resource: true }, { name: undefined, version: "" }, "a.json")).toThrow(
    "a.json does not name",
  );
});

test("a JSON file may be absent or start with a byte order mark, and may not be broken", async () => {
  const folder = new Folder({ "marked.json": `\uFEFF{"a":1}`, "broken.json": "{" });
  const read = (name: string) => readJsonFile(folder.path(name));
  expect(await Promise.all(["marked.json", "absent", "marked.json/x"].map(read))).toEqual([
    { a: 1 },
    undefined,
    undefined,
  ]);
  await expect(read("broken.json")).rejects.toThrow("broken.json cannot be read");
});

test("the nearest file and the first executable win", async () => {
  const project = new Project({ "a.lock": "", "sub/b.lock": "" }).tool("second");
  expect(findUpwards(project.path("sub/deep"), ["a.lock", "b.lock"])).toBe(project.path("sub/b.lock"));
  expect(findUpwards(project.root, ["absent.lock"])).toBeUndefined();
  expect(await requireExecutable(project, ["first", "second"], "")).toBe(project.path(".bin/second"));
  await expect(requireExecutable(project, ["first"], "Get it.")).rejects.toMatchObject({
    code: "TOOLCHAIN_MISSING",
    hint: "Get it.",
  });
});
