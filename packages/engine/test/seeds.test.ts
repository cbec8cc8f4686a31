import { newSeed } from "../src/plan/plan.js";

test("each seed is whole and its own, however many are drawn", () => {
  const seeds = Array.from({ length: 1000 }, newSeed);
  expect(seeds.every(({ length }) => length === 32)).toBe(true);
  expect(new Set(seeds.map((seed) => seed.toString("hex"))).size).toBe(1000);
});
