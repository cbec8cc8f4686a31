import { gzip } from "../src/gzip/gzip.js";
import { digestOf, seededText } from "./seeded-text.js";

// The digests are from OpenTofu 1.11.5. Each text repeats bytes that Go has dropped from its buffer by then.
test.each([
  [3, "c4215a98a1c992f478b581d3f27b8b762afd76cb"],
  [14, "1d5200db78df7e10f9e554a758e5eba7ae6ad1b7"],
  [21, "eb68b12195d43c3b3df404d86376a6c7563a69ef"],
])("the text of the seed %d is compressed as by OpenTofu", (seed, digest) => {
  expect(digestOf(gzip(Buffer.from(seededText(seed))))).toBe(digest);
});
