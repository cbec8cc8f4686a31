import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { projectInMemory } from "../src/index.js";

const schema = (name: string) =>
  new Ajv({ strict: false }).compile(
    JSON.parse(readFileSync(new URL(`../schemas/${name}.json`, import.meta.url), "utf8")),
  );
const isProject = schema("project");

test.each<[boolean, object]>([
  [
    true,
    {
      runtime: { name: "python", options: { toolchain: "uv" } },
      backend: { url: "s3://b" },
      options: { refresh: "always" },
    },
  ],
  [
    true,
    {
      config: {
        a: 1,
        b: { type: "array", items: { type: "integer" }, default: [1] },
        c: { region: "x" },
        d: { secret: true },
      },
    },
  ],
  [
    true,
    {
      packages: { a: "aws@7.0.0", b: { source: "../b" } },
      plugins: { providers: [{ name: "c", path: "c" }] },
      resources: {},
    },
  ],
  [false, { name: "no spaces" }],
  [false, { options: { refresh: "never" } }],
  [false, { config: { a: { type: "number" } } }],
  [false, { config: { a: { default: 1, value: 2 } } }],
  [false, { config: { a: { secret: "yes" } } }],
  [false, { config: [] }],
  [false, { packages: { a: { version: "1.0.0" } } }],
  [false, { plugins: { providers: [{ name: "c" }] } }],
])("the schema and the reader agree on %s for %j", async (isValid, settings) => {
  const project = { name: "p", ...settings };
  const isRead = await projectInMemory(project, "/").then(
    () => true,
    () => false,
  );
  expect([isProject(project), isRead]).toEqual([isValid, isValid]);
});

test("the schema of a stack file", () => {
  const files = [
    null,
    { config: { "a:b": { secure: "x" } }, environment: ["e"] },
    { config: { "a:b:c": 1 } },
    { environment: "e" },
  ];
  expect(files.map((file) => schema("stack")(file))).toEqual([true, true, false, false]);
});
