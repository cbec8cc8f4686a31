import { hasClaim, matchesPattern } from "../src/access/claims.js";

test.each([
  ["repo:acme/*", "repo:acme/shop:ref:main", true],
  ["repo:acme/*", "x-repo:acme/shop", false],
  ["main", "main-2", false],
  ["main", "main\n", false],
  ["v1?", "v1", true],
  ["v1?", "v12", true],
  ["v1?", "v123", false],
  ["a.c", "a😀c", true],
  ["a.c", "ac", false],
  ["a\\.c", "abc", false],
  ["a\\.c\\*", "a.c*", true],
  ["(a|b)+", "a", false],
  ["", "", true],
  [`${"*a".repeat(50)}b`, "a".repeat(2000), false],
])("the pattern %s", (pattern, text, matches) => expect(matchesPattern(pattern, text)).toBe(matches));

test("a claim is found by its path, and an absent one or an object matches nothing", () => {
  const claims = { "a.b": { c: [7, true] }, empty: null };
  expect(["7", "true", "8"].map((pattern) => hasClaim(claims, '"a.b".c', pattern))).toEqual([true, true, false]);
  expect(["a.b.c", '"a.b"', "empty", "constructor.name"].filter((path) => hasClaim(claims, path, "*"))).toEqual([]);
});
