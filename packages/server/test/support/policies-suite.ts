import { createHash } from "node:crypto";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { backUp, restore } from "../../src/maintenance.js";
import { linkTo } from "../../src/policies/links.js";
import { folder, Harness, type NewDatabase, S } from "./harness.js";

export const PACKS = "/api/orgs/acme/policypacks";
export const GROUPS = "/api/orgs/acme/policygroups";
const DEFAULT = `${GROUPS}/default-policy-group`;
export const ARCHIVE = gzipSync("a pack");
export const POLICIES = [
  { name: "size", enforcementLevel: "advisory", configSchema: { type: "object", required: ["most"] } },
];

export async function publish(harness: Harness, name: string, versionTag?: string): Promise<string> {
  const { version, purlin } = await harness.ok(`POST ${PACKS}`, { name, versionTag, policies: POLICIES });
  await harness.send(`PUT ${purlin.path}`, ARCHIVE, null);
  await harness.ok(`POST ${PACKS}/${name}/versions/${versionTag ?? version}/complete`);
  return purlin.path;
}

export function describePolicies(newDatabase: NewDatabase): void {
  let harness: Harness;
  beforeAll(async () => {
    harness = await Harness.create(newDatabase);
    await harness.newStack("dev");
  });
  afterAll(() => harness.close());
  beforeEach(async () => {
    for (const table of ["policy_groups", "policy_packs"] as const)
      await harness.database.db.deleteFrom(table).execute();
  });
  const listed = async (stack = S, on = harness) => (await on.ok(`GET ${stack}/policypacks`)).requiredPolicies;
  const required = async (stack = S) =>
    (await listed(stack)).map((each: Record<string, string>) => `${each.name}@${each.versionTag}`);
  const enable = (addPolicyPack: object, group = DEFAULT) => harness.ok(`PATCH ${group}`, { addPolicyPack });

  test("a version exists only once it is complete, and never changes after that", async () => {
    const { purlin } = await harness.ok(`POST ${PACKS}`, { name: "rules", versionTag: "1.0.0" });
    expect(await harness.status(`PUT ${purlin.path}`, "not gzip")).toBe(400);
    await expect(harness.ok(`POST ${PACKS}/rules/versions/1.0.0/complete`)).rejects.toThrow("has not arrived");
    await expect(enable({ name: "rules" })).rejects.toThrow("no such policy pack");
    const link = await publish(harness, "rules", "1.0.0");
    expect(await harness.status(`PUT ${link}`, gzipSync("another"))).toBe(409);
    await expect(publish(harness, "rules", "1.0.0")).rejects.toThrow("published already");
    await publish(harness, "rules");
    expect((await harness.ok(`GET ${PACKS}`)).policyPacks).toMatchObject([
      { name: "rules", versionTags: ["3", "1.0.0"] },
    ]);
  });

  test("an update is told of the enabled pack, whose link serves only downloads, and only for a time", async () => {
    await publish(harness, "rules", "1");
    await enable({ name: "rules", config: { size: "mandatory" } });
    const [pack] = (await harness.ok(`POST ${S}/update`, {})).requiredPolicies;
    const checksum = createHash("sha256").update(ARCHIVE).digest("hex");
    expect(pack).toMatchObject({ config: { size: { enforcementLevel: "mandatory" } }, purlin: { checksum } });
    expect(Buffer.from(await (await fetch(pack.packLocation)).arrayBuffer())).toEqual(ARCHIVE);
    const row = await harness.database.db.selectFrom("policy_packs").selectAll().executeTakeFirstOrThrow();
    const { path } = pack.purlin;
    for (const call of [
      `PUT ${path}`,
      `GET ${path.replace("expires=", "expires=1")}`,
      `GET ${path.split("?")[0]}`,
      `GET ${linkTo(row, "GET", Date.now() - 3_600_001)}`,
    ])
      expect(await harness.status(call)).toBe(403);
  });

  test("a stack has to run the packs of all its groups, and the default group has new stacks too", async () => {
    for (const [name, tag] of [
      ["base", "1"],
      ["base", "2"],
      ["strict", "1"],
    ])
      await publish(harness, name, tag);
    await enable({ name: "base", versionTag: "1" });
    await enable({ name: "base" });
    const prod = await harness.newStack("prod");
    await harness.ok(`POST ${GROUPS}`, { name: "production" });
    const edits = [
      { addStack: { name: "prod" } },
      { policyPacks: [{ name: "strict" }, { name: "base" }], newName: "live" },
    ];
    await harness.ok(`PATCH ${GROUPS}/production/batch`, edits);
    expect([await required(), await required(prod)]).toEqual([["base@2"], ["base@2", "strict@1"]]);
    await harness.ok(`POST ${prod}/rename`, { newName: "shop" });
    await harness.ok(`PATCH ${DEFAULT}`, { stacks: [{ name: "shop", routingProject: "p" }] });
    await enable({ name: "base", versionTag: "1" }, `${GROUPS}/live`);
    expect([await required(), await required("/api/stacks/acme/p/shop")]).toEqual([
      [],
      ["base@1", "base@2", "strict@1"],
    ]);
    expect((await harness.ok(`GET ${GROUPS}`)).policyGroups).toMatchObject([
      { isOrgDefault: true, numStacks: 1, numEnabledPolicyPacks: 1 },
      { name: "live", numStacks: 1, numEnabledPolicyPacks: 2 },
    ]);
    await harness.ok("POST /api/admin/organizations", { name: "rival" });
    expect(await required(await harness.newStack("dev", "rival"))).toEqual([]);
  });

  test("a pack keeps its config when another version is enabled, unless one is given", async () => {
    for (const tag of ["1", "2"]) await publish(harness, "rules", tag);
    await enable({ name: "rules", versionTag: "1", config: { all: "mandatory" } });
    await enable({ name: "rules" });
    expect(await listed()).toMatchObject([{ versionTag: "2", config: { all: { enforcementLevel: "mandatory" } } }]);
    await enable({ name: "rules", config: {} });
    expect((await listed())[0].config).toEqual({});
  });

  test("an enabled pack cannot be removed, and each change is in the audit log", async () => {
    await publish(harness, "rules", "1");
    await enable({ name: "rules" });
    for (const path of ["rules", "rules/versions/1"])
      await expect(harness.ok(`DELETE ${PACKS}/${path}`)).rejects.toThrow("Disable it");
    await harness.ok(`PATCH ${DEFAULT}`, { removePolicyPack: { name: "rules" } });
    await harness.ok(`DELETE ${PACKS}/rules`);
    const { entries } = await harness.ok("GET /api/admin/organizations/acme/audit");
    expect(entries.slice(0, 4).map(({ action }: { action: string }) => action)).toEqual(
      ["remove", "disable", "enable", "publish"].map((verb) => `policy-pack.${verb}`),
    );
  });

  test.each([
    [{ addPolicyPack: { name: "rules", config: { sise: "mandatory" } } }, "has no policy"],
    [{ addPolicyPack: { name: "rules", config: { all: "strict" } } }, "has to be one of"],
    [{ addPolicyPack: { name: "rules", versionTag: "9" } }, "no such version"],
    [{ addPolicyPack: { name: "rules", environments: ["a/b"] } }, "no environments"],
    [{ removePolicyPack: { name: "rules", versionTag: "9" } }, "not enabled"],
    [{ removeStack: { name: "nowhere" } }, "no stack nowhere"],
    [{ newName: "other" }, "cannot be renamed"],
    [{ insightsAccounts: ["a"] }, "no accounts"],
  ])("%j is refused, with the rest of its batch", async (edit, message) => {
    await publish(harness, "rules", "1");
    await expect(harness.ok(`PATCH ${DEFAULT}/batch`, [{ addPolicyPack: { name: "rules" } }, edit])).rejects.toThrow(
      message,
    );
    expect(await required()).toEqual([]);
  });

  test("a backup has the packs, their archives and the groups", async () => {
    await publish(harness, "rules", "1");
    await harness.ok(`POST ${GROUPS}`, { name: "some" });
    await harness.ok(`PATCH ${GROUPS}/some`, { addStack: { name: "dev" }, addPolicyPack: { name: "rules" } });
    const [file, settings] = [join(folder, "policies.gz"), Harness.settingsFor(await newDatabase())];
    await backUp(harness.settings, file);
    await restore(settings, file);
    const restored = await new Harness(settings).start();
    const [{ packLocation }] = await listed(S, restored);
    expect(Buffer.from(await (await fetch(packLocation)).arrayBuffer())).toEqual(ARCHIVE);
    await restored.close();
  });
}
