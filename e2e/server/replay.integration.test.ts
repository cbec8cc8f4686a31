// Our replay against `backend.NewJournalReplayer` of Pulumi 3.281.
import { execFileSync } from "node:child_process";
import { EntryKind, integrityProblems, replay, type StoredDeployment, type StoredResource } from "@purlin/model";
import { sampleOf } from "../support/sample.js";
import { tool } from "../conformance/tools.js";
import { urnOf } from "../support/sandbox.js";
import { generateJournal, type Journal } from "./support/journals.js";

const SEEDS = sampleOf([...Array(20_000).keys()], 20);

const ours = (journals: readonly Journal[]) => journals.map(({ base, entries }) => replay(base, entries));

function theirs(journals: readonly Journal[]): StoredDeployment[] {
  const input = journals.map((journal) => JSON.stringify(journal)).join("\n");
  const output = execFileSync(tool("replayer/bin/replayer"), { input, encoding: "utf8", maxBuffer: Infinity });
  return output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Without the manifest, empty fields and the order of keys. Pulumi's order of pending operations is random. */
function essence({ manifest, pending_operations: pending = [], snippets = [], ...state }: StoredDeployment): unknown {
  function tidy(value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value ?? undefined;
    const fields = Object.entries(value)
      .map(([key, item]) => [key, tidy(item)] as const)
      .filter(([, item]) => item !== undefined);
    if (fields.length === 0) return undefined;
    return Array.isArray(value)
      ? fields.map(([, item]) => item)
      : Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
  }
  return tidy({
    ...state,
    snippets: snippets.map(({ uuid }) => uuid),
    pending: pending.map((each) => JSON.stringify(tidy(each))).sort(),
  });
}

test(`they agree on ${SEEDS.length} journals, which have every kind of entry and of pointer`, () => {
  const journals = SEEDS.map((seed) => generateJournal(seed));
  const entries = journals.flatMap((journal) => journal.entries);
  expect(new Set(entries.map(({ kind }) => kind))).toEqual(new Set(Object.values(EntryKind)));
  expect(new Set(entries.flatMap(Object.keys).filter((key) => /(Old|New)$/.test(key))).size).toBe(6);
  const expected = theirs(journals);
  for (const [at, state] of ours(journals).entries())
    expect([SEEDS[at], essence(state), integrityProblems(state)]).toEqual([SEEDS[at], essence(expected[at]!), []]);
}, 1_800_000);

describe("on purpose", () => {
  const T = "test:index:Thing";
  const thing = (name: string, fields = {}, type = T) =>
    ({ urn: urnOf(name, type), type: T, custom: true, id: name, ...fields }) as StoredResource;
  const [top, middle] = [thing("top"), thing("middle", { parent: urnOf("top") })];
  const child = thing("child", { parent: middle.urn }, `${T}$${T}`);
  const moved = thing("middle", { aliases: [middle.urn] }, "test:index:Other");
  test.each<[string, object[], (resources: readonly StoredResource[]) => unknown, unknown, unknown]>([
    [
      "an orphan of a refresh moves up to its grandparent",
      [{ kind: EntryKind.refreshSuccess, removeOld: 1 }],
      (all) => all.at(-1)?.parent,
      top.urn,
      undefined,
    ],
    [
      "a child that is not declared again keeps its URN",
      [{ kind: EntryKind.success, removeOld: 1, state: moved }],
      (all) => all.at(-1)?.urn,
      child.urn,
      urnOf("child", `test:index:Other$${T}`),
    ],
    [
      "a reference follows a rename after a refresh",
      [
        { kind: EntryKind.refreshSuccess, removeOld: 2, state: { ...child, dependencies: [top.urn] } },
        { kind: EntryKind.success, removeOld: 0, state: thing("renamed", { aliases: [top.urn] }) },
      ],
      (all) => all.at(-1)?.dependencies,
      [urnOf("renamed")],
      undefined,
    ],
    [
      "a resource comes after what it refers to",
      [{ kind: EntryKind.success, removeOld: 2, state: child }],
      (all) => all[0]?.id,
      "top",
      "child",
    ],
    [
      "a refreshed resource that is replaced is marked",
      [
        { kind: EntryKind.refreshSuccess, removeOld: 0, state: top },
        { kind: EntryKind.success, deleteOld: 0, state: top },
      ],
      (all) => all[1]?.delete,
      true,
      undefined,
    ],
  ])("differs where in ours %s", (_, fields, look, inOurs, inTheirs) => {
    const entries = fields.map((entry, index) => ({ version: 1, sequenceID: index, operationID: index, ...entry }));
    const journals = [{ base: { resources: [top, middle, child] }, entries }] as Journal[];
    expect([...ours(journals), ...theirs(journals)].map(({ resources = [] }) => look(resources))).toEqual([
      inOurs,
      inTheirs,
    ]);
  });
});
