import type { ChildProcess } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { IS_LONG, sampleNumber } from "../support/sample.js";
import { stackOn } from "../../packages/backend-diy/test/support/harness.js";
import { readState } from "../../packages/backend-diy/src/state/inspect.js";
import { openStore } from "../../packages/backend-diy/src/stores/open.js";
import { httpProxy, tcpProxy } from "../support/proxies.js";
import { filesUnder, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { startStore, startVault, stopServers, STORES, type StoreServer } from "../support/servers.js";
import { simulate, type Simulation } from "../support/simulation.js";

const KILLS_PER_STORE = IS_LONG ? 200 : 3;
const KILLS_PER_STACK = 20;
const PARALLEL = 3;
/** About how many provider events and store calls one run has. */
const [PROVIDER_EVENTS, STORE_CALLS] = [20, 170];

let vault: Record<string, string>;
let simulation: Simulation;
beforeAll(async () => void (vault = await startVault()));
beforeEach(async () => void (simulation = await simulate()));
afterEach(() => simulation.close());
afterAll(removeSandboxes);
afterAll(stopServers);

/** A key in Vault spares each run half a second of stretching a passphrase. */
async function sandbox(env: Record<string, string>): Promise<Sandbox> {
  const box = new Sandbox({ ...vault, ...simulation.env, ...env });
  await box.ok("stack init dev --secrets-provider hashivault://state");
  return box;
}

describe.each(STORES)("%s", (kind) => {
  let server: StoreServer;
  beforeAll(async () => void (server = await startStore(kind)));

  test(`after each of ${KILLS_PER_STORE} SIGKILLs every live object is in the state or in doubt`, async () => {
    const triggers = fc.sample(fc.tuple(fc.boolean(), fc.nat(10_000)), {
      seed: sampleNumber() + STORES.indexOf(kind),
      numRuns: KILLS_PER_STORE * 5,
      unbiased: true,
    });
    let running: ChildProcess | undefined;
    const left = { provider: 0, store: 0 };
    const count = (what: keyof typeof left) => --left[what] === 0 && running?.kill("SIGKILL");
    simulation.onMutation = () => count("provider");
    const proxy = await tcpProxy(server.port, () => count("store"));

    for (let kills = 0; kills < KILLS_PER_STORE;) {
      const name = `kills${kills}`;
      const box = await sandbox(server.backend(name, proxy.port));
      const store = await openStore({
        url: server.backend(name).PULUMI_BACKEND_URL,
        env: server.backend(name),
        cwd: "/",
      });
      simulation.objects.clear();
      let earlierDoubts: string[] = [];
      for (const last = Math.min(kills + KILLS_PER_STACK, KILLS_PER_STORE); kills < last; simulation.generation++) {
        const [byProvider, draw] = triggers.shift()!;
        Object.assign(
          left,
          byProvider
            ? { provider: 1 + (draw % PROVIDER_EVENTS), store: 0 }
            : { provider: 0, store: 1 + (draw % STORE_CALLS) },
        );
        const env =
          kind === "file"
            ? {
                NODE_OPTIONS: `--import=${join(FIXTURES, "kill-on-file-call.mjs")}`,
                KILL_ON_FILE_CALL: String(left.store),
              }
            : {};
        const { child, done } = box.start(`up ${simulation.flags} --parallel ${PARALLEL}`, { env });
        running = child;
        const { code, all } = await done;
        if (code === null) kills++;
        else expect({ code, all }).toMatchObject({ code: 0 });

        const { resources = [], pending_operations: pending = [] } = await readState(stackOn(store, "p", "dev"), false);
        const doubts = pending.map(({ type, resource }) => `${type} ${resource.urn}`);
        const unexplained = [...doubts];
        const take = (list: string[], item: string) => list.includes(item) && list.splice(list.indexOf(item), 1);
        const strays = [...simulation.objects].filter(
          ([id]) => !resources.some((resource) => resource.id === id && !resource.pendingReplacement),
        );
        expect(strays.filter(([, urn]) => !take(unexplained, `creating ${urn}`))).toEqual([]);
        expect(doubts.filter((doubt) => !take(earlierDoubts, doubt)).length).toBeLessThanOrEqual(PARALLEL);
        earlierDoubts = doubts;
      }
      Object.assign(left, { provider: 0, store: 0 });
      await box.ok(`up ${simulation.flags}`);
      await store.close?.();
    }
    proxy.close();
  }, 3_600_000);

  test("of eight updates that race, one runs at a time", async () => {
    const box = await sandbox(server.backend("race"));
    let [running, most] = [0, 0];
    simulation.onRun = (event) =>
      event === "start" ? ((most = Math.max(most, ++running)), simulation.generation++, sleep(100)) : running--;
    await Promise.all([...Array(8)].map(() => box.ok(`up ${simulation.flags} --wait-for-lock 3m`)));
    expect([most, simulation.generation, simulation.objects.size]).toEqual([1, 8, 5]);
    expect(JSON.parse((await box.ok("stack history --json")).stdout).map(({ result }) => result)).toEqual(
      Array(8).fill("succeeded"),
    );
  });

  test("a lease outlasts its term while its holder runs, and a holder that is stopped past it can do nothing more", async () => {
    const box = await sandbox({ ...server.backend("stopped"), PURLIN_LEASE_SECONDS: "5" });
    const holder = box.start(`up ${simulation.flags} --parallel 1`, { detached: true });
    const answer = await new Promise<() => void>(
      (reached) => (simulation.onMutation = () => new Promise<void>((go) => reached(go))),
    );
    expect(await box.fails(`up ${simulation.flags} --wait-for-lock 7s`)).toContain("currently locked");
    holder.child.kill("SIGSTOP");
    let mutations = 0;
    simulation.onMutation = () => mutations++;
    answer();
    try {
      await box.ok(`up ${simulation.flags} --wait-for-lock 2m`);
      await box.ok("stack prune --keep 0 --yes");
    } catch (error) {
      holder.child.kill("SIGKILL");
      throw error;
    }
    const before = [(await box.export()).resources, mutations];
    holder.child.kill("SIGCONT");
    expect(await holder.done).toMatchObject({ code: 1, all: expect.stringContaining("no longer holds the stack") });
    expect([(await box.export()).resources, mutations]).toEqual(before);
    expect((await box.ok(`up ${simulation.flags}`)).stderr).toMatch(/had lost this stack still created .* \(ID o1\)/);
  });

  test("preview, drift and stack output work with read-only credentials", async () => {
    const box = await sandbox(server.backend("readonly"));
    await box.ok(`up ${simulation.flags}`);
    const proxy = await httpProxy(server.port, ({ method }) =>
      method === "GET" || method === "HEAD" ? undefined : "deny",
    );
    const env: Record<string, string> = server.backend("readonly", kind === "postgres" ? undefined : proxy.port);
    env.PULUMI_BACKEND_URL = env.PULUMI_BACKEND_URL!.replace("//test:", "//reader:");
    if (kind === "file") {
      // Permissions do not bind root, so here any write at all ends the process.
      for (const path of filesUnder(env.PULUMI_BACKEND_URL.slice("file://".length))) chmodSync(path, 0o444);
      Object.assign(env, {
        NODE_OPTIONS: `--import=${join(FIXTURES, "kill-on-file-call.mjs")}`,
        KILL_ON_FILE_CALL: "1",
      });
    }
    for (const command of [simulation.flags.replace("--skip-preview", "preview"), "drift", "stack output"])
      await box.ok(command, { env });
    const { code, all } = await box.run(`up ${simulation.flags}`, { env });
    proxy.close();
    expect([code, all.includes("unused")]).toEqual([kind === "file" ? null : 3, false]);
  });
});
