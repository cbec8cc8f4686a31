import { Harness, newSqlite, ROOT, stateOf, thing } from "./support/harness.js";

test("the console masks a secret ID on every page, and a search does not find it", async () => {
  const harness = await Harness.create(newSqlite);
  try {
    const stack = await harness.newStack("dev");
    const role = (id: string) => thing("role", { id, additionalSecretOutputs: ["id"] });
    for (const id of ["role/hush-one", "role/hush-two"])
      await harness.ok(`POST ${stack}/import`, stateOf(role(id), thing("user", { inputs: { arn: `arn:${id}` } })));
    const cookie = await harness.signIn(ROOT);
    const page = async (path: string) =>
      (await harness.send(`GET /acme/p/dev${path}`, undefined, null, { cookie })).text;
    for (const path of ["", ...["role", "user"].map((name) => `/resource?urn=${thing(name).urn}`)])
      expect(await page(path)).toContain("[secret]");
    for (const path of [
      "",
      "/graph",
      "/updates/2",
      ...["role", "user"].map((name) => `/resource?urn=${thing(name).urn}`),
    ])
      expect(await page(path)).not.toContain("hush-");
    expect(await page("?find=hush")).toContain("Resources (0)");
  } finally {
    await harness.close();
  }
});
