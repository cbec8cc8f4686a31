// What an operator does: keys, backups and upgrades.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { sql } from "kysely";
import { backUp, createToken, restore, rotateKey } from "../../src/maintenance.js";
import { adding, folder, Harness, keyOf, type NewDatabase, newSqlite, S } from "./harness.js";

export function describeUpkeep(newDatabase: NewDatabase): void {
  const plaintext = Buffer.from("hush").toString("base64");

  const E = "/api/esc/environments/acme/p/dev";
  async function addEnvironment(harness: Harness) {
    await harness.ok("POST /api/esc/environments/acme", { project: "p", name: "dev" });
    await harness.ok(`PATCH ${E}`, "values: {a: {fn::secret: hush}}");
    await harness.ok(`POST ${E}/versions/tags`, { name: "stable" });
  }
  const definitionOn = async (harness: Harness) => (await harness.send(`GET ${E}/versions/stable/decrypt`)).text;

  test("after a rotation the old master key can go, and a server without the new one does not start", async () => {
    const first = await Harness.create(newDatabase);
    const { ciphertext } = await first.ok(`POST ${await first.newStack("dev")}/encrypt`, { plaintext });
    await addEnvironment(first);
    await first.close();
    const withKeys = (...keys: string[]) => Harness.settingsFor(first.settings, keys.join(","));
    await expect(new Harness(withKeys(keyOf(2))).start()).rejects.toMatchObject({ code: "MASTER_KEY_INVALID" });
    await expect(new Harness(withKeys("short")).start()).rejects.toThrow("32 bytes in base64");
    for (const stacks of [1, 0]) expect(await rotateKey(withKeys(keyOf(2), keyOf(1)))).toMatchObject({ stacks });
    await expect(new Harness(withKeys(keyOf(1))).start()).rejects.toMatchObject({ code: "MASTER_KEY_INVALID" });
    const second = await new Harness(withKeys(keyOf(2))).start();
    expect(await definitionOn(second)).toContain("hush");
    expect(await second.ok(`POST ${S}/decrypt`, { ciphertext }).finally(() => second.close())).toEqual({ plaintext });
  });

  test("a backup of a running server restores into either database, whole or not at all", async () => {
    const source = await Harness.create(newDatabase);
    await source.newUser("reader", "read", await source.newStack("dev"));
    const { ciphertext } = await source.ok(`POST ${S}/encrypt`, { plaintext });
    await addEnvironment(source);
    const { path, lease } = await source.begin(S);
    for (let number = 1; number <= 201; number++)
      await source.ok(`PATCH ${path}/journalentries`, { entries: [adding(number, `r${number}`)] }, lease);
    await source.ok(`POST ${path}/events/batch`, { events: [{ sequence: 0 }] }, lease);
    const file = join(mkdtempSync(join(folder, "backup-")), "backup.gz");
    await backUp(source.settings, file);
    const rows = await source.dump();
    await expect(restore(source.settings, file)).rejects.toThrow("only into a new one");
    await source.close();

    const bytes = readFileSync(file);
    const withoutEnd = gzipSync(gunzipSync(bytes).toString().replace(/.*\n$/, ""));
    for (const newTarget of new Set([newDatabase, newSqlite])) {
      const settings = Harness.settingsFor(await newTarget());
      await expect(restore(settings, `${file}.absent`)).rejects.toMatchObject({ code: "FILE_UNREADABLE" });
      for (const damaged of [bytes.subarray(0, -30), withoutEnd, gzipSync("{}"), Buffer.from("text")]) {
        writeFileSync(`${file}.damaged`, damaged);
        await expect(restore(settings, `${file}.damaged`)).rejects.toMatchObject({ code: "FILE_UNREADABLE" });
      }
      expect(await restore(settings, file)).toBe(rows.length);
      const copy = await new Harness(settings).start();
      expect(await copy.dump()).toEqual(rows);
      expect(await definitionOn(copy)).toContain("hush");
      const token = `token ${await createToken(settings, "reader")}`;
      expect(await copy.ok(`POST ${S}/decrypt`, { ciphertext }, token)).toEqual({ plaintext });
      expect(await copy.ids(S).finally(() => copy.close())).toHaveLength(201);
    }
  });

  test("a database that a newer server has migrated is refused", async () => {
    const harness = await Harness.create(newDatabase);
    await sql`insert into migrations values (1000)`.execute(harness.database.db);
    await harness.close();
    await expect(harness.start()).rejects.toMatchObject({ code: "STATE_TOO_NEW" });
  });
}
