import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { FIXTURES, Sandbox } from "../support/sandbox.js";

test("a reference is searched from a folder, has a tab for each language, and shows markup as text", async () => {
  const box = new Sandbox();
  const schema = JSON.parse(readFileSync(join(FIXTURES, "codegen/garden/schema.json"), "utf8"));
  const markup = '</script><script>document.title = "ran"</script><img src=x onerror="document.title = 1">';
  schema.resources["garden:index:Tree"].description = `${markup} [link](javascript:alert(1))`;
  const long = `has${"VeryLong".repeat(12)}Issues`;
  for (let at = 0; at < 60; at++)
    schema.resources[`garden:beds/bed${at}:Bed${at}`] = { inputProperties: { [long]: { type: "string" } } };
  box.write("schema.json", JSON.stringify(schema));
  await box.ok("package gen-docs schema.json");

  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage();
    await page.goto(pathToFileURL(join(box.project, "reference/index.html")).href);
    await page.fill("#search", "tree");
    await page.click("#results a");
    await page.waitForURL(/tree/i);
    const text = await page.textContent("body");
    for (const part of [markup, "new garden.Tree(", "garden.Tree(\n", "func NewTree(ctx"]) expect(text).toContain(part);
    expect(await page.title()).toContain("Tree");
    expect(await page.locator('img, a[href^="javascript"]').count()).toBe(0);

    const shownCode = () => page.getByRole("tabpanel").allTextContents();
    expect(await shownCode()).toEqual([expect.stringContaining("new garden.Tree(")]);
    await page.getByRole("tab", { name: "Python" }).click();
    await page.keyboard.press("ArrowRight");
    await page.reload();
    expect(await shownCode()).toEqual([expect.stringContaining("func NewTree(ctx")]);

    await page.fill("#search", "long_issues");
    await page.getByText("The first 50 of 60 results.").getByRole("button", { name: "Show all" }).click();
    expect(await page.locator("#results a").count()).toBe(60);
    await page.fill("#search", "garden:beds/bed7:Bed7");
    await page.getByText("Results: 1").waitFor();
    await page.click("#results a");
    await page.waitForURL(/Bed7/);
    for (const width of [360, 800]) {
      await page.setViewportSize({ width, height: 800 });
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
    }
  } finally {
    await browser.close();
  }
});
