import { mkdtempSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { acquireLease } from "../src/lease/acquire.js";
import { keepRenewing } from "../src/lease/renewer.js";
import { createStack } from "../src/stacks.js";
import { readState } from "../src/state/inspect.js";
import { FileStore } from "../src/stores/file.js";
import { openStore, printableUrl } from "../src/stores/open.js";
import { resilient } from "../src/stores/resilient.js";
import { describeFaultSweep, PLAIN_NAMES } from "./support/fault-sweep.js";
import { createThings, expireLocks, intercepted, namesIn, stackOn, thing } from "./support/harness.js";
import { describeStoreContract } from "./support/store-contract.js";

const root = mkdtempSync(join(tmpdir(), "purlin-store-"));
afterAll(() => rmSync(root, { recursive: true }));
const open = (name: string) => openStore({ url: `file://${root}/${name}`, env: {}, cwd: root });

describe("the contract", () => describeStoreContract(open));
// e2e/state/servers.integration.test.ts stops the file store at other calls for each commit, or at all.
describe("faults", () => describeFaultSweep(open, 23, 11, PLAIN_NAMES));

test("a read that fails is an error, and never an empty object", async () => {
  const store = new FileStore(join(root, "unreadable"));
  await store.put("folder/file", Buffer.from("x"));
  await expect(store.get("folder")).rejects.toMatchObject({ code: "EISDIR" });
});

test("on a full disk no object is created without its intent, and the error names the store", async () => {
  const files = new FileStore(join(root, "full"));
  let room = Infinity;
  const full = Object.assign(Object.create(null), await open("full"), {
    put: (...args: Parameters<FileStore["put"]>) =>
      room-- > 0
        ? files.put(...args)
        : Promise.reject(Object.assign(new Error("no space left on device"), { code: "ENOSPC" })),
  });
  const location = stackOn(resilient(full, "file://state", { attempts: 2, firstDelayMs: 1 }), "p", "a");
  await createStack(location, {});
  const created: string[] = [];
  await expect(
    createThings(
      location,
      ["x", "y"],
      (id) => created.push(id),
      () => (room = 0),
    ),
  ).rejects.toThrow(/cannot write .* in file:\/\/state: no space left/);
  expect([created, await namesIn(location)]).toEqual([["x"], ["x"]]);
});

test("an outcome that comes after a takeover is reported with its ID", async () => {
  const store = await open("late");
  const location = stackOn(store, "p", "a");
  await createStack(location, {});
  let inFlight = false;
  const slow = intercepted(store, async () => {
    if (!inFlight) return;
    inFlight = false;
    await expireLocks(location);
    await createThings(location, ["successor"]);
  });
  await expect(createThings({ ...location, store: slow }, ["x"], () => (inFlight = true))).rejects.toThrow(
    "no longer holds",
  );
  await createThings(location, []);
  expect((await readState(location, false)).pending_operations).toEqual([{ type: "creating", resource: thing("x") }]);
});

test("an expired lease is taken over, but not where writes cannot be conditional", async () => {
  const store = await open("leases");
  const location = stackOn(store, "p", "a", { PURLIN_LEASE_SECONDS: "60" });
  const first = await acquireLease(location, 0);
  await expect(acquireLease(location, 0)).rejects.toThrow("currently locked by");
  utimesSync(join(root, "leases", (await store.list(location.keys.locks))[0]!.key), 1, 1);
  await expect(
    acquireLease({ ...location, store: { ...store, put: (key, data) => store.put(key, data) } }, 0),
  ).rejects.toThrow("currently locked by");
  await acquireLease(location, 0);
  await expect(first.verify()).rejects.toThrow("no longer holds");
});

test("a heartbeat never brings back a lock that has vanished", async () => {
  const store = { ...(await open("beats")), touch: undefined };
  const renewal = {
    key: "lock",
    holder: { pid: 1, username: "", hostname: "", timestamp: "" },
    intervalMs: 1,
    version: await store.put("lock", Buffer.from("{}")),
  };
  const beats: unknown[] = [];
  await keepRenewing(
    async () => store,
    renewal,
    (beat) => beats.push(beat) === 2 && rmSync(join(root, "beats/lock")),
  );
  expect([beats.length, beats.at(-1), await store.get("lock")]).toEqual([3, "lost", undefined]);
});

test.each([
  ["GZIP", ".gz", "1f8b"],
  ["ZSTD", ".zst", "28b5"],
])("%s replaces the plain checkpoint, and then stays", async (name, suffix, magic) => {
  const store = await open(name);
  await createStack(stackOn(store, "p", "a"), {});
  await createThings(stackOn(store, "p", "a", { [`PULUMI_DIY_BACKEND_${name}`]: "true" }), ["x"]);
  await createThings(stackOn(store, "p", "a"), ["y"]);
  expect(readFileSync(join(root, name, `.pulumi/stacks/p/a.json${suffix}`)).toString("hex", 0, 2)).toBe(magic);
  expect([await store.get(".pulumi/stacks/p/a.json"), await namesIn(stackOn(store, "p", "a"))]).toEqual([
    undefined,
    ["x", "y"],
  ]);
});

test.each([1, 2, 3, 4])("a checkpoint of version %i keeps the fields that we do not know", async (version) => {
  const location = stackOn(await open("versions"), "p", `v${version}`);
  const latest = { resources: [{ ...thing("old"), inResource: 1 }], inDeployment: 2 };
  await location.store.put(
    location.keys.checkpoint,
    Buffer.from(JSON.stringify({ version, inFile: 3, checkpoint: { stack: "s", inCheckpoint: 4, latest } })),
  );
  await createThings(location, ["x"]);
  expect(JSON.parse((await location.store.get(location.keys.checkpoint))!.data.toString())).toMatchObject({
    version: 3,
    inFile: 3,
    checkpoint: { inCheckpoint: 4, latest: { inDeployment: 2, resources: [thing("x"), { inResource: 1 }] } },
  });
});

test("a URL's password is never printed, and a parameter that nothing reads is refused", async () => {
  expect(printableUrl("postgres://me:p@ss@db/x?password=other&table=t")).toBe(
    "postgres://me@db/x?password=***&table=t",
  );
  await expect(openStore({ url: "file:///x?regoin=1", env: {}, cwd: root })).rejects.toThrow('no parameter "regoin"');
});
