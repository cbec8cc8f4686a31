import { nodeSdkRange } from "../src/sdk-range.js";

test.each([
  ["20.19.0", "~3.248.0"],
  ["22.0.0", "^3.248.0"],
  ["24.11.1", "^3.248.0"],
])("a project made on Node %s asks for the SDK %s", (node, range) => {
  expect(nodeSdkRange(node)).toBe(range);
});
