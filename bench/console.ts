// How long each page of the console takes until it shows its content, with many stacks and one large stack.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { launchChromium, signIn } from "../e2e/server/console/browser.js";
import { Api, resourcesOf } from "../e2e/server/console/seed.js";
import {
  ADMIN_TOKEN,
  MASTER_KEY,
  newFolder,
  serve,
  startPostgres,
  stopProcesses,
} from "../e2e/server/support/processes.js";

const { values } = parseArgs({
  options: {
    stacks: { type: "string", default: "1000" },
    resources: { type: "string", default: "10000" },
    postgres: { type: "boolean" },
  },
});
const LARGE = "admin/shop/large";
const IN_A_SMALL_STACK = 20;
const TARGET_MS = 1000;
const TIMEOUT_MS = 300_000;

async function fill(api: Api): Promise<string> {
  for (let at = 1; at < Number(values.stacks); at++) {
    const stack = `admin/project-${Math.floor(at / 5)}/stack-${at % 5}`;
    await api.createStack(stack);
    await api.deploy(stack, { resources: resourcesOf(stack, IN_A_SMALL_STACK, { reads: [LARGE] }) });
  }
  const [before = [], resources = []] = [1, 2].map((release) =>
    resourcesOf(LARGE, Number(values.resources), { release }),
  );
  await api.createStack(LARGE);
  await api.deploy(LARGE, { resources: before });
  await api.deploy(LARGE, { resources, before, error: "the service did not become stable" });
  return resources[1]?.urn ?? "";
}

/** In milliseconds, on Linux. Unlike the time on the clock, it means something on a busy machine too. */
function cpuTimeOf(pid: number | undefined): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11) ?? [];
  return (Number(user) + Number(system)) * 10;
}

const browser = await launchChromium();
try {
  const storage = values.postgres
    ? ["--database", await (await startPostgres()).createDatabase()]
    : ["--data", newFolder()];
  const env = { PURLIN_SERVER_MASTER_KEY: MASTER_KEY };
  let server = await serve(storage, env);
  const urn = await fill(new Api(server.url));
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(TIMEOUT_MS);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.goto(server.url);
  await signIn(page, ADMIN_TOKEN);
  await page.locator(".stack").first().waitFor();

  /** Each page's path, and an element that is there only once the page has its content. */
  const pages: Record<string, [string, string]> = {
    stacks: ["/", ".stack"],
    references: ["/references", ".box"],
    "search in all stacks": ["/search?find=payments+queue", "td"],
    "audit log": ["/audit", "td"],
    overview: [`/${LARGE}`, ".property"],
    "resource tree": [`/${LARGE}/resources`, ".branch"],
    "resource graph": [`/${LARGE}/graph`, ".box"],
    "resource with the most dependents": [`/${LARGE}/resource?urn=${encodeURIComponent(urn)}`, ".rows .resource"],
    updates: [`/${LARGE}/updates`, ".update"],
    "update that creates all": [`/${LARGE}/updates/1`, ".step"],
    "update that changes a tenth": [`/${LARGE}/updates/2`, ".diff"],
    comparison: [`/${LARGE}/compare?from=1&to=2`, ".diff"],
  };
  console.log(
    `${values.stacks} stacks, one of ${values.resources} resources. From the request for a page to its content:`,
  );
  console.log(
    `${"".padEnd(36)}${"after a restart".padStart(16)}${"again".padStart(10)}${"server's CPU".padStart(16)}${"page's CPU".padStart(14)}`,
  );
  for (const [name, [path, content]] of Object.entries(pages)) {
    await page.goto("about:blank");
    // So that no state is in the server's cache.
    await server.stop();
    server = await serve([...storage, "--port", String(server.port)], env);
    const times: number[] = [];
    let cpu = -cpuTimeOf(server.child.pid);
    while (times.length < 2) {
      await page.goto(server.url + path, { waitUntil: "commit" });
      const shown = await page.evaluate<number>(`new Promise(function look(resolve, reject) {
        if (document.querySelector(${JSON.stringify(content)})) resolve(performance.now());
        else if (performance.now() > ${TIMEOUT_MS}) reject(new Error("the page shows no content"));
        else requestAnimationFrame(() => look(resolve, reject));
      })`);
      if (times.push(shown) === 1) cpu += cpuTimeOf(server.child.pid);
    }
    const [cold = "", warm = ""] = times.map((time) => `${time.toFixed(0)} ms`);
    const { metrics } = await devtools.send("Performance.getMetrics");
    const busy = metrics.find((metric) => metric.name === "TaskDuration")?.value ?? NaN;
    const isSlow = times.some((time) => time > TARGET_MS);
    console.log(
      `${name.padEnd(36)}${cold.padStart(16)}${warm.padStart(10)}${`${cpu} ms`.padStart(16)}${`${(busy * 1000).toFixed(0)} ms`.padStart(14)}${isSlow ? "  over the target" : ""}`,
    );
  }
} finally {
  await browser.close();
  await stopProcesses();
}
