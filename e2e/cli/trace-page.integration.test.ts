import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { eventually, faults, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

test("the page of a trace shows the critical path, fetches nothing and keeps names as text", async () => {
  const box = await Sandbox.create({ TEST_DELAY_MS: "600" });
  const hostile = '<img src=x onerror="document.title=1">';
  box.program(
    `new Thing("aside"); const first = new Thing("first"); new Thing(${JSON.stringify(hostile)}, { needs: new Thing("second", { needs: first.computed }).computed });`,
  );
  await box.ok("up --skip-preview --tracing file:trace.json");
  await box.ok("view-trace trace.json --out trace.html");
  const served = box.start("view-trace trace.json --port 0");
  const url = /http:\S+/.exec(String(await once(served.child.stdout!, "data")))?.[0] ?? "";
  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-quic"],
  });
  try {
    expect(await (await fetch(url)).text()).toBe(box.read("trace.html"));
    const page = await browser.newPage();
    const requests: string[] = [];
    await page.on("request", (request) => requests.push(request.url())).goto(url);
    const critical = await page
      .locator("main .critical > summary .name", { hasText: "Provider/Create" })
      .allTextContents();
    expect(critical.slice(-2)).toEqual([
      "ResourceProvider/Create test:index:Thing::second",
      `ResourceProvider/Create test:index:Thing::${hostile}`,
    ]);
    expect([critical.length, await page.locator("img").count(), requests]).toEqual([3, 0, [`${url}/`]]);
    const rows = page.locator("main .row:visible");
    const before = await rows.count();
    await page.getByLabel("Only the critical path").check();
    expect(await rows.count()).toBeLessThan(before);
  } finally {
    served.child.kill("SIGINT");
    await browser.close();
  }
});

test("with more resources than --parallel, the page leads with the slow one, and the queued ones have waited", async () => {
  const box = await Sandbox.create({ TEST_DELAY_MS: "100" });
  box.program(`for (let at = 0; at <= 20; at++) new Thing(at === 2 ? "slow" : "quick" + at);`);
  const { done } = box.start(
    "up --yes --skip-preview --parallel 3 --tracing file:trace.json",
    faults({ "Create slow": "until-released" }),
  );
  await eventually(() => box.objects().length === 21, "the others are created");
  box.write(join(box.cloud, ".released"), "");
  expect((await done).code).toBe(0);
  await box.ok("view-trace trace.json --out trace.html");
  // The provider has a row too, whose work is to start its process.
  const rows = [...box.read("trace.html").matchAll(/<td title="urn:[^"]*Thing.*/g)].map(([row]) =>
    row.split(/<td[^>]*>/),
  );
  expect(rows[0]?.[1]).toBe("test:index:Thing::slow <small>create</small>");
  const quick = rows.filter(([, name]) => name?.includes("quick"));
  expect(quick).toHaveLength(20);
  expect(quick.filter(([, , , queued]) => queued !== "0.0 ms").length).toBeGreaterThan(0);
});
