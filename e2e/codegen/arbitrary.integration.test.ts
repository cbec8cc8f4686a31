import { join } from "node:path";
import fc from "fast-check";
import { sampleOf } from "../support/sample.js";
import { arbitrarySchema } from "./arbitrary-schema.js";
import { CHECKERS, generateAll, schemasIn, sdkSandbox } from "./checkers.js";

const seed = Number(process.env.PURLIN_SEED ?? 1);

/** Go's core SDK has types for some of these, and chance would rarely meet the others. */
function everyNesting(): object {
  const nested = (type: object, depth: number): object[] =>
    depth === 0
      ? [type]
      : [
          type,
          ...[
            { type: "array", items: type },
            { type: "object", additionalProperties: type },
          ].flatMap((each) => nested(each, depth - 1)),
        ];
  const leaves = [{ type: "boolean" }, { $ref: "pulumi.json#/Any" }, { $ref: "pulumi.json#/Archive" }];
  const properties = Object.fromEntries(leaves.flatMap((leaf) => nested(leaf, 4)).map((type, at) => [`p${at}`, type]));
  return { name: "p", resources: { "p:index:Nested": { properties, inputProperties: properties } } };
}

test(`the SDKs of generated schemas pass each language's checks (seed ${seed})`, async () => {
  const box = sdkSandbox();
  const schemas = sampleOf(fc.sample(arbitrarySchema, { seed, numRuns: 150, unbiased: true }), 50);
  schemas.forEach((schema, index) => box.write(`../schemas/s${index}.json`, JSON.stringify(schema, undefined, 1)));
  box.write("../schemas/nestings.json", JSON.stringify(everyNesting()));
  const names = Object.keys(await generateAll(box, schemasIn(join(box.root, "schemas"))));
  expect(names).toHaveLength(schemas.length + 1);
  let complaints = "";
  for (const check of Object.values(CHECKERS)) complaints += await check(box, names);
  expect(complaints).toBe("");
}, 3_600_000);
