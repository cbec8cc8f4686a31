import { expect, test } from "@jest/globals";
import { isInside } from "../src/paths.js";

test.each([
  ["/a/b", "/a/b", true],
  ["/a/b/c", "/a/b/", true],
  ["/a/b/..c", "/a/b", true],
  ["/a", "/", true],
  ["/a/bc", "/a/b", false],
  ["/a", "/a/b", false],
  ["/a/b/../c", "/a/b", false],
])("whether %s is inside %s: %s", (path, folder, expected) => {
  expect(isInside(path, folder)).toBe(expected);
});
