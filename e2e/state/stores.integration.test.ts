import type { ChildProcess } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { IS_LONG, sampleNumber, sampleOf } from "../support/sample.js";
import { Keyring } from "@purlin/secrets";
import { stackOn } from "../../packages/backend-diy/test/support/harness.js";
import { objectsWith } from "../../packages/backend-diy/test/support/keys.js";
import type { KeyService } from "../../packages/backend-diy/src/encryption/key-service.js";
import { readState } from "../../packages/backend-diy/src/state/inspect.js";
import { openStore } from "../../packages/backend-diy/src/stores/open.js";
import { CA_FILE, serveTls } from "../../packages/http/test/support/network.js";
import { DIALECTS, type Dialect, fences, speak } from "../support/s3-dialects.js";
import { httpProxy, tcpProxy } from "../support/proxies.js";
import { filesUnder, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { startStore, stopServers, STORES, type StoreServer } from "../support/servers.js";
import { simulate, type Simulation } from "../support/simulation.js";

const KILLS_PER_STORE = IS_LONG ? 200 : 2;
const KILLS_PER_DIALECT = IS_LONG ? 40 : 1;
/** What starts many processes or waits for a lease runs on one store for each commit. */
const SAMPLED: string[] = sampleOf(STORES, STORES.length);
const KILLS_PER_STACK = 20;
const PARALLEL = 3;
/** About how many provider events and store calls one run has. */
const [PROVIDER_EVENTS, STORE_CALLS] = [20, 170];

let simulation: Simulation;
beforeEach(async () => void (simulation = await simulate()));
afterEach(() => simulation.close());
afterAll(removeSandboxes);
afterAll(stopServers);

const sandbox = (env: Record<string, string>) => Sandbox.create({ ...simulation.env, ...env });

function keysOf({ env }: Sandbox): KeyService {
  const keyring = new Keyring({ env: env as Record<string, string>, cwd: "/" });
  return {
    encrypt: (provider, texts) => keyring.open(provider).encrypt(texts),
    decrypt: (provider, texts) => keyring.open(provider).decrypt(texts),
    unwrap: async ({ provider, wrapped }) =>
      Buffer.from((await keyring.open(provider).decrypt([wrapped]))[0]!, "base64"),
  };
}

test("the CLI trusts the authority in AWS_CA_BUNDLE, and names that variable when it is missing", async () => {
  const port = await serveTls((_, response) => response.writeHead(403).end());
  const box = new Sandbox({
    PULUMI_BACKEND_URL: `s3://state?endpoint=https://127.0.0.1:${port}&use_path_style=true&anonymous=true`,
  });
  expect(await box.fails("stack ls")).toMatch(/certificate is not trusted.*AWS_CA_BUNDLE/s);
  expect(await box.fails("stack ls", { env: { AWS_CA_BUNDLE: CA_FILE }, code: 3 })).toContain("HTTP 403");
});

describe.each(STORES)("%s", (kind) => {
  let server: StoreServer;
  beforeAll(async () => void (server = await startStore(kind)));
  const sampledTest = SAMPLED.includes(kind) ? test : test.skip;

  test(
    `after each of ${KILLS_PER_STORE} SIGKILLs every live object is in the state or in doubt`,
    () => killRepeatedly(KILLS_PER_STORE),
    3_600_000,
  );

  sampledTest(
    `and so it is after each of ${KILLS_PER_STORE} in an encrypted stack, where no object is in plaintext`,
    () => killRepeatedly(KILLS_PER_STORE, undefined, true),
    3_600_000,
  );

  if (kind === "s3") {
    test.each(DIALECTS)(
      `and so it is after each of ${KILLS_PER_DIALECT} in the dialect %s`,
      (dialect) => killRepeatedly(KILLS_PER_DIALECT, dialect),
      3_600_000,
    );
  }

  async function supportFound(env: Record<string, string>): Promise<string> {
    const box = new Sandbox(env);
    box.write("Pulumi.yaml", "name: p\n");
    const { stdout, stderr } = await box.run("doctor --json");
    // On Node 20 the AWS SDK would print a warning.
    expect(stderr).toBe("");
    return JSON.parse(stdout).find(({ subject }) => subject === "store")?.detail ?? stdout;
  }

  test("doctor says what it supports, and reaches it on loopback whatever the proxy variables say", async () => {
    const proxy = await httpProxy(0, () => "deny");
    const address = `http://127.0.0.1:${proxy.port}`;
    const found = await supportFound({ ...server.backend("doctor"), HTTP_PROXY: address, HTTPS_PROXY: address });
    proxy.close();
    expect(found).toContain(kind === "s3" ? "but no conditional deletions" : "conditional writes and deletions");
  });

  if (kind === "s3") {
    test.each([
      ["ceph", /ETag without quotes\n.*is taken over/],
      ["b2", /^no conditional writes\n.*is rejected.*`purlin cancel`$/s],
    ] as const)("doctor knows the dialect %s", async (dialect, expected) => {
      const proxy = await speak(dialect, server.port);
      expect(await supportFound(server.backend("doctor", proxy.port)).finally(proxy.close)).toMatch(expected);
    });
  }

  async function killRepeatedly(total: number, dialect?: Dialect, isEncrypted = false): Promise<void> {
    const triggers = fc.sample(fc.tuple(fc.boolean(), fc.nat(10_000)), {
      seed: sampleNumber() + STORES.indexOf(kind) + (dialect ? 7 * DIALECTS.indexOf(dialect) + 7 : 0),
      numRuns: total * 5 + 20,
      unbiased: true,
    });
    let running: ChildProcess | undefined;
    const left = { provider: 0, store: 0 };
    const count = (what: keyof typeof left) => --left[what] === 0 && running?.kill("SIGKILL");
    simulation.onMutation = () => count("provider");
    const speaker = dialect && (await speak(dialect, server.port));
    const proxy = await tcpProxy(speaker?.port ?? server.port, () => void count("store"));

    for (let kills = 0; kills < total;) {
      const name = `kills${kills}${dialect ?? ""}${isEncrypted ? "encrypted" : ""}`;
      const box = await sandbox(server.backend(name, proxy.port));
      if (isEncrypted) await box.ok("stack encrypt");
      const store = await openStore({
        url: server.backend(name).PULUMI_BACKEND_URL,
        env: server.backend(name),
        cwd: "/",
      });
      const stack = { ...stackOn(store, "p", "dev"), keyService: keysOf(box) };
      simulation.objects.clear();
      let earlierDoubts: string[] = [];
      for (const last = Math.min(kills + KILLS_PER_STACK, total); kills < last; simulation.generation++) {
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
        else expect(code === 0 ? "" : `exit code ${code}: ${all}`).toBe("");

        const { resources = [], pending_operations: pending = [] } = await readState(stack, false);
        if (isEncrypted) expect(await objectsWith(stack, "urn:pulumi")).toEqual([]);
        const doubts = pending.map(({ type, resource }) => `${type} ${resource.urn}`);
        const unexplained = [...doubts];
        const take = (list: string[], item: string) => list.includes(item) && list.splice(list.indexOf(item), 1);
        const strays = [...simulation.objects].filter(
          ([id]) => !resources.some((resource) => resource.id === id && !resource.pendingReplacement),
        );
        expect(strays.filter(([, urn]) => !take(unexplained, `creating ${urn}`))).toEqual([]);
        expect(doubts.filter((doubt) => !take(earlierDoubts, doubt)).length).toBeLessThanOrEqual(PARALLEL);
        earlierDoubts = doubts;
        if (dialect && !fences(dialect) && (await store.list(".pulumi/locks/")).length > 0) {
          Object.assign(left, { provider: 0, store: 0 });
          expect(await box.fails(`up ${simulation.flags}`)).toMatch(/no conditional writes.*`purlin cancel`/s);
          await box.ok("cancel --yes");
        }
      }
      Object.assign(left, { provider: 0, store: 0 });
      await box.ok(`up ${simulation.flags}`);
      await store.close?.();
    }
    proxy.close();
    speaker?.close();
  }

  sampledTest("of eight updates that race, one runs at a time", async () => {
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

  sampledTest(
    "a lease outlasts its term while its holder runs, and a holder that is stopped past it can do nothing more",
    async () => {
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
    },
  );

  sampledTest("preview, drift and stack output work with read-only credentials", async () => {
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
