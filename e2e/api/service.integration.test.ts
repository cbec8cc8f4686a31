import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes, REPOSITORY, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

test("the example service deploys 20 tenants at once, and removes them", async () => {
  const box = new Sandbox();
  const { child, done } = box.start(
    ["--import", "tsx", join(REPOSITORY, "examples/tenant-service/main.ts"), box.cloud, "0"],
    { tool: process.execPath },
  );
  const url = String(await once(child.stdout!, "data")).trim();
  const call = async (method: string, path: string) => {
    const response = await fetch(`${url}/tenants/${path}`, { method });
    return {
      status: response.status,
      lines: (await response.text())
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    };
  };
  try {
    const tenants = Array.from({ length: 20 }, (_, index) => `t${index}`);
    const answers = await Promise.all(tenants.map((tenant) => call("PUT", `${tenant}?plan=for-${tenant}`)));
    for (const [index, { lines }] of answers.entries()) {
      expect(lines.at(-1)).toMatchObject({ outputs: { plan: `for-t${index}`, password: "[secret]" } });
      expect(
        new Set(lines.flatMap(({ resourcePreEvent }) => resourcePreEvent?.metadata.urn.split("::")[0] ?? [])),
      ).toEqual(new Set([`urn:pulumi:t${index}`]));
      const { plan, password } = JSON.parse(box.read(`../cloud/t${index}/settings.json`));
      expect([plan, JSON.stringify(lines).includes(password)]).toEqual([`for-t${index}`, false]);
    }
    await Promise.all(tenants.map((tenant) => call("DELETE", tenant)));
    expect([readdirSync(box.cloud), (await call("DELETE", "t0")).status, (await call("PUT", "..%2Fx")).status]).toEqual(
      [[], 404, 400],
    );
  } finally {
    child.kill();
  }
  expect((await done).code).toBe(0);
});
