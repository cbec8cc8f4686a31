// The commands of the pages about a server.
import { createHmac, timingSafeEqual } from "node:crypto";
import { join } from "node:path";
import { sign, startIssuer } from "../../packages/server/test/support/issuer.js";
import { startReceiver } from "../../packages/server/test/support/receiver.js";
import { ADMIN_TOKEN, newFolder, sandboxOn, serve, startPostgres, stopProcesses } from "../server/support/processes.js";
import { eventually, faults, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { toolchainSandbox } from "../support/toolchains.js";
import { Page, stopCommands, textsOf } from "./page.js";

afterEach(stopCommands);
afterEach(stopProcesses);
afterAll(removeSandboxes);

const LISTENING = /Listening on (\S+)\n/;
const FIRST_START = { env: { PURLIN_SERVER_ADMIN_TOKEN: ADMIN_TOKEN } };
const ON_ANY_PORT = { "purlin serve --data": "purlin serve --port 0 --data" };

/** Starts the server that a block names, and gives its URL. */
async function serveFrom(page: Page, block: string): Promise<string> {
  return LISTENING.exec(await page.start(block, LISTENING, FIRST_START))![1]!;
}

function asShop(box: Sandbox): Sandbox {
  box.write("Pulumi.yaml", box.read("Pulumi.yaml").replace("name: p", "name: shop"));
  return box;
}

test("server.md", async () => {
  const box = new Sandbox({ PULUMI_BACKEND_URL: undefined, PULUMI_CONFIG_PASSPHRASE: undefined });
  box.program(`new Thing("a"); exports.key = pulumi.secret("hush");`);
  const database = await (await startPostgres()).createDatabase();
  const page = new Page("server.md", box, { "--port 8080": "--port 0", "--database URL": `--database "$DATABASE"` });
  const url = await serveFrom(page, page.take());
  page.standIns["http://127.0.0.1:8080"] = url;
  await page.follow({ env: { PULUMI_ACCESS_TOKEN: ADMIN_TOKEN } });
  expect(box.objects()).toEqual(["a-1"]);

  const runner = page.take().replace(/purlin runner\n$/, "exec $&");
  await page.start(runner, /Taking runs from/);
  await page.follow({ env: { DATABASE: database } });
  expect(page.remaining).toEqual([]);

  await stopCommands();
  const key = { PURLIN_SERVER_MASTER_KEY: box.read("server/master.key").trim() };
  await serve(["--database", database, "--port", new URL(url).port], key);
  expect((await box.ok("stack output key --show-secrets")).stdout).toBe("hush\n");
});

test("access.md", async () => {
  const issuer = await startIssuer();
  try {
    const { url } = await serve(["--data", newFolder(), "--allow-host", issuer.host]);
    const box = asShop(sandboxOn(url));
    const page = new Page("access.md", box, {
      "https://purlin.example.com": url,
      "https://id.example.com": issuer.url,
      "https://token.actions.githubusercontent.com": issuer.url,
      ...ON_ANY_PORT,
    });
    expect(await page.follow()).toMatch(/^ci +write$/m);
    expect(await page.follow()).toMatch(/^platform .*platform-engineers/m);

    const signOn = await fetch(`${await serveFrom(page, page.take())}/sign-on`, { redirect: "manual" });
    const { origin, searchParams } = new URL(signOn.headers.get("location")!);
    expect([origin, searchParams.get("redirect_uri")]).toEqual([issuer.url, `${url}/sign-on/callback`]);
    // It needs a terminal and a browser, which e2e/server/sign-on has.
    expect(page.take()).toMatch(/^PULUMI_CONSOLE_DOMAIN=\S+ pulumi login \S+\n$/);

    await page.follow();
    const job = { PULUMI_ACCESS_TOKEN: undefined, PULUMI_CREDENTIALS_PATH: join(box.root, "job") };
    const JOB_TOKEN = await sign({ iss: issuer.url, sub: "repo:acme/shop:ref:refs/heads/main" });
    await page.follow({ env: { ...job, JOB_TOKEN } });
    expect(await box.up(`new Thing("a");`, "--stack acme/prod", { env: job })).toEqual(["Create a"]);
    expect(await box.fails("up --yes --stack acme/staging", { env: job, code: 3 })).toContain("needs the role");

    expect(await page.follow()).toMatch(/issuer\.create[^]*update\.start/);
    expect(page.remaining).toEqual([]);
  } finally {
    issuer.close();
  }
});

test("webhooks.md", async () => {
  const receiver = await startReceiver();
  try {
    const box = asShop(new Sandbox({ PULUMI_ACCESS_TOKEN: ADMIN_TOKEN, PULUMI_CONFIG_PASSPHRASE: undefined }));
    const page = new Page("webhooks.md", box, {
      "https://ci.example.com": receiver.url,
      "192.168.1.7": "127.0.0.1",
      ...ON_ANY_PORT,
    });
    const [create, ping, start] = [page.take(), page.take(), page.take()];
    expect(page.remaining).toEqual([]);
    box.env.PULUMI_BACKEND_URL = await serveFrom(page, start);
    await box.ok("admin org add acme");
    await box.ok("stack init acme/prod");

    const created = await page.run(create, { env: { KEY: "hush", SLACK_URL: `${receiver.url}/chat` } });
    page.standIns["3f9c01ab"] = /\b[\da-f]{8}\b/.exec(created)![0];
    expect(await page.run(ping)).toMatch(/^\w+ +ping .* 200 /m);
    await box.program(`new Thing("a");`).fails("up --yes --skip-preview", faults({ "Create a": "error" }));
    await eventually(() => receiver.requests.length === 3, "the events arrive");
    expect(receiver.payloads("/hook")[1]).toMatchObject({ result: "failed", stackName: "prod" });
    expect(receiver.payloads("/chat")[0].text).toMatch(/^Update failed: acme\/shop\/prod, by admin/);

    const { headers, body } = receiver.requests[0]!;
    const verify = new Function(
      "{ createHmac, timingSafeEqual, secret, headers, body }",
      `${textsOf("webhooks.md", "js")[0]}; return isGenuine;`,
    );
    const verdicts = ["hush", "other"].map((secret) => verify({ createHmac, timingSafeEqual, secret, headers, body }));
    expect(verdicts).toEqual([true, false]);
  } finally {
    receiver.close();
  }
});

test("policies.md", async () => {
  const { HOME, PULUMI_HOME, PULUMI_BACKEND_URL, TEST_CLOUD, TEST_CALLS, ...toolchains } = toolchainSandbox().env;
  const box = asShop(sandboxOn((await serve()).url, toolchains)).program(`new Thing("quiet");`);
  await box.ok("admin org add acme");
  await box.ok("stack init acme/prod");
  box.env.PULUMI_NODEJS_TRANSPILE_ONLY = "true";
  const page = new Page("policies.md", box);
  await page.follow();
  await page.follow();
  expect(box.objects()).toEqual(["quiet-1"]);

  box.program(`new Thing("Loud");`);
  const exceptions = page.take();
  box.write(
    "exceptions.json",
    box.read("exceptions.json").replace("aws:ec2/instance:Instance::DB", "test:index:Thing::Loud"),
  );
  expect(await page.run(exceptions)).toContain("EXC-1");

  await page.follow();
  await page.follow();
  expect(page.remaining).toEqual([]);
  // e2e/server/policies installs and runs required packs.
  const group = JSON.parse((await box.ok("policy group get production --org acme --output json")).stdout);
  expect(group).toMatchObject({ stacks: [{ name: "prod" }], appliedPolicyPacks: [{ name: "policies" }] });
}, 600_000);
