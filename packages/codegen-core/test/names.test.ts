import type { EnumType, EnumValue } from "@purlin/schema";
import { camel, enumMemberName, identifier, Names, snake, title } from "../src/index.js";

test.each([
  ["bucketName", "bucketName", "BucketName", "bucketName", "bucket_name"],
  ["podIPs", "podIPs", "PodIPs", "podIPs", "pod_ips"],
  ["SHA256Hash", "SHA256Hash", "SHA256Hash", "sha256Hash", "sha256_hash"],
  ["ipv6Address", "ipv6Address", "Ipv6Address", "ipv6Address", "ipv6_address"],
  ["x-forwarded-for", "x_forwarded_for", "XForwardedFor", "xforwardedFor", "x_forwarded_for"],
  ["$ref", "_ref", "Ref", "ref", "_ref"],
  ["1st", "_1st", "X1st", "x1st", "_1st"],
  ["", "_", "X", "x", "_"],
])("the spellings of %j", (text, ...spellings) => {
  expect([identifier, title, camel, snake].map((convert) => convert(text))).toEqual(spellings);
});

test.each([
  [{ value: "t2.micro" }, "T2_Micro"],
  [{ value: "x", name: "extra large" }, "Extra_Large"],
  [{ value: "*" }, "Asterisk"],
  [{ value: 1 }, "One"],
  [{ value: 2.5 }, "Size_2_5"],
])("the enum member %j is called %s", (value, name) => {
  expect(enumMemberName(value as EnumValue, { name: "size" } as EnumType)).toBe(name);
});

test("a scope tries each choice, and then numbers the last", () => {
  const names = new Names(["a"]);
  expect([1, 2, 3].map(() => names.claim(["a", "b"]))).toEqual(["b", "b_", "b_2"]);
});

test("a name is free only if all that is derived from it is", () => {
  const names = new Names(["AArgs"]);
  expect(names.claim("A", (name) => [name, `${name}Args`])).toBe("A_");
  expect([names.has("A"), names.has("A_Args")]).toEqual([false, true]);
});

test("names of files differ by more than case", () => {
  expect(new Names(["Index"], { ignoresCase: true }).claim("index")).toBe("index_");
});
