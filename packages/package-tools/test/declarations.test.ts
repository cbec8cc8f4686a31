import { type ResourceState, Secret } from "@purlin/model";
import { loadPackage, parseSchema } from "@purlin/schema";
import { declarationsOf } from "../src/programs/declarations.js";

const TYPE = "db:index:User";
const URN = `urn:pulumi:dev::p::${TYPE}::admin`;
const SCHEMA = {
  name: "db",
  types: { "db:index:Key": { type: "object", properties: { text: { type: "string", secret: true } } } },
  resources: {
    [TYPE]: {
      inputProperties: {
        login: { type: "string" },
        password: { type: "string", secret: true },
        keys: { type: "array", items: { $ref: "#/types/db:index:Key" } },
        tags: { type: "object", additionalProperties: { type: "string" } },
      },
    },
  },
};

test("the code of an import has no secret, whether the state or the schema calls it one", async () => {
  const schema = await loadPackage(await parseSchema(JSON.stringify(SCHEMA), "db"), () => Promise.resolve(undefined));
  const inputs = {
    login: "root",
    password: "hunter1",
    keys: [{ text: "hunter2" }],
    tags: { token: new Secret("hunter3") },
  };
  const user = { urn: URN, type: TYPE, custom: true, inputs } as unknown as ResourceState;
  const { source, secrets } = await declarationsOf([user], new Map([[URN, user]]), () =>
    Promise.resolve(schema.resource(TYPE)),
  );
  expect(source).not.toContain("hunter");
  expect(source).toMatch(/login += "root"/);
  expect(source).toMatch(/config "adminPassword" "string" \{\s+secret = true/);
  expect(secrets.map(({ key, path }) => [key, path]).sort()).toEqual([
    ["adminKeys0Text", "keys[0].text"],
    ["adminPassword", "password"],
    ["adminTagsToken", "tags.token"],
  ]);
});
