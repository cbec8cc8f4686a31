// `npm run bench:server -- [--postgres] [concurrent] [large]`: 50 updates at once, and a stack of 10,000 resources.
// It reads the peak of memory from Linux's /proc.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { parseArgs } from "node:util";
import { createStack, exportState, Workspace } from "@purlin/automation";
import { createUrn, EntryKind } from "@purlin/model";
import { UpdateResult } from "@purlin/protocol/purlin/v1/backend";
import {
  ADMIN_TOKEN,
  type Instance,
  newFolder,
  sandboxOn,
  serve,
  serveOn,
  startPostgres,
  stopProcesses,
} from "../e2e/server/support/processes.js";
import { removeSandboxes } from "../e2e/support/sandbox.js";

const UPDATES = 50;
const RESOURCES_IN_EACH = 200;
const LARGE_STACK = 10_000;
const TYPE = "test:index:Thing";
const FILLER_BYTES = 500;

const { values, positionals } = parseArgs({ allowPositionals: true, options: { postgres: { type: "boolean" } } });

/** Each update creates its resources one after another, through the real client, and waits for every acknowledgement. */
async function concurrentUpdates({ url }: Instance): Promise<void> {
  const latencies: number[] = [];
  async function update(workspace: Workspace, name: string): Promise<void> {
    const stack = await createStack(workspace, name);
    const { client } = stack.backend;
    const { updateId } = await client.beginUpdate({ name: stack.name, kind: "update" });
    let sequenceID = 0;
    for (let operationID = 1; operationID <= RESOURCES_IN_EACH; operationID++) {
      const inputs = { filler: randomBytes(FILLER_BYTES / 2).toString("hex") };
      const urn = createUrn({ ...stack.name, type: TYPE, name: `r${operationID}` });
      const resource = { urn, type: TYPE, custom: true, inputs };
      for (const entry of [
        { kind: EntryKind.begin, operation: { type: "creating", resource } },
        { kind: EntryKind.success, state: { ...resource, id: String(operationID), outputs: inputs } },
      ]) {
        const entriesJson = [JSON.stringify({ version: 1, sequenceID: ++sequenceID, operationID, ...entry })];
        latencies.push(await timed(() => client.appendJournal({ updateId, entriesJson })));
      }
    }
    await client.endUpdate({ updateId, result: UpdateResult.UPDATE_RESULT_SUCCEEDED });
    expectCount((await exportState(stack)).deployment.resources?.length, RESOURCES_IN_EACH);
  }
  const env = { PULUMI_HOME: newFolder(), PULUMI_BACKEND_URL: url, PULUMI_ACCESS_TOKEN: ADMIN_TOKEN };
  const options = { cwd: tmpdir(), project: { name: "p" }, env };
  const total = await timed(() =>
    Promise.all(
      Array.from({ length: UPDATES }, (_, index) =>
        Workspace.use(options, (workspace) => update(workspace, `s${index}`)),
      ),
    ),
  );
  latencies.sort((a, b) => a - b);
  const at = (share: number): string => `${latencies[Math.ceil(latencies.length * share) - 1]?.toFixed(0)} ms`;
  console.log(
    `${UPDATES} updates at once: ${latencies.length} writes, ${((latencies.length / total) * 1000).toFixed(0)} a second`,
  );
  console.log(`  latency: median ${at(0.5)}, 99th percentile ${at(0.99)}, longest ${at(1)}`);
}

/** Through the built CLI, with a Node program and a provider that answers at once. */
async function largeStack({ url }: Instance): Promise<void> {
  const box = sandboxOn(url, { TEST_CLOUD: undefined, TEST_CALLS: undefined });
  box.program(`
    const filler = (n) => require("crypto").createHash("shake256", { outputLength: ${FILLER_BYTES / 2} }).update(String(n)).digest("hex");
    for (let n = 0; n < ${LARGE_STACK}; n++) new Thing("r" + n, { filler: filler(n) });`);
  await box.ok("stack init dev");
  const steps: Record<string, () => Promise<unknown>> = {
    create: () => box.ok("up --yes --skip-preview"),
    "up with no change": () => box.ok("up --yes --skip-preview --expect-no-changes"),
    // With the stack itself and its provider.
    export: async () => expectCount((await box.export()).resources?.length, LARGE_STACK + 2),
    destroy: () => box.ok("destroy --yes --skip-preview"),
  };
  console.log(`A stack of ${LARGE_STACK} resources`);
  for (const [name, step] of Object.entries(steps))
    console.log(`  ${name}: ${((await timed(step)) / 1000).toFixed(1)} s`);
  expectCount((await box.export()).resources?.length, 0);
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

function expectCount(found: number | undefined, expected: number): void {
  if (found !== expected) throw new Error(`the state has ${found} resources, and not ${expected}`);
}

/** From the server's own metrics, so an error that a retry has hidden counts too. */
async function report({ url, child }: Instance): Promise<void> {
  const metrics = await (await fetch(`${url}/metrics`, { headers: { authorization: `token ${ADMIN_TOKEN}` } })).text();
  const errors = [...metrics.matchAll(/^purlin_request_duration_seconds_count.*status="5\d\d".* (\d+)$/gm)];
  const cpu = Number(/^process_cpu_seconds_total (\S+)/m.exec(metrics)?.[1]);
  const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024;
  const count = errors.reduce((sum, [, each]) => sum + Number(each), 0);
  console.log(`  server: ${count} errors, ${cpu.toFixed(1)} s of CPU, at most ${peak.toFixed(0)} MiB`);
  if (count > 0) process.exitCode = 1;
}

try {
  const postgres = values.postgres ? await startPostgres() : undefined;
  for (const [name, scenario] of Object.entries({ concurrent: concurrentUpdates, large: largeStack })) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    const server = await (postgres ? serveOn(await postgres.createDatabase()) : serve());
    await scenario(server);
    await report(server);
    await server.stop();
  }
} finally {
  await stopProcesses();
  removeSandboxes();
}
