// PostgreSQL as Pulumi uses it, and the rows that the first release wrote under other keys.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { openStore } from "../../packages/backend-diy/src/stores/open.js";
import { type Store, supportOf } from "../../packages/backend-diy/src/stores/store.js";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { sql, startPostgresWithTls, startStore, stopServers, type StoreServer } from "../support/servers.js";
import { TOOLS } from "../support/tool-paths.js";

const STORED = join(FIXTURES, "stored/postgres-1");
const META = ".pulumi/meta.yaml";
const CHECKPOINT = ".pulumi/stacks/stored/crashed.json";

let server: StoreServer & { certificate: string };
let pooler: StoreServer;
const opened: Store[] = [];

beforeAll(async () => void ([server, pooler] = await Promise.all([startPostgresWithTls(), startStore("pgbouncer")])));
afterEach(() => Promise.all(opened.splice(0).map((store) => store.close?.())));
afterAll(removeSandboxes);
afterAll(stopServers);

async function open(url: string, env = {}): Promise<Store> {
  opened.push(await openStore({ url, env, cwd: "/" }));
  return opened.at(-1)!;
}

const json = async (box: Sandbox, command: string) => JSON.parse((await box.ok(command)).stdout);

/** Loads the dump into a new database, or into the one that the pooler has. */
async function restore(database: string, { port }: StoreServer = server) {
  if (database !== "postgres") await sql(port, `CREATE DATABASE ${database}`);
  const url = `postgres://test@127.0.0.1:${port}/${database}?sslmode=disable`;
  const flags = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"];
  // The dump empties `search_path`, which would stay so on a pooled connection.
  execFileSync(join(TOOLS, "conda/bin/psql"), [...flags, "-f", join(STORED, "dump.sql"), "-c", "RESET ALL", url]);
  const query = (text: string) => sql(port, text, database);
  // The killed update's lease has run out, whatever this machine's clock says.
  await query("UPDATE pulumi_state SET updated_at = '2000-01-01' WHERE key LIKE '.pulumi/locks/%'");
  const rows = () => query(`SELECT key, data::text, updated_at FROM pulumi_state ORDER BY key COLLATE "C"`);
  const box = new Sandbox({ PULUMI_BACKEND_URL: url, PULUMI_STACK: "crashed" });
  cpSync(join(STORED, "project"), box.project, { recursive: true });
  return { url, query, rows, box };
}

describe("the dump of the first release", () => {
  test("opens whole with a role that may only read, and again after the first write has migrated it", async () => {
    const { url, rows, box } = await restore("whole");
    const before = await rows();
    const commands = [
      "stack ls --json",
      "stack export --show-secrets",
      "stack history --json",
      "stack export --version 1 --show-secrets --stack zipped",
      "stack tag get team",
      "stack replay 1",
    ];
    const readAll = () => Promise.all(commands.map(async (command) => (await box.ok(command)).stdout));
    box.env.PULUMI_BACKEND_URL = url.replace("test@", "reader@");
    const seen = await readAll();
    const [stacks, state, history, zipped, tag, steps] = seen as [string, ...string[]];
    expect(JSON.parse(stacks).map(({ name }) => name)).toEqual(["crashed", "zipped"]);
    // Only the journal has "later", and it has the create of "slow" in doubt.
    expect(JSON.parse(state!).deployment).toMatchObject({
      resources: expect.arrayContaining([expect.objectContaining({ urn: expect.stringMatching(/::later$/) })]),
      pending_operations: [{ resource: { urn: expect.stringMatching(/::slow$/) } }],
    });
    expect(JSON.parse(history!)).toMatchObject([{ message: "First", result: "succeeded" }]);
    expect([zipped, tag, steps]).toEqual([
      expect.stringContaining("hush-hush"),
      "core\n",
      expect.stringContaining("key"),
    ]);
    expect(await box.fails("stack tag set a b", { code: 3 })).toContain("STORE_DENIED");
    expect(await rows()).toEqual(before);

    box.env.PULUMI_BACKEND_URL = url;
    await (await open(url)).delete("absent");
    const [note, ...moved] = await rows();
    expect(moved).toEqual(before.map((row) => ({ ...row, key: `whole/${row.key}` })));
    // The first release refuses this layout, where it would otherwise see an empty store.
    expect([note!.key, atob(JSON.parse(note!.data).data)]).toEqual([META, expect.stringMatching(/^version: 2$/m)]);
    const withoutTimes = (texts: string[]) => texts.map((text) => text.replace(/"(time|lastUpdate)": "[^"]*"/g, ""));
    expect(withoutTimes(await readAll())).toEqual(withoutTimes(seen));
  });

  test("is migrated by an update behind PgBouncer, which recovers the journal", async () => {
    const { url, rows, box } = await restore("postgres", pooler);
    box.env.PULUMI_BACKEND_URL = `${url}&binary_parameters=yes`;
    expect((await box.ok("refresh --yes --clear-pending-creates")).stderr).toContain("did not finish. Recovered");
    expect((await rows()).map(({ key }) => key).filter((key) => !key.startsWith("postgres/"))).toEqual([META]);
    expect(await json(box, "stack output --json --show-secrets")).toMatchObject({ token: "hush-hush" });
    if (PEER_MINOR >= 176) expect((await box.ok("stack export", asPeer(box))).stdout).toContain("::later");
  });

  test("gives a stack to `stack migrate` with a role that may only read, which cannot mark the original", async () => {
    const { url, rows, box } = await restore("source");
    const [before, reader] = [await rows(), url.replace("test@", "reader@")];
    box.env.PULUMI_BACKEND_URL = `file://${box.state}`;
    expect((await box.ok(`stack migrate ${reader} zipped --yes`)).stderr).toContain("still accepts updates");
    expect(await box.fails(`stack migrate ${reader} crashed --yes`)).toContain("the original is locked");
    expect(await rows()).toEqual(before);
  });

  test("stays as it was if the migration fails at its last statement", async () => {
    const { url, query, rows } = await restore("atomic");
    await query(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no room'; END $$;
      CREATE TRIGGER fail BEFORE INSERT ON pulumi_state EXECUTE FUNCTION fail()`);
    const [before, store] = [await rows(), await open(url)];
    await expect(store.delete("absent")).rejects.toThrow("no room");
    expect(await rows()).toEqual(before);
    expect(await store.get(CHECKPOINT)).toBeDefined();
  });

  test("is not migrated while an update of that release holds a lock", async () => {
    const { url, query, rows } = await restore("running");
    await query("UPDATE pulumi_state SET updated_at = now() + '1 hour' WHERE key LIKE '.pulumi/locks/%'");
    const before = await rows();
    await expect((await open(url)).put("key", Buffer.from("x"))).rejects.toMatchObject({ code: "STACK_LOCKED" });
    expect(await rows()).toEqual(before);
  });

  test("is migrated once by writers that race, and a reader never misses a row", async () => {
    const { url, rows } = await restore("racing");
    const { length } = await rows();
    const [reader, ...writers] = await Promise.all([0, 1, 2, 3, 4].map(() => open(url)));
    await Promise.all([reader!, ...writers].map((store) => store.get(META)));
    let isWriting = true;
    const writing = Promise.all(writers.map((store, n) => store.put(`key${n}`, Buffer.from("x"), null)));
    const reading = (async () => {
      do
        expect([(await reader!.list(".pulumi/")).length, await reader!.get(CHECKPOINT)]).toEqual([
          length,
          expect.anything(),
        ]);
      while (isWriting);
    })();
    await Promise.all([writing.finally(() => (isWriting = false)), reading]);
    expect(await rows()).toHaveLength(length + writers.length + 1);
  });

  test("takes in what a holder of that release still writes afterwards", async () => {
    const { url, query } = await restore("late");
    await (await open(url)).delete(META);
    const late = ".pulumi/purlin/late/stored/crashed/1";
    await query(`INSERT INTO pulumi_state (key, data) VALUES ('${late}', '{"data": "eA=="}')`);
    const store = await open(url);
    const contents = async () => [(await store.get(late))?.data.toString(), await store.get(META)];
    expect(await contents()).toEqual(["x", undefined]);
    await store.delete("absent");
    expect(await contents()).toEqual(["x", undefined]);
  });

  test.each([
    ["earlier", "", false],
    ["pulumis", "&prefix=pulumis/", true],
  ])(
    "beside Pulumi's stack of the same name stops, until the %s one is removed",
    async (database, prefix, keepsOurs) => {
      const { url, query, rows, box } = await restore(database);
      const theirs = { version: 3, checkpoint: { stack: "organization/stored/crashed", latest: { manifest: {} } } };
      for (const [key, text] of [
        [META, "version: 1\n"],
        [CHECKPOINT, JSON.stringify(theirs)],
      ])
        await query(`INSERT INTO pulumi_state (key, data) VALUES ('${database}/${key}', '{"data": "${btoa(text!)}"}')`);
      const before = await rows();
      const refusal = await box.fails("up --yes");
      expect(refusal).toMatch(/two stacks named stored\/crashed/);
      expect(refusal).toContain(`dbname=DATABASE${prefix}`);
      await expect((await open(url)).delete("absent")).rejects.toMatchObject({ code: "STACK_AMBIGUOUS" });
      expect(await rows()).toEqual(before);

      const env = { PULUMI_BACKEND_URL: url.replace(`/${database}?`, `/?dbname=${database}${prefix}&`) };
      await box.ok("stack rm crashed --yes --force --preserve-config", { env });
      await box.ok("refresh --yes --clear-pending-creates");
      expect(JSON.stringify(await box.export()).includes("::later")).toBe(keepsOurs);
      expect(await (await open(url)).get(".pulumi/stacks/stored/zipped.json.gz")).toBeDefined();
    },
  );
});

test("keys start with the database's name, and a database under another name does not look empty", async () => {
  await sql(server.port, "CREATE DATABASE infra");
  const at = (path: string) => `postgres://test@127.0.0.1:${server.port}/${path}`;
  const store = await open(at("infra"));
  await store.put(CHECKPOINT, Buffer.from("x"));
  await opened.pop()!.close?.();
  expect(await sql(server.port, "SELECT key FROM pulumi_state", "infra")).toEqual([{ key: `infra/${CHECKPOINT}` }]);
  await sql(server.port, "ALTER DATABASE infra RENAME TO renamed");
  // As Pulumi's login leaves it.
  await sql(server.port, `INSERT INTO pulumi_state (key, data) VALUES ('renamed/${META}', '{"data": ""}')`, "renamed");
  await expect((await open(at("renamed"))).get(META)).rejects.toMatchObject({
    hint: expect.stringContaining("dbname=DATABASE&prefix=infra/"),
  });
  expect(await (await open(at("?dbname=renamed&prefix=infra/"))).get(CHECKPOINT)).toBeDefined();
});

describe("TLS", () => {
  let connections = 0;
  const urlOf = (query: string, host = "127.0.0.1", { port } = server as StoreServer) =>
    `postgres://test@${host}:${port}/postgres?table=tls&${query.replace("CERT", server.certificate)}`;

  test.each([
    ["", {}, true, "certificate is not verified"],
    ["", { PGSSLMODE: "require" }, true, "certificate is not verified"],
    ["", { PGSSLMODE: "disable" }, false, "not encrypted"],
    ["sslmode=disable", { PGSSLMODE: "require" }, false, "not encrypted"],
    ["sslmode=prefer", {}, true, "certificate is not verified"],
    ["sslmode=verify-ca&sslrootcert=CERT", {}, true, "name is not verified"],
    ["sslmode=verify-full&sslrootcert=CERT", {}, true, "server is verified"],
  ])("%j with %j: encrypted is %s", async (query, env, ssl, note) => {
    const name = `tls${++connections}`;
    const store = await open(urlOf(`application_name=${name}&${query}`), env);
    await store.put(name, Buffer.from("x"));
    expect((await supportOf(store)).notes).toEqual([expect.stringContaining(note)]);
    const sessions = `SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '${name}'`;
    expect(await sql(server.port, sessions)).toEqual([{ ssl }]);
  });

  test("a server that cannot be verified, or that has no TLS, is refused with the next step", async () => {
    const hintOf = async (url: string) => (await open(url)).get("key").catch((error) => error.hint);
    expect(await hintOf(urlOf("sslmode=verify-full"))).toContain("sslrootcert");
    expect(await hintOf(urlOf("sslmode=verify-full&sslrootcert=CERT", "localhost"))).toContain("host name");
    expect(await hintOf(urlOf("sslmode=verify-ca&sslrootcert=CERT", "localhost"))).toBeUndefined();
    expect(await hintOf(urlOf("", "127.0.0.1", pooler))).toContain("add sslmode=disable");
    expect(await hintOf(urlOf("sslmode=prefer", "127.0.0.1", pooler))).toBeUndefined();
  });
});
