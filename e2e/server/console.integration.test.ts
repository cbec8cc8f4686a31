// With PURLIN_SCREENSHOTS=FOLDER, each screen is also saved there: wide and narrow, light and dark.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { listen } from "../support/proxies.js";
import { eventually, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { launchChromium, signIn, visit } from "./console/browser.js";
import { Api, resourcesOf } from "./console/seed.js";
import { ADMIN_TOKEN, type Instance, newFolder, sandboxOn, serve, stopProcesses } from "./support/processes.js";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const MARKUP = `<img src=x id=injected>"'&amp;`;
const [WIDE, NARROW] = [
  { width: 1440, height: 900 },
  { width: 375, height: 760 },
];
const LARGE = "acme/shop/production";
const serverFlags = ["--data", newFolder(), "--allow-webhook-network", "127.0.0.1"];

let browser: Browser;
let page: Page;
let server: Instance;
let api: Api;
const faults: string[] = [];
const answers: Promise<string>[] = [];

beforeAll(async () => {
  [browser, server] = await Promise.all([launchChromium(), serve(serverFlags)]);
  api = new Api(server.url);
  await api.call("POST admin/organizations", { name: "acme" });
  const context = await browser.newContext({
    viewport: WIDE,
    locale: "en-GB",
    timezoneId: "Asia/Tokyo",
    reducedMotion: "reduce",
    permissions: ["clipboard-read", "clipboard-write"],
  });
  page = await context.newPage();
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => !request.url().startsWith("http://127.0.0.1:") && faults.push(request.url()));
  page.on(
    "response",
    (response) => /\/api\/(?!.*reveal)/.test(response.url()) && answers.push(response.text().catch(() => "")),
  );
  await seed();
  await page.request.post(`${server.url}/sign-in`, { form: { token: ADMIN_TOKEN } });
  await page.goto(server.url);
});
afterEach(async () => {
  if (process.env.PURLIN_SCREENSHOTS) await page.screenshot({ path: join(process.env.PURLIN_SCREENSHOTS, "last.png") });
  expect(faults.splice(0)).toEqual([]);
  expect((await Promise.all(answers.splice(0))).filter((text) => /hush-|ciphertext|"secure"|v1:/.test(text))).toEqual(
    [],
  );
});
afterAll(() => browser?.close());
afterAll(stopProcesses);
afterAll(removeSandboxes);

async function seed(): Promise<void> {
  for (const [stack, reads] of Object.entries({
    "network/production": [],
    "network/staging": [],
    "database/production": ["network/production"],
    "shop/staging": ["network/staging"],
    "billing/production": ["database/production", "shop/production"],
  })) {
    await api.createStack(`acme/${stack}`);
    const resources = resourcesOf(`acme/${stack}`, 8 + stack.length, { reads: reads.map((name) => `acme/${name}`) });
    for (let run = 0; run < 5; run++)
      await api.deploy(`acme/${stack}`, {
        resources,
        ...(stack === "shop/staging" && run > 0 && { error: "no quota" }),
      });
  }
  await api.createStack(LARGE);
  const reads = ["acme/network/production", "acme/database/production"];
  const [before = [], resources = []] = [1, 2].map((release) => resourcesOf(LARGE, 500, { release, reads }));
  await api.deploy(LARGE, { resources: before, message: "Move the services to eu-central-1" });
  await api.deploy(LARGE, { resources, before, message: "Release 1.2.0, and let the workers delete messages" });
}

const link = (name: string | RegExp) => page.getByRole("link", { name, exact: true }).first();
const press = (name: string | RegExp) => page.getByRole("button", { name, exact: true }).first().click();
const region = (name: string | RegExp) => page.getByRole("region", { name }).first();
/** Waits for an element of this kind that has all the texts. */
const see = (selector: string, ...texts: (string | RegExp)[]) =>
  texts
    .reduce((found, hasText) => found.filter({ hasText }), page.locator(selector))
    .first()
    .waitFor();

/** Opens a dialog, fills it and sends it. */
async function act(button: string, fields: Record<string, string | true> = {}): Promise<void> {
  await press(button);
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(label, { exact: true });
    if (value === true) await field.check();
    else if (await field.evaluate(({ tagName }) => tagName === "SELECT")) await field.selectOption(value);
    else await field.fill(value);
  }
  await dialog.locator("footer button").last().click();
  await page.locator("dialog footer button:nth-child(2)").waitFor({ state: "detached" });
}

let screens = 0;

/** Checks a screen with axe, in light and in dark by turns, and that it fits a phone. */
async function inspect(name: string): Promise<void> {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  await page.emulateMedia({ colorScheme: screens++ % 2 ? "dark" : "light" });
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(AXE);
  const violations = await page.evaluate(`axe.run({ resultTypes: ["violations"] }).then(({ violations }) => violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => id + ": " + nodes[0].html + nodes[0].failureSummary))`);
  faults.push(...(violations as string[]).map((text) => `${name}: ${text}`));
  expect(await page.locator("#injected").count()).toBe(0);
  for (const viewport of [NARROW, WIDE]) {
    await page.setViewportSize(viewport);
    if (await page.evaluate("document.documentElement.scrollWidth > innerWidth"))
      faults.push(`${name} is wider than ${viewport.width}`);
    for (const colorScheme of process.env.PURLIN_SCREENSHOTS ? (["dark", "light"] as const) : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({
        path: join(process.env.PURLIN_SCREENSHOTS!, `${name}-${viewport.width}-${colorScheme}.png`),
      });
    }
  }
}

const program = (size: number, rest = "") => `
  const key = config.requireSecret("key");
  exports.key = key;
  const script = Array.from({ length: 400 }, (_, at) => "echo " + (at === 389 ? "size ${size}" : at)).join("\\n");
  const base = new Thing("base", { replaceSize: ${size}, key, script, ${JSON.stringify(MARKUP)}: ${JSON.stringify(MARKUP)} });
  new Thing("user", { replaceBase: base.id });
  new Group(${JSON.stringify(MARKUP)});
  console.log(${JSON.stringify(MARKUP)}, config.get("key"));
  ${rest}`;

test("a link leads through signing in to stacks, with their condition, a search and their references", async () => {
  await page.context().clearCookies();
  await page.goto(`${server.url}/?only=failed`);
  await signIn(page, "wrong");
  await see("[role=alert]", "That token is wrong");
  await inspect("sign-in");
  await signIn(page, ADMIN_TOKEN);
  await see(".stack", "staging", "Failed");
  expect(await page.locator(".stack").count()).toBe(1);
  await press(/^All/);
  await see("h2", "acme / network", "2");
  await inspect("stacks");
  await page.getByRole("searchbox").fill("billing");
  await link(LARGE).waitFor({ state: "detached" });

  await link("References").click();
  await see(".box", "shop/staging (failed)");
  expect(await page.locator("path.need").count()).toBe(6);
  await inspect("references");
  await link("shop/production").click();
  await region("Is read by").getByText("acme/billing/production").waitFor();
  await see(".property", "url", "https://production.shop.example.com");
  await inspect("overview");

  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Resources" }).click();
  await page.getByRole("searchbox").fill("queue production");
  await see(".more", /^50 of \d+/);
  await inspect("search");
  await press("Show more");
  await page.locator("tbody tr").nth(99).waitFor();
});

test("500 resources are a tree, a graph that folds, and pages with complete lists, by the keyboard too", async () => {
  await visit(page, `/${LARGE}/resources`);
  await see("[role=status]", "500 resources");
  await inspect("resources");
  expect(await page.locator(".branch").count()).toBeLessThan(100);
  await eventually(
    async () => (await page.keyboard.press("End"), (await page.locator("[aria-posinset='500']").count()) > 0),
    "the last row shows",
  );
  await press("Fold all");
  await page.locator("[aria-setsize='24']").first().waitFor();

  await link("Graph").click();
  const component = page.getByRole("button", { name: /^24 inside .*checkout-service-0$/ });
  await component.waitFor();
  await inspect("graph");
  await component.focus();
  await page.keyboard.press("Enter");
  await see(".box", "checkout-service-0-internal-customer-facing-metricalarm-24");
  const position = () => page.locator(".plane").getAttribute("style");
  const positions = [await position()];
  for (const key of ["ArrowRight", "-"]) positions.push((await page.keyboard.press(key), await position()));
  await page.mouse.move(300, 300);
  await page.mouse.down();
  await page.mouse.move(330, 340);
  await page.mouse.up();
  expect(new Set([...positions, await position()]).size).toBe(4);
  await page.reload();
  await see(".box", "checkout-service-0-internal-customer-facing-metricalarm-24");
  await inspect("graph-open");

  // Today's address of a search.
  await visit(page, `/${LARGE}?find=shared-network`);
  await see("[role=status]", "1 of 500");
  await link("shop-production-shared-network").focus();
  await page.keyboard.press("Enter");
  await region(/^Dependents 1\d\d/)
    .getByRole("button", { name: "Show more" })
    .click();
  await region(/^Dependents/)
    .getByRole("button", { name: "Show more" })
    .click();
  await region(/^Dependents/)
    .getByRole("link", { name: /service-19-.*-17$/ })
    .waitFor();
  await region(/^Dependents/)
    .getByRole("link", { name: /service-0-.*-5$/ })
    .click();
  await see(".property", "team", "shop");
  await press("Copy image");
  expect(await page.evaluate("navigator.clipboard.readText()")).toMatch(/^registry.example.com\/shop:1.\d.0$/);
  await region("History").getByText("added").waitFor();
  await inspect("resource");

  await link("Updates").click();
  await see(".update", "Release 1.2.0", "update", "unchanged");
  await inspect("updates");
  await link("Update #2").click();
  await see(".line.added", "sqs:DeleteMessage");
  await inspect("update-large");
  await visit(page, `/${LARGE}/updates/1?sort=slowest`);
  await see(".more", "50 of 500");
  expect(await page.locator(".took").first().innerText()).toBe("40 s");
});

test("an update is followed live, and shows its error first, with line diffs and cause chains", async () => {
  const box = sandboxOn(server.url).program(program(1));
  await box.ok("stack init dev");
  expect((await box.ok("console --stack dev")).stdout).toContain(`${server.url}/admin/p/dev\n`);
  await box.ok("config set --secret key hush-one");
  await box.ok(["up", "--yes", "--skip-preview", "--message", MARKUP]);
  await visit(page, "/admin/p/dev/updates");
  await see(".update", "Update #1", "Succeeded", MARKUP);

  box.program(
    program(
      2,
      `
    const go = new Promise(function wait(go) { require("fs").existsSync("go") ? go(1) : setTimeout(wait, 20, go); });
    go.then(async () => {
      await pulumi.log.error("the quota is used up");
      for (let at = 0; at < 250; at++) await pulumi.log.info("chatter " + at);
      process.exitCode = 1;
    });
    new Thing("late", { go });`,
    ),
  );
  const { done } = box.start("up --yes --skip-preview");
  try {
    await link("Update #2").click();
    await see(".step", "user", "replaced because");
    await see(".card", "Update #2", "Running");
  } finally {
    box.write("go", "");
  }
  await done;
  await region("Why it failed").getByText("the quota is used up").waitFor();
  await see(".line.removed", "echo size 1");
  await see(".line.added", "echo size 2");
  await see(".chain", /base.*user/);
  expect(await page.locator("dd time").first().innerText()).toMatch(/GMT\+9|JST/);
  await inspect("update-failed");
  await press(/^Messages/);
  await see("li", MARKUP, "[secret]");
  await press("Show more");
  await see("li", "chatter 249");
  await press("Errors");
  await page.getByText("chatter 249").waitFor({ state: "detached" });
  await inspect("messages");
  await press("Config and origin");
  await see(".property", "p:key", "[secret]");

  await box.program(`throw new Error("a typo in the program");`).fails("up --yes");
  await link("Updates").click();
  await press("Previews");
  await link("Update").click();
  await region("The preview failed, so nothing was deployed").getByText("a typo in the program").first().waitFor();
  await box.program(program(3)).ok("up --yes --skip-preview --show-secrets");
  await visit(page, "/admin/p/dev/updates/3");
  await region("Values and messages are withheld").waitFor();

  await api.call("POST stacks/admin/p/dev/rename", { newName: "renamed" });
  await visit(page, "/admin/p/renamed/updates/4");
  await region("The stack was renamed").waitFor();
  await see(".card", "0 added", "0 removed", "No resource differs");
  await visit(page, "/admin/p/renamed/compare");
  await page.getByLabel("From version").fill("1");
  await press("Compare");
  await see(".diff", "inputs.replaceSize", "echo size 3");
  await inspect("compare");
  await link("base").click();
  await region("History").getByText("Update #2").waitFor();
  await see(".property", MARKUP);
  await see(".property", "key", "[secret]");
});

test("a lost client, a lost server and a wrong address each say so, and an update can be cancelled", async () => {
  const stack = "acme/network/staging";
  const lost = await api.begin(stack, "", 60);
  const { urn } = resourcesOf(stack, 2)[1]!;
  await lost("POST events/batch", {
    events: [{ sequence: 0, resourcePreEvent: { metadata: { op: "delete", urn, old: {} } } }],
  });
  await visit(page, `/${stack}/updates/6`);
  await act("Cancel update");
  await region("It was cancelled").waitFor();
  await see(".step", "no outcome", "shared-network");
  await api.begin(stack, "", 0.001);
  await visit(page, `/${stack}/updates/7`);
  await region("The client stopped answering").waitFor();

  await server.stop();
  await see("[role=alert]", "The connection to the server is lost");
  await inspect("lost");
  server = await serve([...serverFlags, "--port", String(server.port)]);
  await page.getByRole("alert").waitFor({ state: "detached" });
  expect((await page.goto(`${server.url}/no/such`))?.status()).toBe(404);
  await see("h1", "There is no such page");
  await visit(page, "/acme/shop/none");
  await see(".notice", "There is no such stack");
});

test("runs are started, approved and cancelled, and schedules are edited", async () => {
  const stack = "acme/network/production";
  const runs = `stacks/${stack}/deployments`;
  const { tokenValue } = await api.call("POST orgs/acme/agent-pools", { name: "pool" });
  await api.call(`PUT ${runs}/settings`, {
    sourceContext: { git: { repoUrl: "https://git.example.com/infra.git", branch: "main" } },
    operationContext: { environmentVariables: { KEY: { secret: "hush-setting" } } },
  });
  /** Does what a runner would, for the next run. */
  async function work(result: object): Promise<void> {
    const { jobToken } = await api.call(
      "POST runner/take",
      { runner: "one", leaseSeconds: 900 },
      `token ${tokenValue}`,
    );
    const job = (verb: string, body: object) => api.call(`POST runner/${verb}`, body, `token ${jobToken}`);
    await job("start", { attempt: "first" });
    const metadata = {
      op: "update",
      urn: resourcesOf(stack, 2)[1]!.urn,
      old: { inputs: { cidr: "10.0.0.0/16" } },
      new: { custom: true, inputs: { cidr: "10.1.0.0/16" } },
    };
    const events = ["resourcePreEvent", "resOutputsEvent"].map((field, sequence) => ({
      sequence,
      [field]: { metadata },
    }));
    await job("report", {
      sequence: 1,
      entries: [{ step: "Clone", status: "running" }, { text: `${MARKUP} hush-setting\n` }],
      events,
    });
    await job("finish", { status: "succeeded", commit: "a".repeat(40), resourceChanges: { update: 1 }, ...result });
  }
  await visit(page, `/${stack}`);
  await act("Start a run", { Operation: "detect-drift" });
  await see(".card", "Detect drift run #1", "Queued");
  await work({});
  await see(".log", MARKUP);
  await see(".heading", "Drifted");

  await link("Settings").click();
  await act("Change the approval rule", { "Require approval": true });
  await see(".card", "has approved its plan");
  const { token } = await api.call("POST admin/users", { name: "maria" });
  await act("Give a role", { Name: "maria", Role: "write" });
  await see("tr", "maria", "write");
  await inspect("stack-settings");
  await api.call(`POST ${runs}`, { operation: "update" }, `token ${token}`);
  await work({ plan: "{}" });
  await link("Runs").click();
  await see("tr", "Update run #2", "Needs approval", "maria");
  await inspect("runs");
  await link("Update run #2").click();
  await see(".line.added", "10.1.0.0/16");
  await inspect("run");
  await act("Approve", { Comment: "Fine" });
  await see(".facts", "Approved by", "admin: Fine");
  await act("Cancel run");
  await see(".card", "Update run #2", "Cancelled");

  await link("Schedules").click();
  await act("Add a schedule", { "Cron expression": "0 5 29 2 *" });
  await act("Edit Drift detection", { "Cron expression": "0 7 29 2 *" });
  await act("Add a schedule", { Kind: "ttl", "Destroy every resource at": "2090-01-01T09:00" });
  await act("Pause Drift detection");
  await see("tr", "0 7 29 2 *", "Paused");
  expect(JSON.stringify(await api.call(`GET ${runs}/schedules`))).toContain("2090-01-01T00:00:00");
  await inspect("schedules");
  await act("Remove Time to live");
  await page.getByRole("cell", { name: "Time to live", exact: true }).waitFor({ state: "detached" });
});

test("environments, users, teams, tokens and webhooks are managed, and the audit log is filtered", async () => {
  await link("Environments").click();
  await act("New environment", { Organization: "acme", Project: "shop", Name: "shared" });
  const editor = page.getByLabel("Definition in YAML");
  await editor.fill("values:\n  size: ${missing}\n");
  await press("Save");
  await see("[role=alert]", "Line 2");
  await editor.fill("values:\n  size: 1\n  key:\n    fn::secret: hush-one\n");
  await press("Save");
  await see("[role=status]", "Saved");
  await editor.fill((await editor.inputValue()).replace("size: 1", "size: 2"));
  await press("Save");
  await see(".badge", "Revision 3");
  await inspect("environment");
  expect(await editor.inputValue()).toMatch(/size: 2.*\[hidden /s);
  await act("Reveal key");
  await see("dialog", "hush-one");
  await page.keyboard.press("Escape");

  await link("Users").click();
  await act("Add a user", { Name: "noor" });
  const token = await page.locator("dialog pre").innerText();
  await press("Close");
  await see("tr", "noor");
  await inspect("users");
  await link("Tokens of noor").click();
  // The first answer is lost, so the user sends the form again.
  await page.route("**/noor/tokens", async (route) => (await route.fetch(), route.abort()), { times: 1 });
  await press("New token");
  await page.getByLabel("What it is for").fill("laptop");
  await press("Create");
  await see("dialog [role=alert]", "does not answer");
  await press("Create");
  await see("dialog", "cannot be shown again");
  await inspect("token");
  await press("Close");
  await see("tr", "laptop");
  expect(await page.locator("tbody tr").count()).toBe(2);
  await act("Revoke laptop");

  await link("Teams").click();
  await act("New team", { Name: "auditors" });
  await act("Add a member to auditors", { User: "noor" });
  await see("tr", "auditors", "noor");
  await inspect("teams");
  await link("Members").click();
  await act("Give a role", { To: "Team", Name: "auditors", Role: "view" });
  await see("tr", "auditors", "view");
  await inspect("members");

  const receiver = await listen(
    createServer((request, response) => request.resume().on("end", () => response.end("thanks"))),
  );
  try {
    await link("Webhooks").click();
    await act("Add a webhook", {
      Name: "chat",
      URL: `http://127.0.0.1:${receiver.port}/hush-path`,
      "Signing secret": "hush-key",
    });
    await act("Edit chat", { "Runs and drift": true });
    await act("Test chat");
    await see("tr", "ping", "200");
    await see("tr", "chat", "deployments");
    await inspect("webhooks");
    await press("Edit chat");
    await inspect("dialog");
    await press("Close");
    await act("Remove chat");
  } finally {
    receiver.close();
  }

  await link("Audit log").click();
  await see("tr", "webhook");
  await inspect("audit");
  await page.getByLabel("Action").fill("environment.reveal");
  await press("Filter");
  await page.locator("tbody tr").nth(1).waitFor({ state: "detached" });
  await see("tr", "admin", "environment.reveal", "key");

  // A user who may only view is offered no action.
  await press("Sign out");
  await signIn(page, token);
  await link(LARGE).click();
  await see(".update", "Update #2");
  expect(await page.getByText(/^(Start a run|Users)$/).count()).toBe(0);
  await page.setViewportSize(NARROW);
  await press("Menu");
  await link("Environments").click();
  await link("acme/shop/shared").click();
  await see("tr", "key", "[hidden");
  expect(await page.getByRole("button", { name: /Reveal|Save|Remove/ }).count()).toBe(0);
  await page.setViewportSize(WIDE);
});

test("purlin console shows a self-managed backend to whoever has its token", async () => {
  const box = (await Sandbox.create()).program(program(1));
  await box.ok("config set --secret key hush-one");
  await box.ok("up --yes --skip-preview");
  await box.program(program(2)).ok("up --yes --skip-preview");
  const { child, done } = box.start("console --stack dev", { env: { PULUMI_CONFIG_PASSPHRASE: undefined } });
  try {
    const [, address = "", token = ""] =
      /Open (\S+)#token=(\S+)/.exec(String((await once(child.stdout!, "data"))[0])) ?? [];
    await page.goto(address);
    await signIn(page, "wrong");
    await see("[role=alert]", "That token is wrong");
    await page.goto("about:blank");
    await page.goto(`${address}#token=${token}`);
    await see(".property", "key", "[secret]");
    expect(page.url()).toBe(address);
    expect(await page.getByText(/^(Start a run|Runs|Tokens)$/).count()).toBe(0);
    await link("Update #2").click();
    await see(".line.added", "echo size 2");
    await inspect("local");
    await press("Config and origin");
    await see(".property", "p:key", "[secret]");
    await link("Stacks").click();
    await see(".stack", "dev", "Succeeded");
    await link("Resources").click();
    await page.getByRole("searchbox").fill("base");
    await link("base").click();
    await region("History").getByText("Update #1").waitFor();
    await page.goto("about:blank");
  } finally {
    child.kill("SIGINT");
  }
  expect((await done).code).toBe(0);
});
