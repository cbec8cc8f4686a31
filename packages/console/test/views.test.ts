import { indexOf, resolveReferences } from "../src/index.js";
import { secret, stackOf, thing, urnOf } from "./support.js";

const step = (field: string, op: string, name: string, rest: object = {}) => ({
  [field]: { metadata: { op, urn: urnOf(name), logical: true, old: {}, new: { custom: true }, ...rest } },
});
const [begin, end, fail] = ["resourcePreEvent", "resOutputsEvent", "resOpFailedEvent"].map((field) =>
  step.bind(null, field),
);
const say = (severity: string, message: string, rest = {}) => ({ diagnosticEvent: { severity, message, ...rest } });

test("a resource has complete lists of its relations, and its values are masked", async () => {
  const base = urnOf("base");
  const users = Array.from({ length: 400 }, (_, at) => thing(`user-${at}`, { propertyDependencies: { id: [base] } }));
  const inputs = { key: secret("hush"), list: [1, { deep: secret("hush") }] };
  const { view } = stackOf([
    [
      thing("base", { inputs, outputs: { key: "hush" }, protect: true }),
      thing("base", { id: "old", delete: true }),
      thing("child", { parent: base }),
      ...users,
    ],
  ]);
  const details = await view("resource", { urn: base });
  expect(details).toMatchObject({
    marks: ["protected"],
    replacedIds: ["old"],
    relations: { children: [{ name: "child" }] },
    outputs: [["key", { special: "[secret]" }]],
  });
  expect([details.relations.dependents.length, JSON.stringify(details).includes("hush")]).toEqual([400, false]);
  expect((await view("outline")).slice(2, 4)).toMatchObject([{ parent: 0 }, { needs: [0] }]);
  for (const name of ["resource", "update", "toString"])
    await expect(view(name)).rejects.toMatchObject({ status: 404 });
  await expect(view("updates", { skip: "-1" })).rejects.toMatchObject({ status: 400 });
});

test("a rename changes no resource, and a resource's history goes across it", async () => {
  const state = (stack: string, size: number) => [
    thing("a", { inputs: { size } }, stack),
    thing("b", { dependencies: [urnOf("a", stack)] }, stack),
  ];
  const { view } = stackOf([state("dev", 1), state("dev", 2), state("prod", 2)]);
  expect(await view("changes", { update: "3" })).toMatchObject({ items: [], renamed: ["p/dev", "p/prod"] });
  expect((await view("changes", { from: "3", to: "1" })).items).toMatchObject([
    { name: "a", fields: [{ path: "inputs.size", before: "2", after: "1" }] },
  ]);
  const { items } = await view("resource-history", { urn: urnOf("a", "prod") });
  expect(items.map(({ update, changes }) => `${update.id} ${changes[0].kind}`)).toEqual(["2 changed", "1 added"]);
});

test("a value that becomes a secret is masked on both sides, and a changed secret is known by its time", async () => {
  const sealed = (text: string, modified: string) => thing("sealed", { inputs: { key: secret(text) }, modified });
  const { view } = stackOf([
    [
      thing("a", { inputs: { key: "hush\none" }, outputs: { copy: "hush-id" } }),
      sealed("hush-1", "2030-01-01T00:00:00Z"),
    ],
    [
      thing("a", { inputs: { key: secret("hush\ntwo") } }),
      sealed("hush-2", "2030-01-02T00:00:00Z"),
      thing("role", { id: "hush-id", additionalSecretOutputs: ["id"] }),
    ],
  ]);
  const changes = await view("changes", { update: "2" });
  expect([changes.counts, JSON.stringify(changes).includes("hush")]).toEqual([
    { added: 1, changed: 2, removed: 0 },
    false,
  ]);
});

test("an error leads the page whatever follows it, and every message can be had whole", async () => {
  const long = "x".repeat(9000);
  const chatter = Array.from({ length: 300 }, (_, at) => say("info", `${at}`));
  const summaryEvent = { withheld: [{ urn: urnOf("kept"), because: "the program failed" }] };
  const { view } = stackOf(
    [[]],
    [say("error", `<{%fg 1%}>${long}`, { hint: "Try again." }), say("debug", "no"), ...chatter, { summaryEvent }],
  );
  expect(await view("update", { update: "1" })).toMatchObject({
    errors: [{ text: `${long}\nTry again.` }],
    messageCount: 301,
    config: [["p:key", { special: "[secret]" }]],
    leftovers: [{ title: "Not deleted, because the program failed", resources: [{ name: "kept" }] }],
  });
  expect(await view("messages", { update: "1" })).toMatchObject({ total: 301, next: 200 });
  expect((await view("messages", { update: "1", skip: "200" })).items.at(-1).text).toBe("299");
});

test("steps come with outcomes, durations, causes and diffs, and those that failed come first", async () => {
  const why = {
    text: "`base` was replaced",
    chain: [
      { urn: urnOf("user"), op: "replace" },
      { urn: urnOf("base"), op: "replace" },
    ],
  };
  const values = { why, keys: ["id"], old: { inputs: { id: 1 } }, new: { custom: true, inputs: { id: 2 } } };
  const { view } = stackOf(
    [[]],
    [
      ...[begin!("refresh", "calm"), end!("same", "calm"), begin!("same", "calm"), end!("same", "calm")],
      ...[begin!("refresh", "gone"), end!("delete", "gone")],
      begin!("create", "component", { new: {} }),
      ...[begin!("create-replacement", "user"), begin!("create", "cut off"), end!("create-replacement", "user")],
      ...[begin!("replace", "user", values), end!("replace", "user")],
      ...[begin!("update", "broken", { why: { chain: "ab" } }), fail!("update", "broken")],
    ],
  );
  const { items } = await view("steps", { update: "1" });
  expect(items.map(({ name, status, word, seconds }) => [name, status, word, seconds])).toEqual([
    ["broken", "failed", "updating", 1],
    ["cut off", "no outcome", "creating", undefined],
    ["gone", "done", "is gone", 1],
    ["component", "done", "created", undefined],
    ["user", "done", "replaced", 2],
  ]);
  expect(items[4]).toMatchObject({
    cause: "replaced because `base` was replaced",
    chain: [{ name: "user" }, { name: "base" }],
    fields: [{ before: "1", after: "2", remark: "(forces replacement)" }],
  });
  expect((await view("steps", { update: "1", sort: "slowest" })).items[0].name).toBe("user");
});

test("a preview's step whose values are hidden or secret shows none", async () => {
  const values = {
    old: { inputs: { quiet: "hush", key: "hush" } },
    new: { custom: true, hideDiffs: ["quiet"], inputs: { quiet: "hush-2", key: secret("hush") } },
    diffs: ["quiet", "key"],
  };
  const { view } = stackOf([[]], [begin!("update", "a", values), end!("update", "a")], { kind: "preview" });
  expect((await view("steps", { update: "1" })).items).toMatchObject([
    {
      word: "update",
      fields: [
        { path: "quiet", remark: "(hidden)" },
        { before: "[secret]", after: "[secret]" },
      ],
    },
  ]);
  expect(JSON.stringify(await view("steps", { update: "1" }))).not.toContain("hush");
});

test("references are completed from the stack that has them, and a secret one is left out", () => {
  const resources = ["dev", "other/dev", "a/b/c", "dev", secret("hush")].map((name, at) =>
    thing(`${at}`, { type: "pulumi:pulumi:StackReference", inputs: { name } }),
  );
  expect(resolveReferences(indexOf({ resources }).references, "acme/p/prod")).toEqual([
    "acme/p/dev",
    "other/p/dev",
    "a/b/c",
  ]);
});

test("an output that changes as its input does is listed with it", async () => {
  const state = (size: number) => [thing("a", { inputs: { size, zone: size }, outputs: { size, zone: -size } })];
  const { items } = await stackOf([state(1), state(2)]).view("changes", { update: "2" });
  expect(items[0].fields.map(({ path }) => path)).toEqual(["inputs.size, outputs.size", "inputs.zone", "outputs.zone"]);
});
