import { cleanDescription, commentLines } from "../src/comments.js";

const BUCKET = "#/resources/cloud:storage:LogBucket";

test.each([
  [BUCKET, "python", "LogBucket"],
  [`${BUCKET}/properties/keepDays`, "nodejs", "keepDays"],
  [`${BUCKET}/inputProperties/keepDays`, "python", "keep_days"],
  [`${BUCKET}/properties/keepDays`, "go", "KeepDays"],
  ["#/functions/cloud:storage:getBucket", "python", "get_bucket"],
])("a reference to %s reads in %s as %s", (reference, language, name) => {
  expect(cleanDescription(`See {{% ref ${reference} %}}.`, language)).toBe(`See ${name}.`);
});

const EXAMPLES = "Use it:\n\n```typescript\nts();\n```\n\n```python\npy()\n```\n\n```sh\nrun\n```";

test.each([
  ["other languages' examples", EXAMPLES, "python", "Use it:\n\n```python\npy()\n```\n\n```sh\nrun\n```"],
  ["no example, without a language", EXAMPLES, undefined, EXAMPLES],
  ["no example that is in only one language", "```go\nx\n```", "python", "```go\nx\n```"],
  ["markup around examples", "{{% examples %}}\na\n{{% /examples %}}", "go", "a"],
  ["other languages' names", '<span pulumi-lang-go="`A`" pulumi-lang-python="`a_`">`a`</span>', "python", "`a_`"],
  ["names with quotes", '<span pulumi-lang-python=""a_"" pulumi-lang-go=""A"">"a"</span>', "python", '"a_"'],
  ["control characters and odd line ends", "a\0\u202e \r\nb\u2028c\n\n\n\nd", "go", "a\nb\nc\n\nd"],
])("cleaning a description removes %s", (_, description, language, cleaned) => {
  expect(cleanDescription(description, language)).toBe(cleaned);
});

test("a deprecation is a paragraph of its own", () => {
  expect(commentLines({ description: "A.", deprecation: "Use B." }, "go", "Deprecated:")).toEqual([
    "A.",
    "",
    "Deprecated: Use B.",
  ]);
  expect(commentLines({}, "go", "Deprecated:")).toEqual([]);
});
