// Required policy packs: on PostgreSQL, and published by one CLI and run by the other.
import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Harness, newSqlite, S } from "../../packages/server/test/support/harness.js";
import {
  describePolicies,
  GROUPS,
  PACKS,
  POLICIES,
  publish,
} from "../../packages/server/test/support/policies-suite.js";
import { describeWithCorpus } from "../support/corpus.js";
import { checkAnswer, OPENAPI_FILE } from "../support/openapi.js";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { toolchainSandbox } from "../support/toolchains.js";
import { type Postgres, sandboxOn, serve, startPostgres, stopProcesses } from "./support/processes.js";

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(stopProcesses);
afterAll(removeSandboxes);

describe("on PostgreSQL", () => describePolicies(async () => ({ database: await postgres.createDatabase() })));

const UP = "up --yes --skip-preview";
/** Each test installs a pack's dependencies. */
const TIMEOUT_MS = 600_000;
const isLong = process.env.PURLIN_LONG === "1";

/** A stack that breaks the rule of the template, and beside it that template as the pack "rules". */
async function withPack(template: "typescript" | "python"): Promise<Sandbox> {
  const { HOME, PULUMI_HOME, PULUMI_BACKEND_URL, TEST_CLOUD, TEST_CALLS, ...toolchains } = toolchainSandbox().env;
  const box = sandboxOn((await serve()).url, toolchains).program(`new Thing("Loud");`);
  await box.ok("stack init dev");
  await box.ok(`policy new ${template} --dir ../rules --generate-only`);
  // The publisher borrows its dependencies. Whoever fetches the pack really installs them.
  if (template === "typescript")
    symlinkSync(join(TOOLS, "templates/policy/node_modules"), join(box.root, "rules/node_modules"));
  else
    box.write(
      "../rules/PulumiPolicy.yaml",
      `version: 0.1.0\nruntime: {name: python, options: {virtualenv: ${join(TOOLS, "python")}}}`,
    );
  box.write("../rules/.env", "KEY=hush");
  box.write("levels.json", `{"all": "mandatory"}`);
  return box;
}

test.each([["Pulumi", "typescript"], ...(isLong ? ([["Purlin", "python"]] as const) : [])] as const)(
  "a pack that %s publishes in %s is fetched once, and holds Purlin's previews and updates",
  async (publisher, template) => {
    const box = await withPack(template);
    const tool = publisher === "Pulumi" ? asPeer(box) : {};
    await box.ok("policy publish admin -C ../rules", tool);
    await box.ok("policy enable admin/rules latest --config levels.json", tool);
    const cache = join(box.root, ".pulumi/policies/.purlin");
    const noPackages = { env: { npm_config_cache: join(box.root, "empty"), PIP_FIND_LINKS: box.cloud } };
    expect(await box.fails(UP, noPackages)).toMatch(/rules 0.1.0 cannot be installed[^]*POLICY_REQUIRED/);
    expect(await box.fails("preview")).toMatch(
      /Installing the required policy pack rules[^]*mandatory: rules\/lower-case-names/,
    );
    expect(await box.fails(UP, noPackages)).toContain("blocked by the mandatory policy lower-case-names");
    expect(box.objects()).toEqual([]);
    await box.up(`new Thing("quiet");`);

    const folder = join(cache, readdirSync(cache).find((name) => /^rules-\w+$/.test(name)) ?? "");
    if (publisher === "Purlin") expect(existsSync(join(folder, ".env"))).toBe(false);
    rmSync(join(folder, template === "python" ? "__main__.py" : "index.ts"));
    box.program(`new Thing("other");`);
    expect(await box.fails(UP)).toContain("the policy pack");
    expect(box.objects()).toEqual(["quiet-1"]);
    await box.ok("destroy --yes --skip-preview");
  },
  TIMEOUT_MS,
);

(isLong ? test : test.skip)(
  "a pack that Purlin publishes holds Pulumi, which manages it too",
  async () => {
    const box = await withPack("typescript");
    const peer = asPeer(box);
    expect((await box.ok("policy publish -C ../rules")).all).not.toMatch(/\.env|node_modules/);
    await box.ok("policy enable rules 0.1.0 --config levels.json");
    const blocked = await box.run(UP, peer);
    expect([blocked.code === 0, blocked.all]).toEqual([false, expect.stringMatching(/mandatory[^]*lower-case-names/)]);
    expect(box.objects()).toEqual([]);
    for (const line of ["policy ls admin --json", "policy group ls admin --json"])
      expect(JSON.parse((await box.ok(line, peer)).stdout)).toEqual(JSON.parse((await box.ok(line)).stdout));
    await box.ok("policy validate-config admin/rules 0.1.0 --config levels.json", peer);
    if (PEER_MINOR >= 260) {
      await box.ok("policy install", peer);
      await box.ok("policy group new live --entity-type stacks --yes", peer);
      const edited = await box.ok(
        "policy group edit live --add-stack p/dev --add-policy-pack rules@0.1.0 --output json",
        peer,
      );
      expect(JSON.parse(edited.stdout)).toMatchObject({
        stacks: [{ name: "dev" }],
        appliedPolicyPacks: [{ name: "rules" }],
      });
      await box.ok("policy group rm live --yes", peer);
    }
    await box.ok("policy disable admin/rules", peer);
    await box.ok("policy rm admin/rules all --yes", peer);
    expect(await box.up()).toEqual(["Create Loud"]);
  },
  TIMEOUT_MS,
);

describeWithCorpus("the answers about policies", [OPENAPI_FILE], () => {
  test("fit the OpenAPI document", async () => {
    const harness = await Harness.create(newSqlite);
    const call = async (line: string, body?: object) => checkAnswer(line, await harness.send(line, body));
    const [version, group] = [`${PACKS}/rules/versions/1`, `${GROUPS}/live`];
    try {
      await harness.newStack("dev");
      await publish(harness, "rules", "1");
      await call(`POST ${PACKS}`, { name: "rules", policies: POLICIES });
      await call(`POST ${version}/complete`);
      await call(`POST ${GROUPS}`, { name: "live" });
      await call(`PATCH ${group}`, { addPolicyPack: { name: "rules", config: { all: "mandatory" } } });
      await call(`PATCH ${group}/batch`, [{ addStack: { name: "dev" } }]);
      for (const path of [PACKS, version, `${version}/schema`, GROUPS, group, `${S}/policygroups`])
        await call(`GET ${path}`);
      expect((await call(`GET ${S}/policypacks`)).requiredPolicies).toHaveLength(1);
      for (const path of [group, version]) await call(`DELETE ${path}`);
    } finally {
      await harness.close();
    }
  });
});
