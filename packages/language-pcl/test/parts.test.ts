import { Secret, Unknown } from "@purlin/model";
import { UNDECIDED_RANGE_TOKEN } from "@purlin/pcl";
import { runOk, urnOf } from "./fake-monitor.js";

function preview(range: string, label = "range.value") {
  return runOk(
    `resource "a" "shop:index:Shelf" { label = "a" }
    ids = a.label == "a" ? [a.id, "b"] : []
    resource "each" "shop:index:Shelf" {
      options { range = ${range} }
      label = ${label}
    }`,
    { dryRun: true },
  );
}

test.each([
  ["ids", "range.value", "b"],
  ["length(ids)", "ids[range.key]", "b"],
  ["concat([for id in ids : [{ id = id }]]...)", "range.value.id", "b"],
  ["secret(ids)", "range.value", new Secret("b")],
  ["unsecret(secret(ids))", "range.value", "b"],
])("a preview of the range %s has every instance, and the values that are known", async (range, label, second) => {
  const { resources, requests } = await preview(range, label);
  expect(Object.keys(resources).filter((name) => name.startsWith("each"))).toHaveLength(2);
  expect(resources["each-1"]?.inputs.label).toEqual(second);
  expect([resources["each-0"]?.dependencies, requests.invoke]).toEqual([[urnOf("a")], undefined]);
});

test("an element that is not known stays so", async () => {
  expect((await preview("ids")).resources["each-0"]?.inputs.label).toBeInstanceOf(Unknown);
});

test("the engine is told of a range that is not known", async () => {
  expect((await preview('split(",", a.id)')).requests.invoke).toMatchObject([
    { tok: UNDECIDED_RANGE_TOKEN, args: { type: "shop:index:Shelf", name: "each" } },
  ]);
});
