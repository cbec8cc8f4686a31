import { copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Workspace } from "@purlin/automation";
import { filesUnder, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { ADMIN_TOKEN, newFolder, sandboxOn, serve, stopProcesses } from "./support/processes.js";

afterAll(stopProcesses);
afterAll(removeSandboxes);

test("from one command to a deployed stack, which outlives the server's death and a new master key", async () => {
  const data = join(newFolder(), "data");
  const first = await serve(["--data", data], { PURLIN_SERVER_ADMIN_TOKEN: undefined });
  const token = /once: (\S+)/.exec(first.output())![1]!;
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const box = sandboxOn(first.url, { PULUMI_BACKEND_URL: undefined, PULUMI_ACCESS_TOKEN: undefined });
  expect(await box.fails(`login ${first.url}`, { code: 3 })).toContain("PULUMI_ACCESS_TOKEN");
  await box.ok(`login ${first.url}/`, { env: { PULUMI_ACCESS_TOKEN: token } });
  await box.ok("stack init dev");
  await box.ok("config set --secret key hush-hush");
  await box.up(
    `exports.key = config.requireSecret("key"); new Thing("a", { key: exports.key }); console.log(config.get("key"));`,
    "--show-secrets",
  );
  await box.ok(["serve", "rotate-key", "--data", data]);
  await first.stop("SIGKILL");
  expect(await box.fails("stack ls")).toContain("cannot be reached");

  const second = await serve(["--data", data, "--port", String(first.port)], { PURLIN_SERVER_ADMIN_TOKEN: undefined });
  expect((await box.ok("stack output key --show-secrets")).stdout).toBe("hush-hush\n");
  const get = async (path: string) =>
    (await fetch(first.url + path, { headers: { authorization: `token ${token}` } })).text();
  const { activeUpdate } = JSON.parse(await get("/api/stacks/admin/p/dev"));
  const events = await get(`/api/stacks/admin/p/dev/update/${activeUpdate}/events`);
  expect([events.includes("Thing::a"), events.includes("hush-hush")]).toEqual([true, false]);
  expect(await get("/metrics")).toMatch(/^purlin_stacks 1$/m);
  expect([await second.stop(), second.output().includes(token)]).toEqual([0, false]);
  for (const file of filesUnder(data)) {
    expect(statSync(file).mode & 0o077).toBe(0);
    expect(readFileSync(file, "latin1")).not.toMatch(new RegExp(`hush-hush|${token}`));
  }
});

test("plugins get the login's server and token, which the output never shows", async () => {
  const server = await serve(["--data", newFolder()]);
  const box = new Sandbox({ PULUMI_BACKEND_URL: undefined, PULUMI_CONFIG_PASSPHRASE: undefined });
  await box.ok(`login ${server.url}`, { env: { PULUMI_ACCESS_TOKEN: ADMIN_TOKEN } });
  await box.ok("stack init dev");
  const plugin = join(FIXTURES, "plugins/pulumi-resource-test");
  const script = `#!/bin/sh\necho "$PULUMI_API $PULUMI_ACCESS_TOKEN" | tee ${box.root}/seen >&2\nexec ${plugin} "$@"\n`;
  box.write("../first/pulumi-resource-test", script, 0o755);
  box.write("Pulumi.yaml", "name: p\nruntime: nodejs\nplugins: {providers: [{name: test, path: ../first}]}\n");
  const { all } = await box.program(`new Thing("a");`).ok("preview");
  expect(box.read("../seen")).toBe(`${server.url} ${ADMIN_TOKEN}\n`);
  expect([all.includes(`${server.url} [secret]`), all.includes(ADMIN_TOKEN)]).toEqual([true, false]);
});

test("once the server has stopped, the database is whole in its one file", async () => {
  const [data, copy] = [newFolder(), newFolder()];
  const server = await serve(["--data", data]);
  await sandboxOn(server.url).ok("admin user add kept");
  await server.stop();
  for (const file of ["purlin.db", "master.key"]) copyFileSync(join(data, file), join(copy, file));
  expect((await sandboxOn((await serve(["--data", copy])).url).ok("admin user ls")).stdout).toContain("kept");
});

// Even without the refusal, these name nothing that could be opened.
test.each([
  [[], "--data"],
  [["--data", "/dev/null/x", "--host", "0.0.0.0"], "--tls-cert"],
  [["--database", "postgres://me:hush@/db?host=/dev/null"], "master key"],
])("serve %j is refused before it opens anything", async (args, advice) => {
  const output = await new Sandbox().fails(["serve", ...args]);
  expect([output.includes(advice), output.includes("hush")]).toEqual([true, false]);
});

// It only asks which URL is chosen, and sends nothing there.
test("a sign of a server rules the local default out", async () => {
  const env = { PULUMI_HOME: newFolder() };
  const chosen = (more = {}) =>
    Workspace.use({ cwd: tmpdir(), project: { name: "p" }, env: { ...env, ...more } }, (workspace) =>
      workspace.backendUrl(),
    );
  expect(await chosen()).toBe("file://~");
  expect(await chosen({ PULUMI_ACCESS_TOKEN: "token" })).toBe("https://api.pulumi.com");
  expect(await chosen({ PULUMI_ACCESS_TOKEN: "token", PULUMI_API: "http://127.0.0.1:1/" })).toBe("http://127.0.0.1:1");
  writeFileSync(
    join(env.PULUMI_HOME, "credentials.json"),
    JSON.stringify({ accessTokens: { "http://127.0.0.1:1": "token" } }),
  );
  await expect(chosen()).rejects.toMatchObject({ code: "LOGIN_REQUIRED" });
});
