// The CLI on a server: a team's set-up, keys, TLS, and servers that are not ours or not well.
import { once } from "node:events";
import { copyFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { selfSigned } from "../support/certificate.js";
import { eventually, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";
import { inTerminal } from "../support/terminal.js";
import { asAnotherServer, front } from "./support/front.js";
import { ADMIN_TOKEN, type Instance, newFolder, sandboxOn, serve, stopProcesses } from "./support/processes.js";

const data = newFolder();
let server: Instance;
beforeAll(async () => void (server = await serve(["--data", data])));
afterAll(stopProcesses);
afterAll(removeSandboxes);

const SECRET_PROGRAM = `exports.key = config.requireSecret("key"); new Thing("a", { key: exports.key });`;
const json = async (box: Sandbox, args: string) => JSON.parse((await box.ok(`${args} --json`)).stdout);

test("an administrator sets up a team, whose roles hold, and restores its backup", async () => {
  const admin = sandboxOn(server.url);
  await admin.ok("admin org add acme");
  const PULUMI_ACCESS_TOKEN = (await admin.ok("admin user add ci")).stdout;
  await admin.ok("admin role set ci read --org acme");
  await admin.ok("stack init acme/dev");
  const ci = sandboxOn(server.url, { PULUMI_ACCESS_TOKEN: undefined }).program(`new Thing("a");`);
  await ci.ok(`login ${server.url} --default-org acme`, { env: { PULUMI_ACCESS_TOKEN } });
  await ci.ok("preview -s dev");
  expect(await ci.fails("up --yes -s dev", { code: 3 })).toContain("needs the role write");
  await admin.ok("admin role set ci write --stack acme/dev");
  await ci.up(undefined, "-s dev");
  expect(await json(admin, "stack ls --organization acme")).toMatchObject([
    { name: "acme/dev", current: true, resourceCount: 3 },
  ]);
  expect(await json(admin, "admin role ls --stack acme/dev")).toEqual([{ user: "ci", role: "write" }]);
  expect(await json(admin, "admin audit --org acme --limit 1")).toMatchObject([{ actor: "ci", action: "update.end" }]);

  const [{ id }] = await json(ci, "admin token ls");
  await admin.ok(`admin token rm ${id} --user ci`);
  expect(await ci.fails("whoami", { code: 3 })).toContain(`purlin login ${server.url}`);
  expect(await ci.fails("admin user ls", { env: { PULUMI_BACKEND_URL: `file://${ci.state}` } })).toContain(
    "has no users",
  );

  await admin.ok(`serve backup backup.gz --data ${data}`);
  await admin.ok("serve restore backup.gz --data restored");
  const restored = join(admin.project, "restored");
  await expect(serve(["--data", restored])).rejects.toThrow("master key cannot be read");
  copyFileSync(join(data, "master.key"), join(restored, "master.key"));
  const env = {
    PULUMI_BACKEND_URL: (await serve(["--data", restored])).url,
    PULUMI_ACCESS_TOKEN: (await admin.ok("serve token ci --data restored")).stdout,
  };
  expect((await ci.ok("stack export -s acme/dev", { env })).stdout).toContain('"a-1"');
});

test("on a terminal, login asks for the token and does not show it", async () => {
  const box = sandboxOn(server.url, { PULUMI_ACCESS_TOKEN: undefined });
  const session = inTerminal(box, `login ${server.url}`);
  await session.until(/access token/);
  session.type(`${ADMIN_TOKEN}\r`);
  expect([await session.exited, session.raw().includes(ADMIN_TOKEN)]).toEqual([0, false]);
  await box.ok("logout");
  await box.fails("whoami", { code: 3 });
});

test("with PULUMI_DISABLE_JOURNALING, our own server gets checkpoints", async () => {
  const watched = await front([server.port]);
  const box = sandboxOn(watched.url, { PULUMI_DISABLE_JOURNALING: "true" });
  await box.ok("stack init whole");
  await box.up(`new Thing("a");`);
  expect([watched.calls.filter((call) => call.includes("journal")), (await box.export()).resources?.length]).toEqual([
    [],
    3,
  ]);
  watched.close();
});

test("secrets follow a stack onto the server, through surgery and a rename, and off it again", async () => {
  const box = sandboxOn(server.url, { PULUMI_CONFIG_PASSPHRASE: "correct horse" }).program(SECRET_PROGRAM);
  const local = { env: { PULUMI_BACKEND_URL: `file://${box.state}` } };
  await box.ok(`login ${server.url}`);
  await box.ok("stack init dev", local);
  await box.ok("config set --secret key hush-hush", local);
  await box.up(undefined, "", local);
  await box.ok(`stack migrate file://${box.state} --yes`);
  await box.ok("stack select dev");
  await box.ok("stack change-secrets-provider default");
  expect(box.read("Pulumi.dev.yaml")).not.toMatch(/encryptionsalt|secretsprovider|v1:/);
  await box.ok("stack rename renamed");
  expect(await box.up(undefined, "--expect-no-changes", { env: { PULUMI_CONFIG_PASSPHRASE: undefined } })).toEqual([]);
  expect((await box.ok("stack export --version 2 --show-secrets")).stdout).toContain("hush-hush");

  await box.ok(`stack migrate ${server.url} renamed --yes`, local);
  await box.ok("stack init target --no-select");
  await box.ok("stack export --file state.json");
  await box.ok("stack init imported --no-select");
  await box.ok("stack import --file state.json --force -s imported");
  await box.ok("state move --source renamed --dest target --yes a");
  await box.ok("stack rm renamed --force --yes --preserve-config");
  for (const stack of ["target", "imported"])
    expect((await box.ok(`state get a --show-secrets -s ${stack}`)).stdout).toContain("hush-hush");
  expect(await box.up(undefined, "--expect-no-changes -s renamed", local)).toEqual([]);
});

test("a token goes to no URL that only the state names", async () => {
  const bystander = await front([server.port]);
  const box = await Sandbox.create({ PULUMI_ACCESS_TOKEN: ADMIN_TOKEN });
  const key = { type: "service", state: { url: bystander.url, owner: "admin", project: "p", stack: "dev" } };
  const outputs = {
    key: { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", ciphertext: "AAAA" },
  };
  const resources = [{ urn: urnOf("a"), type: "test:index:Thing", custom: true, outputs }];
  box.write("state.json", JSON.stringify({ version: 3, deployment: { secrets_providers: key, resources } }));
  expect(await box.fails("stack import --file state.json", { code: 3 })).toContain("where you are not logged in");
  expect(bystander.calls).toEqual([]);
  bystander.close();
});

test("replies that are lost and a server that is busy change nothing, with every component in its own process", async () => {
  const seen = new Set<string>();
  let count = 0;
  const flaky = await front([server.port], {
    fault(call) {
      if (!call.includes("/update")) return undefined;
      if (seen.size < seen.add(call).size) return "lose-reply";
      return [undefined, 503, undefined, "lose-reply" as const, undefined, 429][count++ % 6];
    },
  });
  const box = sandboxOn(flaky.url, { PURLIN_ISOLATE: "1" });
  await box.ok("stack init flaky");
  expect(await box.up(`new Thing("b", {}, { dependsOn: new Thing("a") });`)).toEqual(["Create a", "Create b"]);
  expect(await json(box, "stack history")).toMatchObject([{ result: "succeeded", resourceChanges: { create: 3 } }]);
  expect((await box.export()).resources).toHaveLength(4);
  flaky.close();
});

test("a call that is not safe to repeat is not repeated, and a proxy's 404 is not a missing stack", async () => {
  const proxy = await front([server.port], {
    fault: (call) => (call === "POST /api/stacks/admin/p" ? "lose-reply" : call.endsWith("/hidden") ? 404 : undefined),
  });
  const box = sandboxOn(proxy.url);
  expect(await box.fails("stack init once")).toContain("may have taken effect");
  expect(await box.fails("stack select --create hidden")).toContain("STORE_FAILED");
  expect(proxy.calls.filter((call) => call.startsWith("POST"))).toHaveLength(1);
  proxy.close();
});

test("another server gets checkpoints and single secrets", async () => {
  const other = await front([server.port], { rewrite: asAnotherServer });
  const box = sandboxOn(other.url);
  await box.ok("stack init other");
  await box.ok("config set --secret key hush-hush");
  await box.up(SECRET_PROGRAM);
  expect((await box.ok("stack output key --show-secrets")).stdout).toBe("hush-hush\n");
  expect(other.calls.filter((call) => /journal|batch-/.test(call))).toEqual([]);

  await box.ok("state protect a --yes");
  box.write("Pulumi.other.yaml", "");
  await box.ok("config refresh --force");
  expect((await box.ok("config get key")).stdout).toBe("hush-hush\n");
  other.close();
});

test("over TLS the certificate is checked, and SIGHUP loads a new one", async () => {
  const folder = newFolder();
  const { path, cert } = selfSigned(folder);
  const secure = await serve(["--data", folder, "--tls-cert", path, "--tls-key", join(folder, "key.pem")]);
  const box = sandboxOn(secure.url);
  expect(await box.fails("whoami")).toContain("NODE_EXTRA_CA_CERTS");
  writeFileSync(join(folder, "trusted.pem"), cert);
  const trusting = { env: { NODE_EXTRA_CA_CERTS: join(folder, "trusted.pem") } };
  await box.ok("whoami", trusting);
  selfSigned(folder);
  secure.child.kill("SIGHUP");
  await eventually(async () => (await box.run("whoami", trusting)).code !== 0, "the new certificate is served");
  await box.ok(`login ${secure.url} --insecure`);
  expect((await box.ok("whoami")).stdout).toBe("admin\n");
});

test("on SIGTERM a request that is under way is still answered", async () => {
  const leaving = await serve();
  const headers = { authorization: `token ${ADMIN_TOKEN}`, expect: "100-continue" };
  const sending = request(`${leaving.url}/api/stacks/admin/p`, { method: "POST", headers });
  await once(sending, "continue");
  const stopped = leaving.stop();
  await eventually(() => leaving.output().includes("Stopping"), "it is stopping");
  const [response] = await once(sending.end('{"stackName": "last"}'), "response");
  expect([response.resume().statusCode, await stopped]).toEqual([200, 0]);
});
