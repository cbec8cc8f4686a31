import { fuzz } from "./fuzz/scenario.js";

test("400 seeded cases keep every rule, and have every kind of step", async () => {
  const { steps, checks } = await fuzz(1, 400);
  expect(Object.keys(steps).filter((op) => steps[op] === 0)).toEqual([]);
  expect(Object.keys(checks)).toHaveLength(2);
}, 400_000);
