// What earlier releases of the server have stored opens on PostgreSQL too. stored.test.ts has SQLite.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { restore } from "../../packages/server/src/maintenance.js";
import { Harness } from "../../packages/server/test/support/harness.js";
import { FIXTURES } from "../support/sandbox.js";
import { ADMIN_TOKEN, newFolder, type Postgres, startPostgres, stopProcesses } from "./support/processes.js";

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(stopProcesses);

/** Gives PostgreSQL the tables and rows of the stored SQLite database. The migrations wrote both with the same SQL. */
async function copyDatabase(stored: string, database: string): Promise<void> {
  const file = join(newFolder(), "purlin.db");
  copyFileSync(join(stored, "data/purlin.db"), file);
  const [sqlite, client] = [new DatabaseSync(file), new pg.Client(database)];
  await client.connect();
  for (const { type, name, sql } of sqlite
    .prepare("select * from sqlite_master where sql is not null order by rowid")
    .all()) {
    await client.query(sql.replaceAll(" blob", " bytea"));
    for (const row of type === "table" ? sqlite.prepare(`select * from "${name}"`).all() : []) {
      const values = Object.values(row);
      await client.query(`insert into "${name}" values (${values.map((_, index) => `$${index + 1}`).join()})`, values);
    }
  }
  sqlite.close();
  await client.end();
}

const FILLERS = {
  database: copyDatabase,
  backup: (stored: string, database: string) => restore({ cwd: stored, env: {}, database }, "backup.gz"),
};

describe.each(["database", "backup"] as const)("a %s", (kind) => {
  let harness: Harness;
  afterEach(() => harness.close());

  async function open(fixture: string) {
    const [stored, database] = [join(FIXTURES, "stored", fixture), await postgres.createDatabase()];
    await FILLERS[kind](stored, database);
    const settings = Harness.settingsFor({ database }, readFileSync(join(stored, "data/master.key"), "utf8"));
    harness = await new Harness(settings).start();
    return (call: string, body?: unknown) => harness.ok(call, body, `token ${ADMIN_TOKEN}`);
  }

  test("of schema 3 keeps its state, keys, roles and audit log, and takes teams", async () => {
    const call = await open("server-1");
    const stack = "/api/stacks/admin/stored/dev";
    const { ciphertext } = (await call(`GET ${stack}/export`)).deployment.resources[0].outputs.token;
    expect(atob((await call(`POST ${stack}/decrypt`, { ciphertext })).plaintext)).toBe('"hush-hush"');
    expect((await call("GET /api/admin/audit?stack=admin/stored/dev&action=stack.create")).entries).toHaveLength(1);
    await call("POST /api/admin/organizations/admin/teams", { name: "crew" });
    await call(`PUT ${stack}/team-roles/crew`, { role: "view" });
    expect(await call(`GET ${stack}/roles`)).toMatchObject({ roles: [{ role: "read" }], teams: [{ role: "view" }] });
  });

  test("of schema 5 keeps its environments", async () => {
    const call = await open("environments-1");
    const environment = "/api/esc/environments/admin/team/dns";
    const { id } = await call(`POST ${environment}/open`);
    expect(await call(`GET ${environment}/open/${id}?property=token`)).toMatchObject({ value: "later" });
  });
});
