import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { removeSandboxes } from "../support/sandbox.js";
import { ADMIN_TOKEN, sandboxOn, serve, stopProcesses } from "./support/processes.js";

afterAll(stopProcesses);
afterAll(removeSandboxes);

const MARKUP = `<img src=x id=injected>"'&amp;`;
const program = (size: number, rest = "") => `
  const key = config.requireSecret("key");
  exports.key = key;
  const base = new Thing("base", { size: ${size}, key, ${JSON.stringify(MARKUP)}: ${JSON.stringify(MARKUP)} });
  new Thing("sealed", { key }, { dependsOn: base });
  new Group(${JSON.stringify(MARKUP)});
  console.log(${JSON.stringify(MARKUP)}, config.get("key"));
  ${rest}`;

test("the console shows stacks, resources, the graph, diffs and live progress, with all text as text and no secret", async () => {
  const { url } = await serve();
  const box = sandboxOn(url).program(program(1, `new Thing("old");`));
  await box.ok("stack init dev");
  await box.ok("config set --secret key hush-one");
  await box.ok(["stack", "tag", "set", MARKUP, MARKUP]);
  await box.ok(["up", "--yes", "--skip-preview", "--message", MARKUP]);

  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(90_000);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    const ciphertext = /secure: (\S+)/.exec(box.read("Pulumi.dev.yaml"))![1]!;
    const row = (...cells: string[]) =>
      cells
        .reduce((rows, hasText) => rows.filter({ hasText }), page.locator("tr"))
        .first()
        .waitFor();
    async function inspect(): Promise<void> {
      const content = await page.content();
      expect(["hush-", "ciphertext", ciphertext, ADMIN_TOKEN].filter((text) => content.includes(text))).toEqual([]);
      expect(await page.locator("#injected").count()).toBe(0);
    }

    await page.goto(`${url}/admin/p/dev`);
    for (const token of ["wrong", ADMIN_TOKEN]) {
      await page.getByLabel("Access token").fill(token);
      await page.getByRole("button", { name: "Sign in" }).click();
      if (token === "wrong") await page.getByText("That token is wrong").waitFor();
    }
    await row("key", "[secret]");
    await row(MARKUP, "my:index:Group");
    await inspect();
    await page.getByRole("searchbox").fill(MARKUP);
    await page.keyboard.press("Enter");
    await page.getByText("Resources (1)").waitFor();
    await inspect();

    await page.getByRole("link", { name: "Graph" }).click();
    await page.locator("svg").waitFor();
    expect([await page.locator("svg rect").count(), await page.locator("svg path.dependency").count()]).toEqual([6, 4]);
    await inspect();
    await page.locator("svg a", { hasText: "::base" }).click();
    await row("size", "1");
    await row("key", "[secret]");
    await inspect();

    await page.getByRole("link", { name: "History" }).click();
    await row("1. update", "succeeded", "admin", MARKUP);
    await box.ok("config set --secret key hush-two");
    const waiting = `new Thing("new", { after: new Promise(function wait(go) { require("fs").existsSync("go") ? go(1) : setTimeout(wait, 20, go); }) });`;
    const { done } = box.program(program(2, waiting)).start("up --yes --skip-preview");
    try {
      // From here on, the pages change with no reload.
      await page.getByRole("link", { name: "2. update" }).click();
      await row("base", "update", "done");
      await row("Result", "running");
      await row("info", MARKUP, "[secret]");
      await inspect();
    } finally {
      box.write("go", "");
    }
    await row("Result", "succeeded");
    expect((await done).code).toBe(0);
    await row("inputs.size", "1", "2");
    const changes = (await page.locator("h3").allInnerTexts()).map((text) => text.split(" ").slice(0, 2).join(" "));
    expect(changes.sort()).toEqual(["added new", "changed base", "changed sealed", "removed old"]);
    await inspect();

    await page.getByRole("link", { name: "Audit log" }).click();
    await row("admin", "stack.tag", "<img");
    await inspect();
    await page.getByRole("link", { name: "Stacks" }).click();
    await row("admin/p/dev", "6");
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("Access token").waitFor();
    expect(faults).toEqual([]);
  } finally {
    await browser.close();
  }
});
