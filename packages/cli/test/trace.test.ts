import { resourceTimes } from "../src/diagnosis/resource-times.js";
import { parseTrace } from "../src/diagnosis/spans.js";

/** Each span is `[id, parent, start, end, tags]`, in milliseconds. */
function trace(...spans) {
  const zipkin = spans.map(([id, parentId, start, end, tags]) => ({
    ...{ id, parentId, tags, name: id },
    ...{ timestamp: start * 1000, duration: (end - start) * 1000 },
  }));
  return parseTrace(JSON.stringify(zipkin), "trace.json");
}

const critical = (nodes) =>
  nodes.flatMap((node) => (node.isCritical ? [node.span.id, ...critical(node.children)] : []));

test.each([
  ["ends just after its parent", [["slow", 10, 8003]], ["slow"]],
  [
    "ends just after its parent, beside a short one that ends later",
    [
      ["slow", 10, 8003],
      ["short", 7990, 8005],
    ],
    ["slow"],
  ],
  [
    "ends just after the next one began",
    [
      ["early", 0, 300],
      ["slow", 10, 7004],
      ["next", 7000, 8000],
    ],
    ["slow", "next"],
  ],
  [
    "was waited for, and not one that ran beside the next",
    [
      ["beside", 0, 7500],
      ["slow", 10, 7000],
      ["next", 7000, 8000],
    ],
    ["slow", "next"],
  ],
])("the critical path has a child that %s", (_, children, expected) => {
  const roots = trace(["run", undefined, 0, 8000], ...children.map(([id, start, end]) => [id, "run", start, end]));
  expect(critical(roots)).toEqual(["run", ...expected]);
  expect(roots[0].criticalTime).toBe(10_000);
});

test("a resource's work is its time without its waits, and without the resources that are deleted inside it", () => {
  const roots = trace(
    ["run", undefined, 0, 9000],
    ["queued", "run", 0, 9000, { "resource.urn": "queued" }],
    ["slot", "queued", 0, 8700, { wait: "slot" }],
    ["refresh", "run", 0, 100, { "resource.urn": "replaced" }],
    ["replaced", "run", 100, 5000, { "resource.urn": "replaced" }],
    ["dependent", "replaced", 100, 1100, { "resource.urn": "dependent" }],
    ["create", "replaced", 1100, 5000, { "step.op": "create-replacement", error: "true" }],
    ["intent", "create", 1100, 1150, { wait: "journal" }],
  );
  expect(resourceTimes(roots)).toMatchObject([
    { urn: "replaced", work: 3_950_000, journal: 50_000, operations: new Set(["create-replacement"]), hasFailed: true },
    { urn: "dependent", work: 1_000_000, hasFailed: false },
    { urn: "queued", work: 300_000, slot: 8_700_000, isCritical: true },
  ]);
});
