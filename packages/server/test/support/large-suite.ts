// Bodies that arrive in parts, and data that is read from the database in pieces.
import { randomBytes, randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { PIECE_BYTES } from "../../src/database/blobs.js";
import { backUp, restore } from "../../src/maintenance.js";
import { loadSnapshot } from "../../src/stacks/snapshots.js";
import { Harness, type NewDatabase, stateOf, thing } from "./harness.js";

export function describeUploads(newDatabase: NewDatabase): void {
  let harness: Harness;
  beforeAll(async () => void (harness = await Harness.create(newDatabase)));
  afterAll(() => harness.close());

  test("an upload counts only when it is whole, and goes with the next one or the end of its update", async () => {
    const stack = await harness.newStack("uploads");
    const { path, lease } = await harness.begin(stack);
    const packed = gzipSync(JSON.stringify(stateOf(thing("a"))));
    const put = (upload: string, part: number) =>
      harness.ok(
        `PUT ${path}/uploads/${upload}/${part}`,
        { data: packed.toString("base64", part * 60, part === 0 ? 60 : undefined) },
        lease,
      );
    const save = (upload: string) => harness.status(`PATCH ${path}/checkpoint?upload=${upload}`, undefined, lease);
    const parts = async () => (await harness.database.db.selectFrom("uploads").select("position").execute()).length;
    const [headless, cutOff] = [randomUUID(), randomUUID()];
    await put(headless, 1);
    expect([await save(headless), await save(randomUUID()), await save("..")]).toEqual([400, 400, 400]);
    await put(cutOff, 0);
    expect([await save(cutOff), await parts(), await harness.ids(stack)]).toEqual([400, 1, []]);
    await put(cutOff, 1);
    await put(cutOff, 1);
    expect([await save(cutOff), await harness.ids(stack)]).toEqual([204, ["a"]]);
    await harness.ok(`POST ${path}/complete`, { status: "succeeded" }, lease);
    expect(await parts()).toBe(0);
  });
}

/** It moves over 100 MiB, so it is for the integration tests. */
export function describeLargeRows(newDatabase: NewDatabase): void {
  test("a snapshot that is larger than one piece is read, backed up and restored whole", async () => {
    const harness = await Harness.create(newDatabase);
    await harness.newStack("large");
    const data = Buffer.alloc(PIECE_BYTES + 5, randomBytes(1001));
    const { id } = await harness.database.db
      .updateTable("snapshots")
      .set({ data })
      .returning("id")
      .executeTakeFirstOrThrow();
    await backUp(harness.settings, "large.gz");
    await harness.close();
    const copy = new Harness(Harness.settingsFor(await newDatabase()));
    await restore(copy.settings, "large.gz");
    await copy.start();
    const restored = await loadSnapshot(copy.database, id).finally(() => copy.close());
    expect(data.equals(restored.data)).toBe(true);
  });
}
