import { Conflict, type Store, supportOf } from "../../src/stores/store.js";

const bytes = (text: string) => Buffer.from(text);

export interface ContractOptions {
  /** False for a store that has no conditional writes. */
  readonly fences?: boolean;
  /** Whether to fill more than a page of 1,000 keys, which takes seconds. */
  readonly pages?: boolean;
}

/** What the journal, the lock and the checkpoint rely on. */
export function describeStoreContract(
  open: (name: string) => Promise<Store>,
  { fences = true, pages = false }: ContractOptions = {},
): void {
  let store: Store;
  beforeAll(async () => void (store = await open("contract")));
  afterAll(() => store.close?.());

  test("an object is absent, written, read back and deleted", async () => {
    const data = Buffer.from([0, 255, 31, 139, 10]);
    expect([await store.get("a/b.json"), await store.list("a/")]).toEqual([undefined, []]);
    const version = await store.put("a/b.json", data);
    const found = await store.get("a/b.json");
    expect([found?.version, found?.data.equals(data), found!.modified > 1e12]).toEqual([version, true, true]);
    await store.delete("a/b.json");
    await store.delete("a/b.json");
    expect(await store.get("a/b.json")).toBeUndefined();
  });

  test("it knows whether it can fence, and an object that exists is not created again", async () => {
    await store.put("once", bytes("one"), null);
    await expect(store.put("once", bytes("two"), null)).rejects.toThrow(Conflict);
    expect((await store.get("once"))?.data.toString()).toBe("one");
    expect([(await supportOf(store)).conditionalWrites, await store.list(".pulumi/purlin/probes/")]).toEqual([
      fences,
      [],
    ]);
  });

  (fences ? test : test.skip)("of writers that race for an absent key, exactly one wins", async () => {
    const outcomes = await Promise.allSettled([...Array(8).keys()].map((n) => store.put("race", bytes(`${n}`), null)));
    const winners = outcomes.flatMap(({ status }, n) => (status === "fulfilled" ? [`${n}`] : []));
    expect(winners).toEqual([(await store.get("race"))?.data.toString()]);
    expect(
      outcomes.filter((outcome) => outcome.status === "rejected" && outcome.reason instanceof Conflict),
    ).toHaveLength(7);
  });

  test("a stale version can neither write, delete nor bring an object back", async () => {
    const stale = await store.put("versioned", bytes("one"));
    const current = await store.put("versioned", bytes("two"), stale);
    await expect(store.put("versioned", bytes("three"), stale)).rejects.toThrow(Conflict);
    await expect(store.delete("versioned", stale)).rejects.toThrow(Conflict);
    await store.delete("versioned", current);
    await expect(store.put("versioned", bytes("four"), current)).rejects.toThrow(Conflict);
  });

  test(`a listing is by prefix, taken literally${pages ? ", and goes on past one page" : ""}`, async () => {
    const many = [...Array(pages ? 1010 : 12).keys()].map((n) => `l_/deep/${n}`);
    for (let at = 0; at < many.length; at += 20)
      await Promise.all(many.slice(at, at + 20).map((key) => store.put(key, bytes("x"))));
    for (const key of ["l_x", "lx/other"]) await store.put(key, bytes("x"));
    expect((await store.list("l_/")).map(({ key }) => key).sort()).toEqual(many.sort());
    expect(await store.list("l_/deep/1")).toHaveLength(pages ? 121 : 3);
  });
}
