import { join } from "node:path";
import fc from "fast-check";
import { arbitrarySchema } from "./arbitrary-schema.js";
import { CHECKERS, generateAll, sdkSandbox } from "./checkers.js";

const seed = Number(process.env.PURLIN_SEED ?? 1);
const numRuns = process.env.PURLIN_LONG ? 150 : 12;

test(`the SDKs of generated schemas pass each language's checks (seed ${seed})`, async () => {
  const box = sdkSandbox();
  const schemas = fc.sample(arbitrarySchema, { seed, numRuns, unbiased: true });
  schemas.forEach((schema, index) => box.write(`../schemas/s${index}.json`, JSON.stringify(schema, undefined, 1)));
  const names = Object.keys(await generateAll(box, join(box.root, "schemas")));
  expect(names).toHaveLength(numRuns);
  let complaints = "";
  for (const check of Object.values(CHECKERS)) complaints += await check(box, names);
  expect(complaints).toBe("");
}, 3_600_000);
