import { prose } from "../src/comments.js";

const BUCKET = "#/resources/cloud:storage:LogBucket";

test.each([
  [BUCKET, "python", "LogBucket"],
  [`${BUCKET}/properties/keepDays`, "nodejs", "keepDays"],
  [`${BUCKET}/inputProperties/keepDays`, "python", "keep_days"],
  [`${BUCKET}/properties/keepDays`, "go", "KeepDays"],
  ["#/functions/cloud:storage:getBucket", "python", "get_bucket"],
])("a reference to %s reads in %s as %s", (reference, language, name) => {
  expect(prose(`See {{% ref ${reference} %}}.`, language)).toBe(`See ${name}.`);
});
