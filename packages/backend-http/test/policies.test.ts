import { gzipSync } from "node:zlib";
import { TestServer } from "./support/server.js";

describe.each([
  ["Purlin's server", new TestServer()],
  ["another server", new TestServer(true)],
])("on %s", (_, server) => {
  test("a published pack is listed and downloaded, and an update has to run it as it is configured now", async () => {
    const { client } = await server.open();
    const name = { organization: "admin", project: "p", stack: "dev" };
    await client.createStack({ name });
    const data = gzipSync("a pack");
    const published = { organization: "admin", descriptionJson: `{"name": "rules"}`, archive: { data } };
    expect(await client.publishPolicyPack(published)).toEqual({ version: "1" });
    async function enable(all: string) {
      const body = JSON.stringify({ addPolicyPack: { name: "rules", config: { all } } });
      const url = `${server.url}/api/orgs/admin/policygroups/default-policy-group`;
      await fetch(url, { method: "PATCH", body, headers: { authorization: "token the-token" } });
      return (await client.listRequiredPolicyPacks(name)).packs[0];
    }
    const [stale, pack] = [await enable("advisory"), await enable("mandatory")];
    expect(pack).toMatchObject({ name: "rules", version: "1", archiveId: stale.archiveId });
    expect(Buffer.from((await client.downloadPolicyPack(pack)).data)).toEqual(data);
    await expect(client.downloadPolicyPack({ location: `${pack.location}0` })).rejects.toThrow(/403|expired/);

    for (const policyPacks of [[], [stale.fingerprint]])
      await expect(client.beginUpdate({ name, kind: "update", policyPacks })).rejects.toMatchObject({
        code: "POLICY_REQUIRED",
      });
    for (const request of [{ kind: "update", policyPacks: [pack.fingerprint] }, { kind: "destroy" }])
      await client.endUpdate(await client.beginUpdate({ name, ...request }));
  });
});
