// The state commands on stacks that have replaced entries and operations in doubt.
import { createUrn, parseUrn, type StoredDeployment, type Urn, verifyIntegrity } from "@purlin/model";
import { fromStateChunks, toStateChunks } from "@purlin/protocol";
import type { Stack } from "../src/stack.js";
import { moveResources } from "../src/state/move.js";
import { settlePendingCreates } from "../src/state/pending.js";
import { importState } from "../src/state/read.js";
import { deleteResources, renameResource, setFlag } from "../src/state/surgery.js";

const urnOf = (name: string, type = "test:index:Thing", stack = "dev") =>
  createUrn({ stack, project: "p", type, name });
const thing = (id: string, fields: object = {}) => ({
  urn: urnOf(id.split("-")[0]!),
  type: "test:index:Thing",
  custom: true,
  id,
  ...fields,
});
const replaced = (id: string, fields: object = {}) => thing(id, { delete: true, ...fields });
const creating = (name: string, id?: string) => ({ type: "creating", resource: thing(name, { id }) });

/** The stacks `dev` and `other`, on a backend in memory. */
function stacksWith(dev: StoredDeployment, other: StoredDeployment = {}) {
  const states: Record<string, StoredDeployment> = { dev, other };
  const staged: Record<string, StoredDeployment> = {};
  const notices: string[] = [];
  const client = {
    beginUpdate: async ({ name }) => ({ updateId: name.stack, notices: [] }),
    readState: ({ name }) => toStateChunks(states[name.stack]!),
    replaceState: async (requests) =>
      (staged[requests[0].updateId] = await fromStateChunks(requests.map(({ chunk }) => chunk))),
    commitTogether: async () => undefined,
    endUpdate: async ({ updateId }) => (states[updateId] = staged[updateId] ?? states[updateId]!),
  };
  const workspace = {
    options: { env: {} },
    home: { path: "/nonexistent" },
    notify: (text: string) => notices.push(text),
  };
  const backend = { client, info: { url: "memory://" } };
  const stackNamed = (stack: string) =>
    ({ workspace, backend, name: { organization: "o", project: "p", stack } }) as unknown as Stack;
  function summary(): string[] {
    const { resources = [], pending_operations: pending = [] } = states.dev!;
    verifyIntegrity(states.dev!);
    return [
      ...resources.map(
        ({ id, delete: old, protect }) => `${id}${old ? " replaced" : ""}${protect ? " protected" : ""}`,
      ),
      ...pending.map(({ type, resource: { id, urn } }) => `${type} ${id ?? urn.split("::").at(-1)}`),
    ];
  }
  return { states, stack: stackNamed("dev"), other: stackNamed("other"), summary, notices };
}

describe("state delete", () => {
  const resources = [thing("a-2"), replaced("a-1")];

  test.each([urnOf("a"), "a"])("refuses %s, which stands for two objects, and lists both", async (text) => {
    const { stack, summary } = stacksWith({ resources });
    await expect(deleteResources(stack, [text])).rejects.toMatchObject({
      code: "RESOURCE_AMBIGUOUS",
      message: expect.stringMatching(/::a::a-2 \(live\)\n.*::a::a-1 \(replaced/),
    });
    expect(summary()).toEqual(["a-2", "a-1 replaced"]);
  });

  test.each([
    [[`${urnOf("a")}::a-1`], ["a-2"]],
    [["a::a-2"], ["a-1 replaced"]],
    [["a::a-1", "a::a-2"], []],
  ])("forgets only %j", async (which, left) => {
    const { stack, summary } = stacksWith({ resources });
    await deleteResources(stack, which);
    expect(summary()).toEqual(left);
  });

  test("what depends on the live entry does not hold the replaced one", async () => {
    const { stack, summary } = stacksWith({
      resources: [
        replaced("a-1"),
        replaced("b-1", { dependencies: [urnOf("a")] }),
        thing("a-2"),
        thing("c-1", { parent: urnOf("a") }),
      ],
    });
    await expect(deleteResources(stack, ["a::a-2"])).rejects.toMatchObject({ code: "TARGET_HAS_DEPENDENTS" });
    await deleteResources(stack, ["a::a-1"]);
    expect(summary()).toEqual(["a-2", "b-1 replaced", "c-1"]);
  });

  test("--target-dependents takes the entries that depend, and not the others of their URN", async () => {
    const { stack, summary } = stacksWith({
      resources: [
        thing("a-1"),
        thing("b-2"),
        replaced("b-1", { dependencies: [urnOf("a")] }),
        thing("c-1", { parent: urnOf("b") }),
      ],
    });
    await deleteResources(stack, ["a"], { withDependents: true });
    expect(summary()).toEqual(["b-2", "c-1"]);
  });

  test("a replaced provider stays for as long as an entry names it", async () => {
    const urn = urnOf("p", "pulumi:providers:test");
    const provider = { urn, type: "pulumi:providers:test" };
    const { stack } = stacksWith({
      resources: [thing("p-2", provider), replaced("p-1", provider), thing("a-1", { provider: `${urn}::p-1` })],
    });
    await expect(deleteResources(stack, ["p::p-1"])).rejects.toMatchObject({ code: "TARGET_HAS_DEPENDENTS" });
  });

  test("a create in doubt stays on record, and the doubt about a forgotten object goes", async () => {
    const pending_operations = [creating("a"), { type: "updating", resource: thing("a-1") }];
    const { stack, summary } = stacksWith({ resources: [thing("a-1")], pending_operations });
    await deleteResources(stack, ["a"]);
    expect(summary()).toEqual(["creating a"]);
  });
});

test("protect marks the entry that is named, and unprotect frees every entry of a URN", async () => {
  const { stack, summary } = stacksWith({ resources: [thing("a-2"), replaced("a-1")] });
  await setFlag(stack, "protect", true, ["a"]);
  expect(summary()).toEqual(["a-2 protected", "a-1 replaced"]);
  await setFlag(stack, "protect", true, ["a::a-1"]);
  expect(summary()).toEqual(["a-2 protected", "a-1 replaced protected"]);
  await setFlag(stack, "protect", false, ["a"]);
  expect(summary()).toEqual(["a-2", "a-1 replaced"]);
});

test("rename takes all entries of a URN along, and refuses the name of a create in doubt", async () => {
  const { stack, summary } = stacksWith({
    resources: [thing("a-2"), replaced("a-1")],
    pending_operations: [creating("a"), creating("b")],
  });
  await expect(renameResource(stack, "a", "b")).rejects.toMatchObject({ code: "DUPLICATE_URN" });
  await renameResource(stack, "a", "c");
  expect(summary()).toEqual(["a-2", "a-1 replaced", "creating c", "creating b"]);
});

test.each([
  [creating("a"), "CREATE_IN_DOUBT"],
  [{ type: "creating", resource: thing("child", { parent: urnOf("a") }) }, "CREATE_IN_DOUBT"],
  [{ type: "deleting", resource: thing("a-1") }, "REQUEST_REFUSED"],
])("move leaves no doubt behind: %#", async (operation, code) => {
  const { stack, other } = stacksWith({ resources: [thing("a-1")], pending_operations: [operation] });
  await expect(moveResources(stack, other, ["a"])).rejects.toMatchObject({ code });
});

test("move refuses a URN whose create is in doubt in the destination", async () => {
  const resource = thing("a", { id: undefined, urn: urnOf("a", undefined, "other") });
  const { stack, other } = stacksWith(
    { resources: [thing("a-1")] },
    { pending_operations: [{ type: "creating", resource }] },
  );
  await expect(moveResources(stack, other, ["a"])).rejects.toMatchObject({ code: "DUPLICATE_URN" });
});

describe("a move", () => {
  const GROUP = "my:index:Group";
  const group = (name: string, stack = "dev") => ({ urn: urnOf(name, GROUP, stack), type: GROUP, custom: false });
  const child = (name: string, parent: Urn, fields = {}) =>
    thing(`${name}-1`, {
      urn: createUrn({ ...parseUrn(parent), type: "test:index:Thing", name, parent }),
      parent,
      ...fields,
    });
  const provider = (stack: string, region: string) => {
    const type = "pulumi:providers:test";
    return { urn: urnOf("default", type, stack), type, custom: true, id: region, inputs: { region } };
  };
  const shown = ({ resources = [] }: StoredDeployment) =>
    resources.map(({ urn }) => urn.replace(/^urn:pulumi:\w+::p::/, ""));

  test("puts resources under --parent, and their providers where they were", async () => {
    const west = provider("dev", "west");
    const a = thing("a-1", { provider: `${west.urn}::west` });
    const { stack, other, states } = stacksWith({ resources: [west, a] }, { resources: [group("g", "other")] });
    await expect(moveResources(stack, other, ["a"], { parent: "h" })).rejects.toMatchObject({
      code: "RESOURCE_NOT_FOUND",
    });
    await moveResources(stack, other, ["a"], { parent: "g" });
    expect(shown(states.other!).slice(-2)).toEqual(["pulumi:providers:test::default", `${GROUP}$test:index:Thing::a`]);
    expect(states.other!.resources!.at(-1)?.parent).toBe(urnOf("g", GROUP, "other"));
  });

  test("leaves what --exclude names, with its children, under the URNs that a program now gives them", async () => {
    const g = group("g");
    const b = child("b", g.urn);
    const resources = [g, child("a", g.urn), b, child("c", b.urn), thing("user-1", { dependencies: [b.urn] })];
    const { stack, other, states } = stacksWith({ resources });
    for (const [pattern, code] of [
      ["**::typo", "TARGET_NOT_FOUND"],
      ["**", "REQUEST_REFUSED"],
    ] as const)
      await expect(moveResources(stack, other, ["g"], { excludes: [pattern] })).rejects.toMatchObject({ code });
    await moveResources(stack, other, ["g"], { excludes: ["**::b"] });
    expect([shown(states.dev!), shown(states.other!).slice(1), states.dev!.resources!.at(-1)?.dependencies]).toEqual([
      ["test:index:Thing::b", "test:index:Thing$test:index:Thing::c", "test:index:Thing::user"],
      [`${GROUP}::g`, `${GROUP}$test:index:Thing::a`],
      [urnOf("b")],
    ]);
  });

  test("takes the destination's provider with another config only under --force", async () => {
    const [west, east] = [provider("dev", "west"), provider("other", "east")];
    const a = thing("a-1", { provider: `${west.urn}::west` });
    const { stack, other, states } = stacksWith({ resources: [west, a] }, { resources: [east] });
    await expect(moveResources(stack, other, ["a"])).rejects.toMatchObject({ code: "DUPLICATE_URN" });
    await moveResources(stack, other, ["a"], { force: true });
    expect(states.other!.resources).toMatchObject([east, {}, { id: "a-1", provider: `${east.urn}::east` }]);
  });
});

test("import refuses another stack's creates in doubt, and lists each doubt that it drops", async () => {
  const { stack, other } = stacksWith({ pending_operations: [creating("a"), creating("a")] });
  await expect(importState(other, { pending_operations: [creating("a")] })).rejects.toMatchObject({
    code: "STATE_FOREIGN",
  });
  expect(await importState(stack, { pending_operations: [creating("a")] })).toMatchObject([{ kind: "removed" }]);
});

describe("settling creates", () => {
  const pending_operations = [creating("a"), creating("a", "a-1"), creating("a")];

  test("clearing keeps a create that is known to have made an object, and says so", async () => {
    const { stack, summary, notices } = stacksWith({ pending_operations });
    await settlePendingCreates(stack, { forget: "rest" });
    expect([summary(), notices]).toEqual([["creating a-1"], [expect.stringContaining("(ID a-1)")]]);
  });

  test.each([
    [urnOf("a"), ["creating a-1", "creating a"]],
    [`${urnOf("a")}::a-1`, ["creating a", "creating a"]],
  ])("forgetting %s forgets one create", async (text, left) => {
    const { stack, summary } = stacksWith({ pending_operations });
    await settlePendingCreates(stack, { forget: [text] });
    expect(summary()).toEqual(left);
  });

  test.each([
    [[replaced("a-1")], ["a-1"]],
    [[thing("a-0", { pendingReplacement: true }), replaced("a-1")], ["a-1"]],
    [
      [thing("a-2"), replaced("a-1")],
      ["a-2", "a-1 replaced"],
    ],
    [[thing("a-2")], ["a-2", "a-1 replaced"]],
  ])("an adopted object is on record once: %#", async (resources, expected) => {
    const { stack, summary } = stacksWith({ resources, pending_operations: [creating("a")] });
    for (let again = 0; again < 2; again++) await settlePendingCreates(stack, { adopt: [[urnOf("a"), "a-1"]] });
    expect(summary()).toEqual(expected);
  });

  test("an empty ID is refused", async () => {
    const { stack } = stacksWith({ pending_operations });
    await expect(settlePendingCreates(stack, { adopt: [[urnOf("a"), ""]] })).rejects.toMatchObject({ code: "USAGE" });
  });
});
