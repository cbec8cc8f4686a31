// What a release of the server has written has to open in every later one. The fixtures are never changed.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { FIXTURES, removeSandboxes } from "../support/sandbox.js";
import { ADMIN_TOKEN, newFolder, sandboxOn, serve, stopProcesses } from "./support/processes.js";

afterAll(stopProcesses);
afterAll(removeSandboxes);

const STORED = join(FIXTURES, "stored/server-1");
const READER_TOKEN = "prl-0f27416f59a978afe5e102432eaa01091a19b6f0ac97d94734cee36b98284b46";

const FILLERS: Record<string, (stored: string, data: string) => unknown> = {
  database: (stored, data) => cpSync(join(stored, "data/purlin.db"), join(data, "purlin.db")),
  backup: (stored, data) => sandboxOn("").ok(["serve", "restore", join(stored, "backup.gz"), "--data", data]),
};

async function serveStored(stored: string, kind: string): Promise<string> {
  const data = newFolder();
  await FILLERS[kind]!(stored, data);
  cpSync(join(stored, "data/master.key"), join(data, "master.key"));
  return (await serve(["--data", data])).url;
}

test.concurrent.each(Object.keys(FILLERS))("a %s, with its users, keys, state and history", async (kind) => {
  const url = await serveStored(STORED, kind);
  const box = sandboxOn(url, { PULUMI_ACCESS_TOKEN: READER_TOKEN, PULUMI_STACK: "admin/stored/dev" });
  cpSync(join(STORED, "project"), box.project, { recursive: true });
  const json = async (command: string) => JSON.parse((await box.ok(command)).stdout);

  expect((await box.ok("config get token")).stdout).toBe("hush-hush\n");
  expect((await box.ok("stack tag get team")).stdout).toBe("core\n");
  expect(await json("stack output --json --show-secrets")).toEqual({ key: "YcqWli8THTrD", token: "hush-hush" });
  expect(await json("stack history --json")).toMatchObject([{ message: "First", result: "succeeded" }]);
  expect((await box.ok("stack replay 1")).stdout).toContain("key");
  expect(await box.fails("stack tag set team other", { code: 3 })).toContain("write");
});

test.concurrent.each(Object.keys(FILLERS))("environments in a %s, and one in a file", async (kind) => {
  const stored = join(FIXTURES, "stored/environments-1");
  const box = sandboxOn(await serveStored(stored, kind), { PURLIN_ENV_PASSPHRASE: "correct horse" });
  cpSync(join(stored, "project"), box.project, { recursive: true });
  const opened = ["shop/dev", "team/dns@stable", "team/dns"].map((name) =>
    box.ok(`env open ${name} token --format string`),
  );
  expect((await Promise.all(opened)).map(({ stdout }) => stdout)).toEqual(["hush-hush\n", "hush-too\n", "later\n"]);
  expect((await box.ok("env tag get team/dns team")).stdout).toBe("core\n");
});

const POOL_TOKEN = "prl-pool-fd7019da0fbad6842397aa696fe6fe570b9a0593b32a06456774a9c1f20e3eaa";

test.concurrent.each(Object.keys(FILLERS))("teams, issuers, webhooks, policy groups and runs in a %s", async (kind) => {
  const url = await serveStored(join(FIXTURES, "stored/server-2"), kind);
  const stack = "stacks/admin/stored/dev";
  async function call(path: string, token = ADMIN_TOKEN, body?: object) {
    const headers = { authorization: `token ${token}` };
    const method = body ? "POST" : "GET";
    return (await fetch(`${url}/api/${path}`, { method, headers, body: JSON.stringify(body) })).json();
  }

  expect((await call("admin/organizations/admin/teams")).teams).toMatchObject([
    { name: "platform", groups: ["engineers"], members: ["ann"] },
  ]);
  expect((await call(`${stack}/roles`)).teams).toEqual([{ team: "platform", role: "view" }]);
  const [issuer] = (await call("orgs/admin/oidc/issuers")).oidcIssuers;
  expect((await call(`orgs/admin/auth/policies/oidcissuers/${issuer.id}`)).policies).toMatchObject([
    { decision: "allow", roleID: "outputs", rules: { sub: "shop" } },
  ]);
  expect(await call(`${stack}/hooks`)).toMatchObject([{ displayName: "chat", active: false, hasSecret: true }]);
  expect((await call("orgs/admin/policygroups/production")).stacks).toEqual([
    { name: "dev", routingProject: "stored" },
  ]);
  expect((await call(`${stack}/deployments/schedules`)).schedules).toMatchObject([
    { nextExecution: expect.stringContaining("2099-12-31") },
  ]);

  await call(`${stack}/deployments`, ADMIN_TOKEN, { operation: "preview" });
  const { jobToken } = await call("runner/take", POOL_TOKEN, { runner: "test" });
  const { settings } = await call("runner/start", jobToken, { attempt: "the-only-attempt" });
  expect(settings.operationContext.environmentVariables).toEqual({ API_KEY: "hush-run" });
});
