// Logins of CI jobs and the roles below `read`, with Purlin and with the real Pulumi.
import { Harness, newSqlite } from "../../packages/server/test/support/harness.js";
import { exchangeForm, FAULTS, ISSUER, ISSUERS, JWKS, sign } from "../../packages/server/test/support/issuer.js";
import { describeWithCorpus } from "../support/corpus.js";
import { checkAnswer, OPENAPI_FILE } from "../support/openapi.js";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { removeSandboxes, type RunOptions, type Sandbox } from "../support/sandbox.js";
import { sandboxOn, serve, stopProcesses } from "./support/processes.js";

let url: string;
let admin: Sandbox;
beforeAll(async () => {
  ({ url } = await serve());
  admin = sandboxOn(url).program(`
    exports.url = "public";
    exports.key = config.requireSecret("shared");
    new Thing("database", { key: pulumi.secret("hush-internal") });`);
  await admin.ok("admin org add acme");
  await admin.ok("stack init acme/base");
  await admin.ok("config set --secret shared hush-shared");
  await admin.ok("up --yes --skip-preview");
  admin.write("keys.json", JSON.stringify(JWKS));
  await admin.ok(`admin issuer add ci ${ISSUER} --jwks keys.json --org acme`);
  await admin.ok("admin team add deployers --org acme");
  await admin.ok("admin role set --team deployers outputs --stack acme/base");
  await admin.ok("admin issuer rule add ci --org acme --claim sub=job --role view");
  await admin.ok("admin issuer rule add ci --org acme --claim sub=job --team deployers");
});
afterAll(stopProcesses);
afterAll(removeSandboxes);

const TOOLS: Record<string, (box: Sandbox) => RunOptions> = { purlin: () => ({}), pulumi: asPeer };
/** Older releases of Pulumi cannot exchange a token. They use the login that Purlin stores. */
const isCurrent = (tool: string) => tool === "purlin" || PEER_MINOR >= 260;

describe.each(Object.keys(TOOLS))("%s", (tool) => {
  async function logInJob(flags = ""): Promise<[Sandbox, RunOptions]> {
    const box = sandboxOn(url, { PULUMI_ACCESS_TOKEN: undefined });
    const as = TOOLS[tool]!(box);
    box.write("jwt", `${await sign()}\n`);
    await box.ok(`login ${url} --oidc-token file://jwt --oidc-org acme${flags}`, isCurrent(tool) ? as : {});
    return [box, as];
  }

  test("a job with `outputs` refers to a stack, secret outputs included, and learns nothing else", async () => {
    await admin.ok(`stack init acme/${tool} --no-select`);
    await admin.ok(`admin role set --team deployers write --stack acme/${tool}`);
    const [box, as] = await logInJob(" --oidc-team deployers --oidc-expiration 15m");
    box.program(
      `const base = new pulumi.StackReference("acme/p/base"); exports.both = [base.getOutput("url"), base.getOutput("key")];`,
    );
    await box.ok(`up --yes --skip-preview -s acme/${tool}`, as);
    const outputs = async (stack: string) =>
      JSON.parse((await box.ok(`stack output --json --show-secrets -s acme/${stack}`, as)).stdout);
    expect(await outputs(tool)).toEqual({ both: ["public", "hush-shared"] });
    expect(await outputs("base")).toEqual({ url: "public", key: "hush-shared" });
    expect((await box.ok("stack export -s acme/base", as)).stdout).not.toContain("database");
    box.write("Pulumi.base.yaml", admin.read("Pulumi.base.yaml"));
    const { code, all } = await box.run("config get shared -s acme/base", as);
    expect([code === 0, all]).toEqual([false, expect.stringContaining("needs the role read")]);
  });

  test("a job with `view` sees resources and history, and no secret", async () => {
    const [box, as] = await logInJob();
    for (const [command, text] of Object.entries({
      "stack export": "database",
      "stack history": "succeeded",
      // Pulumi decrypts the whole state for `stack`, and its older releases for `stack output` too.
      "stack output": isCurrent(tool) ? "public" : "needs the role",
      stack: tool === "pulumi" ? "needs the role" : "database",
    })) {
      const { all } = await box.run(`${command} -s acme/base`, as);
      expect([command, all]).toEqual([command, expect.stringContaining(text)]);
    }
    for (const command of ["stack export --show-secrets", "stack output --show-secrets", "preview"]) {
      const { code, all } = await box.run(`${command} -s acme/base`, as);
      expect([command, code === 0, all.includes("hush")]).toEqual([command, false, false]);
    }
  });

  (isCurrent(tool) ? test : test.skip)("a token that is refused gives the reason", async () => {
    const box = sandboxOn(url, { PULUMI_ACCESS_TOKEN: undefined });
    const { code, all } = await box.run(
      `login ${url} --oidc-token ${await FAULTS["a past expiry"]!({})}`,
      TOOLS[tool]!(box),
    );
    expect([code === 0, all]).toEqual([false, expect.stringContaining("it has expired")]);
  });
});

(PEER_MINOR >= 260 ? test : test.skip)("Pulumi lists the audit log", async () => {
  const { stdout } = await admin.ok("org audit-log list --org acme --event-type issuer.create", asPeer(admin));
  expect([stdout.includes("issuer.create"), stdout.includes("team.create")]).toEqual([true, false]);
});

describeWithCorpus("Pulumi's OpenAPI document", [OPENAPI_FILE], () => {
  test("allows the answers of issuers, policies, the exchange and the audit log", async () => {
    const harness = await Harness.create(newSqlite);
    const call = async (route: string, body?: unknown) => checkAnswer(route, await harness.send(route, body));
    try {
      const { id } = await call(`POST ${ISSUERS}`, { name: "ci", url: ISSUER, jwks: JWKS });
      const policy = await call(`GET /api/orgs/acme/auth/policies/oidcissuers/${id}`);
      const change = `PATCH /api/orgs/acme/auth/policies/${policy.id}`;
      const policies = [{ decision: "deny", tokenType: "organization", authorizedPermissions: [], rules: {} }];
      expect(await call(change, { policies })).toMatchObject({ policies });
      // The document gives a rule's pattern the type `object`, where it means any value. So this answer is not checked.
      await harness.ok(change, { policies: [{ ...policies[0], decision: "allow", rules: { sub: "job" } }] });
      await call("POST /api/oauth/token", Object.fromEntries(new URLSearchParams(exchangeForm(await sign()))));
      await call(`PATCH ${ISSUERS}/${id}`, { name: "CI jobs" });
      expect((await call(`GET ${ISSUERS}`)).oidcIssuers).toEqual([await call(`GET ${ISSUERS}/${id}`)]);
      await call(`DELETE ${ISSUERS}/${id}`);
      expect((await call("GET /api/orgs/acme/auditlogs?eventFilter=issuer")).auditLogEvents).toHaveLength(5);
    } finally {
      await harness.close();
    }
  });
});
