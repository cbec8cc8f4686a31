import {
  createUrn,
  EntryKind,
  fromStoredValue,
  integrityProblems,
  orderResources,
  replay,
  Secret,
  type StoredJournalEntry,
  type StoredResource,
  toStoredValue,
  valuesEqual,
  versionOf,
} from "../src/index.js";

const urn = (name: string) => createUrn({ stack: "s", project: "p", type: "t:i:T", name });
const entry = (name: string, fields: Partial<StoredResource> = {}): StoredResource => ({
  urn: urn(name),
  type: "t:i:T",
  custom: true,
  id: name,
  ...fields,
});
const step = (kind: EntryKind, fields: Partial<StoredJournalEntry>): StoredJournalEntry => ({
  version: 1,
  kind,
  sequenceID: 1,
  operationID: 1,
  ...fields,
});

test("a replay marks what is replaced, follows an alias and keeps a create in doubt", () => {
  const operation = { type: "creating", resource: entry("c") } as const;
  const base = { resources: [entry("a"), entry("b", { dependencies: [urn("a")] })] };
  expect(
    replay(base, [
      step(EntryKind.success, { state: entry("new", { aliases: [urn("a")] }), deleteOld: 0 }),
      step(EntryKind.begin, { operationID: 2, operation }),
    ]),
  ).toEqual({
    resources: [entry("new"), entry("new", { id: "a", delete: true }), entry("b", { dependencies: [urn("new")] })],
    pending_operations: [operation],
  });
});

test("what a refresh finds gone leaves no reference behind, and its children move up", () => {
  const base = {
    resources: [
      entry("top"),
      entry("a", { parent: urn("top") }),
      entry("b", { parent: urn("a"), deletedWith: urn("a") }),
    ],
  };
  expect(replay(base, [step(EntryKind.refreshSuccess, { removeOld: 1 })]).resources).toEqual([
    entry("top"),
    entry("b", { parent: urn("top") }),
  ]);
});

test("nor does it leave a cycle between a replaced entry and a live one", () => {
  const base = {
    resources: [
      entry("a", { delete: true }),
      entry("k", { delete: true, dependencies: [urn("a")] }),
      entry("a", { dependencies: [urn("k")] }),
    ],
  };
  expect(integrityProblems(replay(base, [step(EntryKind.refreshSuccess, { removeOld: 0 })]))).toEqual([]);
});

test("an entry that points at nothing is refused", () => {
  expect(() => replay({}, [step(EntryKind.success, { removeOld: 0 })])).toThrow("not in the state");
});

test("the integrity check finds each kind of fault, and ordering mends a wrong order", () => {
  const resources = [
    entry("b", { parent: urn("a") }),
    entry("a"),
    entry("a"),
    entry("c", { custom: false, replaceWith: [urn("x")] }),
  ];
  expect(integrityProblems({ resources }).map((problem) => problem.replace(/urn:\S+::/g, ""))).toEqual([
    "the parent a of b comes after it",
    "a appears twice without being marked for deletion",
    "c has an ID but is not a custom resource",
    "the replaceWith x of c is missing",
  ]);
  expect(orderResources(resources.slice(0, 2))).toEqual([resources[1], resources[0]]);
});

test("state is of version 4 only while it uses a feature", () => {
  expect([versionOf({ resources: [entry("a")] }), versionOf({ resources: [entry("a", { taint: true })] })]).toEqual([
    { version: 3 },
    { version: 4, features: ["taint"] },
  ]);
});

test("values that JSON lacks survive state", () => {
  const value = { numbers: [NaN, Infinity], nested: new Secret({ inner: new Secret(-Infinity) }) };
  expect(valuesEqual(fromStoredValue(JSON.parse(JSON.stringify(toStoredValue(value)))), value)).toBe(true);
});
